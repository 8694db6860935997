#!/usr/bin/env bash
# weft pause closes every endpoint and leaves the ranks asleep, and weft resume opens new ones.
# every provider
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

mpiexec -n 3 sh -c 'echo $$ >>pids; exec "$@"' sh "$PROGRAMS/pause_target" end >rounds &
job=$!
trap 'kill $job 2>/dev/null || true' EXIT
advances() { eventually has_lines $(($(wc -l <rounds) + 2)) rounds; }

# Shared memory, ring's sockets, and more TCP sockets than the one that leads each rank to PMIx's server.
endpoints() {
    local ranks
    mapfile -t ranks < <(sed 's|^|/proc/|' pids)
    find "${ranks[@]/%//fd}" -type l -printf '%l\n' >open 2>/dev/null || true
    grep -hE 'weft-ring|/dev/shm/' open "${ranks[@]/%//maps}" || true
    sed -n 's/^socket:\[\(.*\)\]$/\1/p' open >sockets
    grep -wFf sockets /proc/net/unix | grep weft-ring || true
    ss -Htae | grep -wFf <(sed 's/^/ino:/' sockets) | tail -n +$((${#ranks[@]} + 1))
}

# shellcheck disable=SC2046
all_asleep() { ! grep -q '^State:.R' $(sed 's|.*|/proc/&/task/*/status|' pids); }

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
