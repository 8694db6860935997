# shellcheck shell=bash
# A fresh Debian in a folder, for scripts that run at the top of the checkout. It is removed on exit, unless $KEEP is
# set, and then the next run takes it over.

# Mounts exist only in the namespace of `inside`, so removing the folder cannot reach through them.
remove_root() { [ -n "${KEEP:-}" ] || rm -rf --one-file-system "$root"; }

# Where this machine's apt gets Debian. Without an answer debootstrap uses the public mirror.
find_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

make_root() { # SUITE NAME
    ((EUID == 0)) || { echo "skipped: a chroot needs root" && exit 0; }
    root=$PWD/build/chroots/$2
    mkdir -p "${root%/*}"
    exec {lock}>"$root.lock"
    flock "$lock"
    remove_root
    trap remove_root EXIT
    [ ! -e "$root/ready" ] || return 0

    echo "Installing Debian $1 in $root"
    ./dev install debootstrap debian-archive-keyring
    rm -rf --one-file-system "$root"
    (
        eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
        export http_proxy https_proxy
        mapfile -t mirror < <(find_mirror)
        unshare --mount debootstrap --variant=minbase "$1" "$root" "${mirror[@]}" >"$root.log" 2>&1
    ) || { tail "$root.log" && exit 1; }
    cp --remove-destination /etc/hosts /etc/resolv.conf "$root/etc"
    apt-config dump | sed -En '/^Acquire::(https?::|Check-)/p' >"$root/etc/apt/apt.conf.d/90host"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d" # Packages start no daemons.
    touch "$root/ready"
}

# Copies the checkout, as it is now and without what git ignores, to /weft.
copy_checkout() {
    mkdir -p "$root/weft"
    git ls-tree -z --name-only HEAD | (cd "$root/weft" && xargs -0 rm -rf)
    git ls-files -z --cached --others --exclude-standard | tar -c --null -T - --ignore-failed-read |
        tar -x -C "$root/weft"
}

# This is process 1 of the new namespaces, so all that the command leaves running ends with it.
enter_root() { # ROOT COMMAND...
    set -e
    mount --bind "$1" "$1"
    cd "$1"
    mount -t proc proc proc
    mount --rbind /sys sys
    mount --rbind /dev dev
    mount -t tmpfs tmpfs dev/shm
    mount -t tmpfs -o mode=755 tmpfs run
    pivot_root . mnt # Unlike chroot, this lets tests make namespaces of their own.
    umount --lazy /mnt
    hash -r
    cd /weft
    "${@:2}"
    exit
}

# Runs a command in /weft. Of the environment it gets only the proxies, and what steers ./dev and the tests.
inside() { # COMMAND...
    local name variables=(PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root DEBIAN_FRONTEND=noninteractive)
    for name in http_proxy https_proxy no_proxy TERM CI FLAVOUR PROVIDERS MODES AT_ONCE LIMIT; do
        [ -z "${!name:-}" ] || variables+=("$name=${!name}")
    done
    env -i "${variables[@]}" setpriv --pdeathsig KILL unshare --mount --propagation private --pid --kill-child \
        bash -c "$(declare -f enter_root)"'; enter_root "$@"' bash "$root" "$@"
}
