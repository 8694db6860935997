#!/usr/bin/env bash
# weft pause closes every endpoint and leaves the ranks asleep, and weft resume opens new ones.
# every provider
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

mpiexec -n 3 sh -c 'echo $$ >>pids; exec "$@"' sh "$PROGRAMS/pause_target" end >rounds &
job=$!
trap 'kill $job 2>/dev/null || true' EXIT
advances() { eventually has_lines $(($(wc -l <rounds) + 2)) rounds; }

# Shared memory, ring's sockets, and TCP sockets other than the one that leads to PMIx's server.
endpoints() {
    local pid
    while read -r pid; do
        grep -hE 'weft-ring|/dev/shm/' "/proc/$pid/maps" || true
        find "/proc/$pid/fd" -lname '*weft-ring*' -o -lname '/dev/shm/*'
        ss -Hxap | grep "weft-ring.*pid=$pid," || true
        ss -Htap | grep "pid=$pid," | tail -n +2
    done <pids
}

all_asleep() { ! sed 's|.*|/proc/&/task|' pids | xargs grep -rq --include=status '^State:.R'; }

eventually has_lines 1 rounds
[ -n "$(endpoints)" ] || fail "the test sees no endpoints"
exits 0 weft pause $job
[ -z "$(endpoints)" ] || fail "still open: $(endpoints)"
eventually all_asleep
exits 0 weft pause --json $job
grep -q '"state": "paused", "changed": false' out || fail "a second pause was not idle"
exits 0 weft resume --json $job
grep -q '"state": "running", "changed": true' out || fail "no JSON"
advances
[ -n "$(endpoints)" ] || fail "no new endpoints"
touch end
wait $job
