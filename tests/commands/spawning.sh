#!/usr/bin/env bash
# MPI_Comm_spawn takes its keys, nests, reports what it cannot start, and outlives its children.
# every provider
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
mkdir nursery

# The launcher makes no difference to the progress modes, so each has one.
if [ "${WEFT_PROGRESS:-borrow}" = borrow ]; then
    UNIVERSE=7 exits 137 mpiexec -usize 7 -n 2 "$PROGRAMS/other_job" parent "$PROGRAMS"
else
    exits 0 "$PROGRAMS/other_job" parent "$PROGRAMS"
fi
prints {2,2,1}' /nursery a b, =' outlived
says 'spawned job .*other_job\) was killed by signal 9'
