#!/usr/bin/env bash
# A rank that waits falls asleep, and wakes when its message comes.
# every provider
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

mkfifo input
mpiexec -n 2 "$PROGRAMS/sleeping" <input >out &
exec 3>input
eventually has_lines 1 out
all_asleep() { ! grep -q '^State:.R' /proc/"$1"/task/*/status; }
eventually all_asleep "$(cat out)"
echo 42 >&3
wait $!
[ "$(tail -n 1 out)" = 'woken by 42' ] || fail "the sleeper was not woken"
