#!/usr/bin/env bash
# weft doctor, on networks that are well and on some that are not.
# programs: outage
source "$(dirname "$0")/../network.bash"
figures='latency [0-9.]+ us, bandwidth [0-9.]+ MB/s$'
shows() { grep -qE -e "$1" out || fail "expected a line like: $1"; }

finds_fault() { # LAUNCHER RANKS
    ! across "$1" "$2" weft doctor >out 2>err || fail 'the status is 0'
    cat out
}

launchers() {
    hosts 3
    use_slurm
    exits 0 on n1 weft doctor
    shows '^n1: 1 rank, reached at eth0 \(10.77.0.1\)$'
    exits 0 on n1 mpiexec -n 2 weft doctor
    shows "^n1 -> n1: ring within the host, $figures"
    decoy n2 bridge docker0 172.17.0.1/16
    use_prterun
    for launcher in srun prterun; do
        exits 0 across $launcher 6 weft doctor
        for pair in 1,2 1,3 2,3; do shows "^n${pair%,*} -> n${pair#*,}: tcp by eth0 to 10.77.0.${pair#*,}:[0-9]+, $figures"; done
        shows '^No problems: 7 links checked between 3 hosts'
    done
    exits 0 on n1 mpiexec --host n1,n2 weft doctor
    shows '^No problems: 1 link checked between 2 hosts'
}

# Too many for all pairs.
many_hosts() {
    hosts 18
    exits 0 across mpirun.openmpi 18 weft doctor
    shows '^No problems: 72 links checked between 18 hosts'
}

faults() {
    hosts 3
    use_slurm
    export WEFT_TIMEOUT=3 WEFT_PORT_RANGE=20000-20099
    firewall n3 "tcp dport $WEFT_PORT_RANGE drop"
    finds_fault srun 3
    shows '^n2 -> n3: FAILED: .* to 10.77.0.3:200[0-9][0-9]: Connection timed out'
    shows 'no firewall blocks its TCP ports 20000-20099'
    shows "^n1 -> n2: tcp .* $figures"

    firewall n3 "tcp dport $WEFT_PORT_RANGE meta length > 1000 drop" "tcp sport $WEFT_PORT_RANGE meta length > 1000 drop"
    finds_fault srun 3
    shows 'the same MTU'

    # A launcher that ends the job at the first bad status does not cut the report short.
    firewall n3 "ip saddr 10.77.0.2 tcp dport $WEFT_PORT_RANGE drop"
    finds_fault mpirun.openmpi 6
    shows '^n2 -> n3: FAILED: .* Connection timed out'
    shows '^Found problems'

    for host in n1 n2 n3; do decoy $host bridge docker0 172.17.0.1/16; done
    WEFT_IFACE=docker0 finds_fault srun 3
    shows 'Unset WEFT_IFACE.* n2 also has eth0 \(10.77.0.2\)'
    WEFT_IFACE=ib0 exits 1 on n1 weft doctor
    shows 'FAILED: WEFT_IFACE=ib0 matches no interface'
}

trial() { "$1"; }
side_by_side trial launchers faults many_hosts
