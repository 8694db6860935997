# shellcheck shell=bash
# The scenes of tests/jobs/stall.c, and what `weft` must say of each. They are played on one host and on two.
# Whoever sources this has the assertions of expect.bash, and may set $here and $hosts_option.
here=()         # What runs a command on the first host.
hosts_option=() # For mpiexec.
patience=(--timeout 60)
program=("$PROGRAMS/stall")

# Starts a job in a folder of its own, and sets $job to the pid of its mpiexec.
stage() { # SCENE RANKS [OPTION...]
    mkdir "$1.$2" && cd "$1.$2" || exit
    # shellcheck disable=SC2016
    "${here[@]}" sh -c 'echo $$ >job && exec "$@"' - mpiexec "${hosts_option[@]}" "${@:3}" -n "$2" "${program[@]}" "$1" \
        >ranks 2>said &
    trap strike EXIT
    eventually has_lines "$2" ranks
    job=$(<job)
}

strike() {
    kill "$(<job)" 2>/dev/null || true
    wait
}

pid_of() { sed -n "s/^$1 //p" ranks; } # RANK

shows() { # PATTERN...
    local pattern
    for pattern in "$@"; do grep -qE -e "$pattern" out || return; done
}

# The ranks may still be on their way to their calls, but a false alarm fails at once.
why_shows() { # PATTERN...
    local try
    for ((try = 0; try < 40; try++)); do
        "${here[@]}" weft why "${patience[@]}" "$job" >out 2>err || fail "weft why has failed; the job said: $(<said)"
        [[ $* = *deadlock* ]] || ! shows deadlock || fail "a job that may go on is called deadlocked"
        ! shows "$@" || return 0
    done
    fail "weft why never showed: $*"
}

json_holds() { # PYTHON-EXPRESSION, of j
    python3 -c "import json; j = json.load(open('out')); assert $1" || fail "not true of the JSON: $1"
}

judged() { # SCENE RANKS PATTERN...
    stage "$1" "$2"
    why_shows "${@:3}"
}

# Runs its arguments beside others, in a shell of their own.
plays=()
play() {
    ((${#plays[@]} < 6)) || { wait "${plays[0]}" && plays=("${plays[@]:1}"); } || exit
    ("$@") &
    plays+=($!)
}

await_plays() {
    local pid
    for pid in "${plays[@]}"; do wait "$pid"; done
    plays=()
}

a_while='[0-9.]+ m?s( to [0-9.]+ m?s)?'

stopped_rank() {
    stage chain 4
    why_shows '^the job is waiting for rank 3, which is not blocked in any call$' '^3 +- +- +nothing: it is running$'
    kill -STOP "$(pid_of 1)"
    patience=(--timeout 1)
    why_shows '^rank 1 does not answer' '^1 +- +- +does not answer' '^2 .* MPI_Recv'
    exits 0 "${here[@]}" weft top --timeout 1 --interval 0.1 "$job"
    shows '^ +1 .* does not answer' || fail "weft top does not show the stopped rank"
    kill -CONT "$(pid_of 1)"
}

# It is looked at many times, since most of the ranks wait for each other at any moment.
slow_ring() {
    stage token 4
    for _ in {1..6}; do why_shows '^the job '; done
}

# Across hosts the others wait in MPI_Init, and on one they wait for its address.
late_rank() {
    # shellcheck disable=SC2016
    local program=(sh -c 'echo && [ "$PMIX_RANK" = 3 ] && exec sleep 1000; exec "$@" >/dev/null' - "$PROGRAMS/stall")
    stage finalize 4
    eventually "${here[@]}" weft why --timeout 0.01 "$job" >/dev/null 2>&1
    why_shows '^rank 3 has not initialised yet' '^0-2 .* MPI_(Init_thread|Finalize) +the other ranks$'
}

play_main_verdicts() {
    play judged receives 2 '^deadlock: rank 0 → rank 1 → rank 0$' \
        "^0 +$a_while +MPI_Recv +a message from rank 1, tag 7, on MPI_COMM_WORLD$"
    play judged sends 3 '^deadlock: rank 0 → rank 1 → rank 2 → rank 0$' 'MPI_Send +a send to rank 0, tag 7, on halo\?\?\[1m$'
    play judged missing 4 "^rank 3 has not entered the allreduce that the rest began $a_while ago$" \
        "^0-2 +$a_while +MPI_Allreduce +the collective on MPI_COMM_WORLD$"
    play judged tag 2 '^rank 1 waits for tag 7, but holds an unmatched message from that sender with tag 8$'
    play judged early-finalize 2 '^deadlock: rank 0 → rank 1 → rank 0$' '^0 .* MPI_Finalize +the other ranks$'
    play judged mixed 2 '^deadlock: rank 0 → rank 1 → rank 0$' \
        '^the ranks of MPI_COMM_WORLD are in different collectives: rank 0 in MPI_Reduce; rank 1 in MPI_Bcast$'
    play judged overlap 4 '^rank 3 has not entered the ibarrier' 'MPI_Wait +MPI_Ibarrier on MPI_COMM_WORLD' '^1-2 .* MPI_Recv'
    play stopped_rank
    play slow_ring
    play late_rank
}

top_shows() { # PATTERN...
    local try
    for ((try = 0; try < 20; try++)); do
        exits 0 "${here[@]}" weft top "${patience[@]}" --interval 0.5 "$job"
        ! shows "$@" || return 0
    done
    fail "weft top never showed: $*"
}

# A busy loop is put on the straggler's core.
play_straggler() {
    local core
    stage straggler 4
    core=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9]\+\)$/\1/p' /proc/self/status)
    top_shows '^\* rank 3 holds the others back' '^\* +3 ' '^ +0 .* 1000 B |^ +0 .* 1\.0 KiB '
    exits 0 "${here[@]}" weft top "${patience[@]}" --json --interval 0.5 "$job"
    json_holds "j['ranks'][0]['unmatched_bytes'] >= 1000 and j['ranks'][0]['waiting'] > j['ranks'][3]['waiting']"
    taskset -pc "$core" "$(pid_of 3)" >/dev/null
    timeout 60 taskset -c "$core" sh -c 'while :; do :; done' &
    top_shows "^\* rank 3 holds the others back: it shares core $core with process [0-9]+ \("
    kill $!
}
