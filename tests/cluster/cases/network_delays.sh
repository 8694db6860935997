#!/usr/bin/env bash
# With the default timeout, what passes costs only time, and what does not ends the job within 30 s.
# programs: outage other_job
source "$(dirname "$0")/../network.bash"
scenes=(first short long transfer receive any probe barrier)

untidy() { for host in n1 n2; do decoy $host bridge docker0 172.17.0.1/16; done; }
slow_down() { on n1 tc qdisc add dev eth0 root tbf rate 1mbit burst 16k latency 50ms; }
speed_up() { on n1 tc qdisc del dev eth0 root; }
stage_all() { stage mpirun.openmpi $((2 * ${#scenes[@]})) "${scenes[@]}"; }
is_published() { [ -n "$(weft names)" ]; }

# A client of another job calls at the worst moment too.
serve() {
    on n2 "$PROGRAMS/other_job" server >server.log 2>&1 &
    server=$!
    eventually is_published
}

call() {
    on n1 "$PROGRAMS/other_job" client >client.log 2>&1 &
    client=$!
}

were_served() { for pid in "$client" "$server"; do wait "$pid" || fail "$(cat client.log server.log)"; done; }

outage() { # COMMAND TO-BREAK TO-MEND
    slow_down
    stage_all
    serve
    $1 "$2"
    touch go
    call
    sleep 5
    speed_up
    $1 "$3"
    ends_well
    were_served
}

set_cable() { ip link set to-n2 "$1"; }
set_route() { ip -n n1 route "$1" 10.77.0.0/24 dev eth0; }
cable() { outage set_cable down up; }
route() { outage set_route del add; }
untidy_cable() { untidy && cable; }

loss() {
    untidy
    for host in n1 n2; do firewall $host 'numgen random mod 100 < 2 iifname eth0 counter drop'; done
    stage_all
    ends_well
    [[ $(on n2 nft list ruleset) =~ packets\ [1-9] ]] || fail 'nothing was lost'
}

stopped() {
    local rank pids
    untidy
    slow_down
    stage_all
    serve
    pids=$server
    for ((rank = 1; rank < ranks; rank += 2)); do pids+=" $(cat ready.$rank)"; done
    xargs kill -STOP <<<"$pids"
    touch go
    call
    sleep 60
    speed_up
    xargs kill -CONT <<<"$pids"
    ends_well
    were_served
    for ((rank = 0; rank < ranks; rank += 2)); do
        [[ $(cut -d ' ' -f 3 "done.$rank") = 0.* ]] || fail "it did not sleep: $(cat "done.$rank")"
    done
}

# The rank says why and ends, though the launcher's own connections are cut as well.
fatal() { # LAUNCHER SCENE
    local begun
    touch fatal
    stage "$1" 2 "$2"
    ip link set to-n2 down
    begun=$SECONDS
    touch go
    until grep -q 'on n2) cannot be reached (tcp from rank 0 on n1 by eth0 to 10.77.0.2:[0-9]*: ' err; do
        ((SECONDS - begun <= 30)) || fail 'no error within 30 s'
        sleep 0.2
    done
    cat ready.0 >pids
    eventually are_gone pids
}

fatal_receive() { use_prterun && fatal prterun receive; }
fatal_finalize() { use_slurm && fatal srun finalize; }

# A collective among ranks on several lost hosts takes one timeout, and not one for each rank or host.
many_lost() {
    local rank
    add_host 3 && add_host 4
    for host in n3 n4; do eventually is_plugged_in $host; done
    WEFT_TIMEOUT=10 stage mpirun.openmpi 8 all
    for host in n2 n3 n4; do ip link set "to-$host" down; done
    touch go
    for rank in 0 4; do
        await_ranks 'done' $rank
        [[ $(cat done.$rank) =~ ^all\ 1?[0-9]\ .*cannot\ be\ reached ]] || fail "$(cat done.$rank)"
    done
}

trial() { hosts 2 && "$1"; }
side_by_side trial stopped fatal_receive fatal_finalize many_lost cable untidy_cable route loss
