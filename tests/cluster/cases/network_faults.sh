#!/usr/bin/env bash
# Each fault ends each kind of wait in an error that tells who, where and why. The ranks sleep meanwhile.
# programs: outage
source "$(dirname "$0")/../network.bash"
export WEFT_TIMEOUT=4 WEFT_PORT_RANGE=20000-20099
scenes=(first short transfer receive any probe barrier finalize)

block() { # VERDICT
    for host in n1 n2; do
        firewall $host "tcp dport $WEFT_PORT_RANGE $1" "tcp sport $WEFT_PORT_RANGE tcp flags & rst == 0 $1"
    done
}

strike() { # FAULT
    case $1 in
    drop) block drop && cause='Connection timed out' ;;
    prohibit) block 'reject with icmpx admin-prohibited' && cause='No route to host|Connection timed out' ;;
    reset) block 'reject with tcp reset' && cause='Connection (refused|reset)' ;;
    no_route) for host in n1 n2; do ip -n $host route del 10.77.0.0/24; done && cause='Network is unreachable' ;;
    cut | cut_untidy) ip link set to-n2 down && cause='No route to host|Connection timed out' ;;
    dead_host)
        ip link set to-n2 nomaster
        for ((rank = 1; rank < ranks; rank += 2)); do kill -KILL "$(cat "ready.$rank")"; done
        cause='No route to host|Connection timed out'
        ;;
    esac
}

trial() { # FAULT
    local cause rank scene seconds cpu text
    hosts 2
    [ "$1" != cut_untidy ] || for host in n1 n2; do decoy $host bridge docker0 172.17.0.1/16; done
    # A launcher that keeps its own connections lets MPI_Finalize succeed.
    [[ ! $1 =~ drop|prohibit|reset ]] || unset 'scenes[-1]'
    on n1 tc qdisc add dev eth0 root tbf rate 1mbit burst 16k latency 50ms
    stage mpirun.openmpi $((2 * ${#scenes[@]})) "${scenes[@]}"
    strike "$1"
    touch go
    for ((rank = 0; rank < ranks; rank += 2)); do
        await_ranks 'done' $rank
        read -r scene seconds cpu text <"done.$rank"
        echo "$scene: $seconds s, $cpu s of CPU: $text"
        [[ $text =~ rank\ [0-9]+\ \(process\ [0-9]+\ on\ n2\).*from\ rank\ $rank\ on\ n1\ by\ eth0\ to\ 10.77.0.2:200[0-9][0-9]:\ ($cause) ]] ||
            fail "not the message for $1"
        [[ $scene = finalize || $text = *"rank $((rank + 1)) (process $(cat "ready.$((rank + 1))") "* ]] || fail 'the wrong rank'
        ((seconds < 20)) || fail 'it took as long as the default timeout'
        [[ $cpu = 0.[0-4]* ]] || fail 'it did not sleep'
    done
}

side_by_side trial drop prohibit reset no_route cut cut_untidy dead_host
