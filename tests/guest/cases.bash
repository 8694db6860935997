# shellcheck shell=bash
# The cases that only verbs has. tests/guest/verbs runs each in the guest, in an empty folder, with $PROGRAMS set.
# shellcheck source=../commands/expect.bash
. "$(dirname "${BASH_SOURCE[0]}")/../commands/expect.bash"
pair=$PROGRAMS/pair memory=$PROGRAMS/memory

# Under emulation, `eventually` would take the CPU from what it waits for.
await() { until "$@"; do sleep 1; done; }

# ---- Hosts. To Weft, another user is as far away as another host, though it shares the guest's device. ----

as_user() { # MEMLOCK_KIB COMMAND...
    chmod a+rwx . ..
    prlimit --memlock=$((64 * 1024)):$(($1 * 1024)) setpriv --reuid 65534 --regid 65534 --clear-groups "${@:2}"
}

on_other_host() { as_user $((1024 * 1024)) "$@"; }

on_host_without_device() {
    unshare --mount bash -c 'mount -t tmpfs none /sys/class/infiniband && on_other_host "$@"' bash "$@"
}
export -f as_user on_other_host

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

meet_two_at_once() {
    "$pair" server 2 &
    local server=$!
    on_host_without_device "$pair" client &
    on_other_host "$pair" client
    wait $!
    wait "$server"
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

case_mixed_hosts() { moves_on_verbs 2 meet_two_at_once; }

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

# The completion queue is then no longer than two connections' receive queues would be.
case_more_peers_than_planned() {
    export WEFT_PROVIDER=verbs FI_UNIVERSE_SIZE=1 FI_OFI_RXM_MSG_RX_SIZE=128
    moves_on_verbs 8 meet mpiexec -n 4
}

case_killed_in_transfer() {
    local round rounds=${KILLS:-2}
    export WEFT_PROVIDER=verbs
    "$pair" outlives "$rounds" >losses &
    local server=$!
    for ((round = 1; round <= rounds; round++)); do
        "$pair" doomed >"pid$round" &
        await has_lines 1 "pid$round"
        kill -KILL $!
    done
    wait $server
    (($(grep -c 'rank 0 of another job .*verbs' losses) == rounds)) || fail "the losses were: $(cat losses)"
}

# Only a process that is seen running can be one that the device fails to reach.
case_stopped_peer() {
    export WEFT_PROVIDER=verbs WEFT_TIMEOUT=10
    "$pair" server 1 &
    local server=$!
    await test -f port
    kill -STOP $server
    "$pair" client &
    sleep 30
    kill -CONT $server
    wait $!
    wait $server
}

case_pause() {
    touch rounds
    # shellcheck disable=SC2016
    WEFT_PROVIDER=verbs mpiexec -n 2 sh -c 'echo $$ >pid; exec "$@"' sh "$PROGRAMS/pause_target" end >rounds &
    pinned() { awk '$1 == "VmPin:" { print $2 }' "/proc/$(cat pid)/status"; }
    for _ in 1 2; do
        await has_lines $(($(wc -l <rounds) + 2)) rounds
        (($(pinned) > 0)) || fail 'nothing is registered'
        exits 0 weft pause $!
        (($(pinned) == 0)) || fail 'memory stays registered'
        [ -z "$(rdma resource show qp | grep -v GSI)$(rdma resource show cm_id)" ] || fail 'connections stay open'
        exits 0 weft resume $!
    done
    touch end
    wait $!
}

# ---- Two guests and a cable, with no setting but a shorter patience ----

enter() { mkdir -p "$SHARED/$1" && cd "$SHARED/$1"; } # The folder in which both ends take one step.

first_cable() {
    export WEFT_TIMEOUT=10
    enter talk
    moves_on_verbs 1 "$pair" server 1

    enter blocked
    "$pair" server 1 &
    await test -f over
    kill $!

    enter dead
    exits 0 "$pair" outlives 1
    grep 'rank 0 of another job (process [0-9]* on guest2) .*192.0.2.2' out || fail 'the dead host is not named'
}

second_cable() {
    export WEFT_TIMEOUT=10
    enter talk
    "$pair" client

    enter blocked
    iptables -A INPUT -p udp -j DROP
    ! "$pair" client 2>err || fail 'it got through'
    iptables -F
    touch over
    says 'on guest1.*verbs .* to 192.0.2.1:[0-9]+: it answers over TCP, but the RDMA device gets no connection'

    enter dead
    "$pair" doomed >pid &
    await has_lines 1 pid
    ip link set rdma0 down
}
