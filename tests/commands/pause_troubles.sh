#!/usr/bin/env bash
# A pause that cannot finish, or whose command dies, leaves the job running.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

# More ranks than the roll call's tree has in one level. One is late to initialise.
mkfifo late
# shellcheck disable=SC2016
mpiexec -n 18 sh -c 'echo $$ >pid.$PMIX_RANK; [ $PMIX_RANK != 9 ] || read -r _ <late; exec "$@"' sh \
    "$PROGRAMS/pause_target" end >rounds &
job=$!
trap 'kill -KILL $job 2>/dev/null || true' EXIT
advances() { eventually has_lines $(($(wc -l <rounds) + 2)) rounds; }
is_stopped() { ! grep -q '^State:.[^T]' /proc/"$1"/task/*/status; }
stop() { kill -STOP "$(cat "pid.$1")" && eventually is_stopped "$(cat "pid.$1")"; }
go_on() { kill -CONT "$(cat "pid.$1")"; }
eventually weft resume $job
exits 1 weft pause --timeout 0.3 $job
says 'does not answer'
echo >late
eventually has_lines 1 rounds

for rank in 17 0; do
    stop $rank
    exits 1 weft pause --timeout 0.5 $job
    says "the job is not paused: rank [0-9]+ does not answer"
    go_on $rank
    advances
done

stop 5
exits 137 timeout --signal KILL 0.5 weft pause --timeout 600 $job
go_on 5
advances

weft pause --timeout 60 $job &
exits 0 weft pause --timeout 60 $job
wait $!
stop 5
exits 1 weft resume --timeout 0.2 $job
says 'not all ranks have resumed|does not answer'
go_on 5
advances

exits 0 weft resume $job
grep -q 'was running already' out || fail "resuming a running job was not idle"
exits 2 weft pause --timeout soon $job
exits 0 weft pause --timeout 60 $job
kill -TERM $job
exits 143 wait $job
