#!/usr/bin/env bash
# What a job asks of the network beyond its messages.
# programs: outage
source "$(dirname "$0")/../network.bash"
export WEFT_PORT_RANGE=20000-20999

counted() { on "$1" nft list ruleset | sed -n 's/.*counter packets \([0-9]*\).*/\1/p'; } # HOST
descriptors() { find "/proc/$(cat "ready.$1")/fd" -mindepth 1 | wc -l; }                 # RANK
has_descriptors() { (($(descriptors "$1") == $2)); }                                     # RANK COUNT

# 32 ranks on each of two untidy hosts make 1,024 first contacts at once. Each takes at most two calls to beacons, one
# connection and two sentinels, and no listener's queue overflows.
crowd() {
    export SLOTS=32
    hosts 2
    for host in n1 n2; do
        decoy $host bridge docker0 172.17.0.1/16
        firewall $host "tcp dport $WEFT_PORT_RANGE tcp flags == syn counter"
    done
    stage mpirun.openmpi 64 all
    ends_well
    local calls=$(($(counted n1) + $(counted n2)))
    echo "$calls calls"
    ((calls >= 1024 && calls <= 5 * 1024)) || fail "$calls calls"
    for host in n1 n2; do
        [[ $(on $host nstat -asz TcpExtListenOverflows) =~ Overflows\ +0\  ]] || fail 'a listener was swamped'
    done
}

# A call that fails at once is not repeated at once.
backing_off() {
    export WEFT_TIMEOUT=5
    hosts 2
    for host in n1 n2; do
        on $host sysctl -q net.ipv4.icmp_ratelimit=0
        firewall $host "tcp dport $WEFT_PORT_RANGE counter reject with icmpx admin-prohibited"
    done
    stage mpirun.openmpi 2 first
    touch go
    await_ranks 'done'
    grep -q 'No route to host' done.0 || fail "$(cat done.0)"
    (($(counted n2) < 500)) || fail "$(counted n2) calls"
}

# Ranks that compute send nothing, those that wait next to nothing, and sentinels leave when the wait is over.
idle() {
    export WEFT_TIMEOUT=6
    hosts 2
    touch stay
    stage mpirun.openmpi 2 probe
    sleep 8
    local before
    before=$(descriptors 0)
    firewall n2 "tcp dport $WEFT_PORT_RANGE counter" "tcp sport $WEFT_PORT_RANGE counter"
    sleep 3
    [ "$(counted n2 | xargs)" = '0 0' ] || fail "an idle job sent $(counted n2 | xargs) packets"
    touch go
    eventually has_descriptors 0 $((before + 1))
    sleep 5
    (($(counted n2 | paste -sd +) < 12)) || fail "a waiting job sent $(counted n2 | xargs) packets"
    touch mended
    eventually has_descriptors 0 "$before"
    eventually has_descriptors 1 "$before"
    rm stay
    ends_well
}

trial() { "$1"; }
side_by_side trial crowd backing_off idle
