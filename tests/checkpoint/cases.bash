# shellcheck shell=bash
# The cases of tests/checkpoint/run, as root where CRIU works: bash cases.bash [REGEX]
# shellcheck source=../commands/expect.bash
. "$(dirname "$0")/../commands/expect.bash"
target=$PROGRAMS/pause_target
export NAP_US=100000 WEFT_SPIN=0 # Leaves the emulated CPUs to CRIU.

rounds() { grep -c '^round' "$1"; }
advances() { eventually has_lines $(($(wc -l <"$1") + 2)) "$1"; }
first_round() { sed -n 's/^round \([0-9]*\):.*/\1/p' "$1" | head -n 1; }
last_round() { sed -n 's/^round \([0-9]*\):.*/\1/p' "$1" | tail -n 1; }
ends_with() { # STATUS PID
    local status=0
    wait "$2" || status=$?
    ((status == $1)) || fail "process $2 ended with status $status, not $1"
}

# The job itself checks each round's bits against those of its first.
have_one_digest() { [ "$(cat "$@" | tr -d '\r' | sed -n 's/^round .*: //p' | sort -u | wc -l)" = 1 ] || fail "digests differ"; }

# Output to a file and a pipe. Restarted beside the original, inspected, saved again, and restarted after a kill.
case_beside_and_after_a_kill() {
    cp "$target" solver
    exec 3> >(cat >first.err)
    mpiexec -n 2 ./solver "$PWD/end" 7 </dev/null >first 2>&3 3>&- &
    local original=$! copy
    eventually has_lines 2 first
    exits 0 weft checkpoint $original saved
    says '^Saving the job$'
    advances first
    [ -z "$(find saved -perm /077)" ] || fail "the checkpoint is not private"

    weft restart --json saved </dev/null >second 2>second.err &
    copy=$!
    eventually has_lines 3 second
    grep -q '"own_network": true' second || fail "no JSON came first"
    (($(first_round second) > 2)) || fail "the copy began again"
    advances first
    exits 0 weft ps
    [ "$(grep -c '^j' out)" = 2 ] || fail "weft ps does not show both jobs"
    kill -USR1 $copy
    eventually has_signalled 2 second.err
    [ ! -s first.err ] || fail "the original got the copy's signal or output"

    exits 0 weft checkpoint --json $copy saved
    grep -q '"stopped": false' out || fail "no JSON"
    [ "$(find saved -name 'weft-images-*' | wc -l)" = 1 ] || fail "the older images are still there"
    advances second
    kill -KILL $original
    kill -TERM $copy
    ends_with 143 $copy
    ends_with 137 $original
    eventually has_no_job

    rm solver && echo rebuilt >solver
    weft restart saved </dev/null >third 2>third.err &
    eventually has_lines 2 third
    (($(first_round third) > $(first_round second))) || fail "the older checkpoint was restarted"
    touch end
    ends_with 7 $!
    have_one_digest first second third
}

has_signalled() { [ "$(grep -c '^signalled' "$2")" = "$1" ]; }
has_no_job() { ! weft ps | grep -q '^j'; }

# With --stop, no round is lost or repeated in the job's log.
stop_and_restart() {
    exits 0 weft checkpoint saved --stop
    eventually has_no_job
    local saved_at
    saved_at=$(last_round log)
    weft restart saved </dev/null >>second 2>restart.err &
    eventually has_lines $((saved_at + 2)) log
    ! grep -q $'\r' second || fail "the output has a terminal's line ends"
}

finish() {
    touch end
    ends_with 0 $!
    [ "$(last_round second)" = "$(last_round log)" ] || fail "output was lost"
    counts_up log
    have_one_digest log second
}

case_terminal_of_a_shell() {
    mkfifo keys
    script -qfc 'bash --norc -i' /dev/null <keys >first &
    exec 3>keys
    echo "LOG=log mpiexec -n 2 $target $PWD/end; exit" >&3
    eventually has_lines 2 log
    stop_and_restart
    stop_and_restart
    finish
}

# As under `ssh -t`.
case_terminal_of_its_own() {
    mkfifo keys
    LOG=log script -qfc "exec mpiexec -n 1 $target $PWD/end" /dev/null <keys >first &
    exec 3>keys
    eventually has_lines 2 log
    stop_and_restart
    finish
}

counts_up() { [ "$(sed 's/^round \([0-9]*\):.*/\1/' "$1")" = "$(seq "$(rounds "$1")")" ] || fail "$1 does not count up"; }

# With no launcher, sockets as its streams, and a log that grows after the checkpoint. Failures leave it running.
case_alone_and_failures() {
    LOG=log python3 -IS -c '
import os, socket, sys
ours, theirs = socket.socketpair()
if os.fork():
    os.dup2(theirs.fileno(), 0), os.dup2(theirs.fileno(), 1), os.execv(sys.argv[1], sys.argv[1:])
os.setsid()
if not os.fork():
    theirs.close(), os.dup2(ours.fileno(), 0), os.execlp("cat", "cat")' "$target" "$PWD/end" >first 2>&1 &
    local job=$! before
    eventually has_lines 2 log
    mkdir saved
    mount -t tmpfs -o size=200m small saved
    exits 0 weft checkpoint saved
    before=$(find saved -type f -exec cksum {} + | sort)
    mount -o remount,size=$(($(du -sk saved | cut -f 1) + $(cat saved/*/code-* | wc -c) / 1024 + 300))k saved
    exits 1 weft checkpoint saved --stop
    says 'the disk is full'
    [ "$(find saved -type f -exec cksum {} + | sort)" = "$before" ] || fail "the older checkpoint has changed"
    advances log
    kill -KILL $job
    ends_with 137 $job

    weft restart saved </dev/null >second 2>second.err &
    eventually has_lines 2 second
    advances log
    touch end
    ends_with 0 $!
    counts_up log
}

# Emulation is slow.
eventually() {
    local deadline=$((SECONDS + 600))
    until ((SECONDS > deadline)) || grep -qs '^weft restart:' ./*.err; do
        "$@" 2>/dev/null && return
        sleep 0.5
    done
    tail -n 5 ./*.err 2>/dev/null
    fail "never true: $*"
}

if [[ ${1:-} = case_* ]]; then
    "$1"
    exit
fi
failures=0
for name in $(compgen -A function case_ | grep -E -e "${1:-}"); do
    begun=$SECONDS verdict=passed
    (cd "$(mktemp -d)" && trap 'touch end' EXIT && bash "$0" "$name") || verdict=failed failures=$((failures + 1))
    printf '%-8s%3d s  %s\n' $verdict $((SECONDS - begun)) "${name#case_}"
done
((failures == 0))
