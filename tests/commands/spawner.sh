#!/usr/bin/env bash
# Jobs are spawned alike under mpiexec and with no launcher.
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
spawner=$PROGRAMS/spawner
mkdir place tools
printf '#!/bin/sh\npwd -P\n' >tools/where
echo 'no program' >junk
chmod +x tools/where junk
echo 'echo "$PMIX_RANK $PARENT $EXTRA $OURS $*"' >show

# A parent that does not wait may still hear of the end.
children_print() {
    sed -i '/^ended: /d' out
    prints "$@"
}

for launcher in mpiexec env; do
    # A spawned job's failure is mpiexec's too, but a parent with no launcher has its own status.
    if [ $launcher = mpiexec ]; then killed=137; else killed=0; fi

    OURS=x exits 0 $launcher "$spawner" 1 leave 2 sh show -n '' end
    children_print '0 port a b x -n  end' '1 port a b x -n  end'
    WDIR=place SEARCH=tools WHERE=$(uname -n) exits 0 $launcher "$spawner" 1 wait 1 where
    grep -qx "$(pwd -P)/place" out
    grep -q '^ended: .*(where) has exited without initializing' out
    exits 0 $launcher "$spawner" 1 leave 1 sh -c 'sleep 0.2; echo outlived'
    children_print outlived

    exits 0 $launcher "$spawner" 1 leave 2 "$spawner" 1 leave 1 "$spawner"
    children_print 'child of port'{,,,}
    exits 0 $launcher "$spawner" 1 leave 1 sh -c 'mpiexec "$0" && env -u PMIX_NAMESPACE "$0"' "$spawner"
    children_print

    exits 0 $launcher "$spawner" 1 wait 2 missing
    prints 'refused: cannot start missing: No such file or directory'
    exits 0 $launcher "$spawner" 1 wait 2 ./junk
    grep -qx 'refused: cannot start .*junk: Exec format error' out
    WHERE=elsewhere exits 0 $launcher env PATH=/nowhere "$spawner" 1 wait 1 true
    grep -q '^refused: cannot start true on elsewhere: .*prterun' out

    # The parent outlives jobs that die while their other ranks join, or wait in the last fence.
    exits $killed $launcher "$spawner" 10 wait 4 sh -c '
        [ $PMIX_RANK != 3 ] || { sleep 0.0$(($$ % 4)); kill -KILL $$; }; exec "$0"' "$spawner"
    [ "$(grep -c '^ended: .*rank 3 (sh) was killed by signal 9' out)" = 10 ] || fail 'not every end was told'
    [ "$(grep -c '^mpiexec: spawned job .*rank 3' err)" = 10 ] || fail 'not every failure was reported'

    rm -f pids
    $launcher sh -c 'echo $$ >parent; exec "$@"' sh "$spawner" 1 stay 2 sh -c 'echo $$ >>pids; exec sleep 1000' 2>err &
    eventually has_lines 2 pids
    kill -KILL "$(<parent)"
    eventually are_gone pids
    wait
done

exits 0 "$spawner" 1 leave 1 sh show : :
children_print '0 port a b  : :'
exits 0 "$spawner" 1 leave 1 ls /proc/self/fd 9<show
children_print 0 1 2 3

for launcher in mpiexec env; do
    (ulimit -n 64 && exits 0 $launcher "$spawner" 70 wait 1 true)
    [ "$(grep -c ^ended out)" = 70 ] || fail 'descriptors ran out'
done

# mpiexec does not grow with the ranks that have come and gone, of which PMIx 4 would keep 3 KB each.
exits 0 mpiexec "$spawner" 30 wait 4 sh -c '[ $PMIX_RANK != 0 ] || grep RssAnon /proc/$PPID/status; exec "$0"' "$spawner"
if weft info | grep -q 'PMIx 4' && ! grep -q libasan "$spawner"; then
    read -r early late < <(awk '/RssAnon/ { print $2 }' out | sed -n '6p; $p' | xargs)
    ((late - early < 150)) || fail "mpiexec grew from $early KiB to $late"
fi
