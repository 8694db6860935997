# shellcheck shell=bash
# What test-install runs inside its chroot, in /trial. The checkout is /weft.
cd /trial || exit
# shellcheck source=../tests/commands/expect.bash
. ./expect.bash
export WEFT_IFACE=lo
other_mpis=(openmpi-bin libopenmpi-dev mpich libmpich-dev)

get() { exits 0 apt-get install -y --no-install-recommends "$@"; }

runs_example() { # MPICC MPIEXEC
    exits 0 "$1" ring.c -o ring
    exits 0 "$2" -n 4 ./ring
    prints 'The token made 4 hops, and the ranks add up to 6.'
}

# Other MPIs listen on every interface, so they get a network of loopback alone.
offline() { unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"; }

is_mpi() { # NAME SUFFIX
    exits 0 "mpicc$2" which.c -o which
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
        exits 0 offline "mpiexec$2" -n 2 ./which
    prints "$1 1"
}

package_alone() {
    local pair
    get ./weft.deb
    runs_example mpicc mpiexec
    for pair in mpicxx:cpp mpifort:f90; do
        exits 0 "${pair%:*}" "which.${pair#*:}" -o which
        exits 0 env WEFT_PROVIDER=tcp mpiexec -n 2 ./which
        prints 'Weft 1'
    done
    exits 0 weft info
    grep -q 'allocator *jemalloc' out || fail 'jemalloc was not loaded'
    exits 0 zcat /usr/share/man/man1/{weft,mpiexec,mpifort}.1.gz
}

package_beside_others() {
    get "${other_mpis[@]}" iproute2 pkg-config
    is_mpi Open ''
    exits 0 dpkg --purge weft
    [ -z "$(find /usr /etc/alternatives -name '*weft*' -o -lname '*weft*')" ] || fail 'the package left files'
    get ./weft.deb
    is_mpi Open ''
    is_mpi MPIC .mpich
    exits 0 mpiexec.weft -n 2 ./which
    prints 'Weft 1'
    is_mpi Weft .weft
    ldconfig
    [[ $(ldconfig -p) != *weft* ]] || fail "Weft is on the loader's path"
    exits 0 pkg-config --libs weft-mpi
}

build_systems_choose_weft() {
    local system
    get cmake make meson
    for system in cmake meson; do
        mkdir "$system"
        PATH=/usr/lib/weft/bin:$PATH exits 0 env -C "$system" bash "$PWD/checkout/tests/commands/build_$system.sh"
    done
}

package_as_default() {
    exits 0 update-alternatives --set mpi /usr/bin/mpicc.weft
    exits 0 update-alternatives --set mpirun /usr/bin/mpirun.weft
    is_mpi Weft ''
    exits 0 dpkg --purge weft
    is_mpi Open ''
}

package() {
    package_alone
    package_beside_others
    build_systems_choose_weft
    package_as_default
    exits 0 apt-get autopurge -y "${other_mpis[@]}"
}

# In the source folder. Each package that configure names is one that it needs, and it needs no other.
follow_configure() {
    local named package
    exits 1 ./configure
    read -ra named < <(sed -n 's/^configure: error: .*apt-get install //p' err)
    ((${#named[@]} > 1)) || fail 'configure named no packages'
    echo "configure asks for ${named[*]}"
    get "${named[@]}"
    for package in "${named[@]}"; do
        [[ $package == lib* ]] || continue
        exits 0 dpkg --remove --force-depends "$package"
        exits 1 ./configure
        says "apt-get install $package\$"
        get --fix-broken "$package"
    done
}

install_and_run() { # SOURCE PREFIX
    (cd "$1" && exits 0 ./configure --prefix="$2" && exits 0 make -j"$(nproc)" install)
    rm -rf "$1"
    runs_example "$2/bin/mpicc" "$2/bin/mpiexec"
    rm -r "$2"
}

tarball() {
    mkdir unpacked
    tar -xf weft.tar.gz -C unpacked --strip-components=1
    get gcc libc6-dev make pkg-config
    (cd unpacked && follow_configure)
    install_and_run unpacked /opt/from-tarball
}

clone() {
    get git
    exits 0 git -C checkout init
    exits 0 git -C checkout add .
    exits 0 git -C checkout -c user.name=test -c user.email=test@localhost commit -m Checkout
    exits 0 git clone "file://$PWD/checkout" cloned
    rm -rf checkout
    get autoconf automake libtool gfortran
    exits 0 cloned/autogen.sh
    install_and_run cloned /opt/from-clone
}

mkdir checkout
find /weft -mindepth 1 -maxdepth 1 -exec mv -t checkout {} +
exits 0 apt-get update
for trial in package tarball clone; do
    "$trial"
    echo "passed  from the $trial"
done
