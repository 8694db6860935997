# shellcheck shell=bash
# The cases that only verbs has. tests/guest/verbs runs each in the guest, in an empty folder, with $PROGRAMS set.
# shellcheck source=../commands/expect.bash
. "$(dirname "${BASH_SOURCE[0]}")/../commands/expect.bash"
pair=$PROGRAMS/pair memory=$PROGRAMS/memory

# ---- Hosts, as Weft tells them apart. They share the guest's device. ----

# shellcheck disable=SC2016
on_other_host() { # COMMAND...
    echo "$BASHPID" >"boot$BASHPID"
    unshare --mount sh -c 'mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"' "boot$BASHPID" "$@"
}

on_host_without_device() { on_other_host sh -c 'mount -t tmpfs none /sys/class/infiniband && exec "$@"' sh "$@"; }

as_user() { # MEMLOCK_KIB COMMAND...
    chmod a+rwx .
    prlimit --memlock=$((64 * 1024)):$(($1 * 1024)) setpriv --reuid 65534 --regid 65534 --clear-groups "${@:2}"
}

# Soft-RoCE counts packets of 1 KiB, and `pair` sends 1 MiB each way between two ranks.
packets() { cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts; }
moves_on_verbs() { # MIB COMMAND...
    local before moved
    before=$(packets)
    "${@:2}"
    moved=$((($(packets) - before) / 1024))
    ((moved == $1)) || fail "verbs moved $moved MiB, not $1, in: ${*:2}"
}

meet() { # CLIENT_PREFIX...
    rm -f port
    "$pair" server 1 &
    exits 0 "$@" "$pair" client
    wait $!
}

# ---- Cases ----

case_info() {
    exits 0 weft info
    grep -q '^  verbs  *used between hosts .* on rxe0, through rdma0' out || fail 'the provider is not shown'
    grep -q '^  rxe0  *RoCE on rdma0 (192.0.2.1/24)' out || fail 'the device is not shown'
    WEFT_PROVIDER=verbs WEFT_IFACE=lo exits 1 weft info
    grep -q 'WEFT_IFACE=lo matches no interface that has an RDMA device, such as rdma0' out || fail 'no cause is given'
}

case_memory() { WEFT_PROVIDER=verbs exits 0 mpiexec -n 2 "$memory"; }

# Loaded this late, and without what mpiexec does for it, jemalloc cannot start.
case_memory_under_python() {
    WEFT_PROVIDER=verbs exits 0 mpiexec -n 2 env -u GLIBC_TUNABLES /usr/bin/python3 -S -c \
        'import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).test_reuse() or "jemalloc" in open("/proc/self/maps").read())' \
        "$memory.so"
}

case_low_memlock() {
    ! WEFT_PROVIDER=verbs as_user 8192 "$memory" 1 2>err || fail 'it started'
    says 'memlock limit of 8192 KiB is too low for verbs: raise it .*ulimit -l'
    moves_on_verbs 0 meet as_user 8192
    says 'has an RDMA device, but uses tcp: the memlock limit'
}

case_lowest_memlock() { WEFT_PROVIDER=verbs exits 0 as_user $((128 * 1024)) mpiexec -n 2 "$memory" 8; }

# One client has a device and one has none, and the server talks to both at once.
case_mixed_hosts() {
    visit() {
        "$pair" server 2 &
        local server=$!
        on_host_without_device "$pair" client &
        on_other_host "$pair" client
        wait $!
        wait $server
    }
    moves_on_verbs 2 visit
}

case_settings_rule() {
    moves_on_verbs 0 meet env
    moves_on_verbs 0 meet on_other_host env WEFT_PROVIDER=tcp
    moves_on_verbs 2 meet env WEFT_PROVIDER=verbs
    ! WEFT_PROVIDER=verbs on_host_without_device "$pair" client 2>err || fail 'it started'
    says 'WEFT_PROVIDER is verbs, but this host has no RDMA device'
}

case_two_devices() {
    ip link add rdma1 type dummy
    trap 'rdma link delete rxe1; ip link delete rdma1' EXIT
    ip address add 198.51.100.1/24 dev rdma1
    ip link set rdma1 up
    rdma link add rxe1 type rxe netdev rdma1
    exits 0 weft info
    grep -q 'on rxe0, through rdma0' out || fail 'the first device was not chosen'
    grep -q '^  rxe1  *RoCE on rdma1' out || fail 'the second device is not shown'
    WEFT_IFACE=198.51.100.0/24 exits 0 weft info
    grep -q 'on rxe1, through rdma1' out || fail 'WEFT_IFACE did not rule'
}

case_killed_in_transfer() {
    local round rounds=${KILLS:-2}
    export WEFT_PROVIDER=verbs
    "$pair" outlives "$rounds" >losses &
    local server=$!
    for ((round = 1; round <= rounds; round++)); do
        "$pair" doomed >"pid$round" &
        eventually has_lines 1 "pid$round"
        kill -KILL $!
    done
    wait $server
    (($(grep -c 'rank 0 of another job .*verbs' losses) == rounds)) || fail "the losses were: $(cat losses)"
}

# ---- Two guests and a cable, with no setting but a shorter patience ----

case_surviving_host() {
    moves_on_verbs 1 "$pair" server 1
    mkdir later && cd later
    WEFT_TIMEOUT=10 exits 0 "$pair" outlives 1
    grep 'rank 0 of another job (process [0-9]* on guest2) .*192.0.2.2' out || fail 'the dead host is not named'
}

case_dying_host() {
    "$pair" client
    until cd later 2>/dev/null; do sleep 1; done
    "$pair" doomed >pid &
    until has_lines 1 pid; do sleep 0.1; done
    ip link set rdma0 down
}
