#!/usr/bin/env bash
# WEFT_IFACE and WEFT_PORT_RANGE.
# programs: outage other_job
source "$(dirname "$0")/../network.bash"

# Of the ranks on n1, the local address of each socket that ss(8) selects, leaving out PMIx's, and one that
# Slurm passes on to its tasks.
sockets() { ss -N n1 -Hnp "$@" not src 127.0.0.1 | awk '/"(outage|other_job)"/ && !/slurmstepd/ { print $4 }' | sort -u; }

uses() { # IFACE ADDRESS
    WEFT_IFACE=$1 stage srun 2 all
    [ "$(sockets -t | sed 's/:[0-9]*$//; s/.*::ffff:\(.*\)]/\1/' | sort -u)" = "$2" ] || fail "$1 gives $(sockets -t)"
    listeners=$(sockets -tl)
    ends_well
}

interfaces() {
    hosts 2
    ip -n n1 link add fast0 up type veth peer name fast0 netns n2
    for number in 1 2; do
        printf '%s\n' "address add 10.1.0.$number/16 dev fast0" "address add fd01::$number/64 dev fast0 nodad" \
            'link set fast0 up' | ip -n n$number -batch -
        decoy n$number bridge docker0 172.17.0.1/16
    done
    for host in n1 n2; do eventually has_carrier $host fast0; done
    use_slurm
    uses 'FAST*' 10.1.0.1
    ! grep -v "^10.1.0.1:" <<<"$listeners" || fail "it listens on $listeners"
    uses 10.77.0.0/16 10.77.0.1
    uses fd01::/64 '[fd01::1]'
    uses ^eth0 10.1.0.1
    uses 'ib0, fast0, eth0' 10.1.0.1

    WEFT_IFACE=ib0 across srun 2 "$PROGRAMS/outage" all 2>err && fail 'it ran without an interface'
    grep -q 'WEFT_IFACE=ib0 matches no interface that is up; this host has lo (127.0.0.1), eth0 (10.77.0..), fast0' err ||
        fail 'no list of interfaces'
    touch fatal
    WEFT_IFACE=docker0 across srun 2 "$PROGRAMS/outage" all 2>err && fail 'it ran on docker0'
    grep -q 'to 172.17.0.1:[0-9]*: this host has that address too, on docker0' err || fail 'no word of the address'
}

# Eight ranks race for eight ports.
ports() {
    export SLOTS=9
    hosts 2
    use_slurm
    export WEFT_PORT_RANGE=20000-20007
    stage srun 16 all
    [ "$(sockets -tl | xargs)" = "$(echo 10.77.0.1:{20000..20007})" ] || fail "ranks listen on $(sockets -tl)"
    ends_well
    across srun 18 "$PROGRAMS/outage" all 2>err && fail 'nine ranks ran on eight ports'
    grep -q 'no port of WEFT_PORT_RANGE=20000-20007 is free' err || fail 'no word of the range'
    WEFT_PORT_RANGE=9-8 exits 1 on n1 weft info
}

has_listeners() { (($(sockets -tl | wc -l) == $1)); }

# An untidy host has a beacon, and whoever talks to another job has a dialler.
all_listeners() {
    hosts 2
    export WEFT_PORT_RANGE=20000-20002
    for host in n1 n2; do
        decoy $host bridge docker0 172.17.0.1/16
        firewall $host "tcp flags == syn tcp dport != $WEFT_PORT_RANGE iifname eth0 drop"
    done
    on n1 "$PROGRAMS/other_job" server go &
    local server=$!
    eventually has_listeners 2
    on n2 "$PROGRAMS/other_job" client &
    eventually has_listeners 3
    [ "$(sockets -tl | xargs)" = "$(echo 0.0.0.0:{20000..20002})" ] || fail "it listens on $(sockets -tl)"
    touch go
    wait $! && wait $server
}

trial() { "$1"; }
side_by_side trial interfaces ports all_listeners
