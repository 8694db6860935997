#!/usr/bin/env bash
# Reports and mpiexec's timeout across hosts.
# programs: stall traffic
source "$(dirname "$0")/../bed.bash"
source "$(dirname "$0")/../../commands/reports.bash"
hosts 3
use_prterun

# Each rank finds its own host's files in one folder.
mkdir "$BED/private"
# shellcheck disable=SC2016
traffic=(unshare --mount sh -c 'mount --bind "$BED/$(hostname)/tmp" "$BED/private" && exec "$@"' - "$PROGRAMS/traffic")
exits 0 on n1 mpiexec --host n1:2,n2:2 --report "$BED/private/counts" "${traffic[@]}"
counts_are_right "$BED/n1/tmp/counts" 4 finished
[ ! -e "$BED/n2/tmp/counts" ] || fail "the report is on both hosts"
exits 3 on n1 mpiexec --host n1:2,n2:2 --report "$BED/private/counts" "${traffic[@]}" abort
counts_are_right "$BED/n1/tmp/counts" 4 failed

# From a host that has no rank.
explains_at_timeout() { # OPTION...
    for seconds in 3 10 40; do
        exits 124 on n3 "$@" --timeout $seconds --report late -n 2 "$PROGRAMS/stall" receives
        ! grep -q deadlock err || break
    done
    says '^mpiexec: deadlock: rank 0 → rank 1 → rank 0$'
    grep -q ' 2 timeout$' late || fail "the report was not saved at the timeout"
    rm late
}
explains_at_timeout mpiexec --host n1,n2
use_slurm
explains_at_timeout salloc --quiet --nodelist n1,n2 --nodes 2 --ntasks 2 mpiexec
