#!/usr/bin/env bash
# However mpiexec ends, it leaves no process behind.
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

# Each rank has a child, and an orphan that ignores SIGTERM in a session of its own.
cat >family <<'END'
sleep 1000 &
echo $! >>pids
(trap '' TERM && exec setsid sleep 1000 & echo $! >>pids)
echo $PPID >supervisor
echo $$ >>pids
eval "$1"
wait
END

start() { # WHAT-RANKS-DO [OPTION...]
    rm -f pids
    mpiexec -n 2 "${@:2}" bash family "$1" >out 2>err &
    launcher=$!
    eventually has_lines 6 pids
}

ends() { # STATUS
    local status=0
    wait "$launcher" 2>/dev/null || status=$?
    ((status == $1)) || fail "status $status, not $1"
}

start 'trap "" TERM; echo $$ >>pids; until [ -e go ]; do sleep 0.01; done; [ $PMIX_RANK = 0 ] || exit 3'
eventually has_lines 8 pids
touch go
ends 3
says 'rank 1 \(bash\) exited with status 3'
are_gone pids

start exit
ends 0
are_gone pids

start 'trap "echo USR1" USR1; trap "echo TERM; exit" TERM; echo ready; wait'
eventually has_lines 2 out
kill -USR1 "$launcher"
eventually has_lines 4 out
kill -TERM "$launcher"
ends 143
prints ready ready USR1 USR1 TERM TERM
are_gone pids

start true
kill -KILL "$launcher"
ends 137
cat supervisor >>pids
eventually are_gone pids

start true
kill -KILL "$(<supervisor)"
ends 137
are_gone pids

exits 124 mpiexec --timeout 0.1 -n 2 sleep 1000
says 'timeout of 0.1 s'
exits 0 nohup mpiexec sh -c 'kill -HUP $PPID; sleep 0.1'
