#!/usr/bin/env bash
# MPI programs find their place in a job, or say why they cannot; and a rank's failure ends its job.
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
program=$PROGRAMS/launched
alone='rank 0 of 1, program 0'
pair=('rank 0 of 2, program 0' 'rank 1 of 2, program 0')
mkdir tmp
export TMPDIR=$PWD/tmp

exits 0 mpiexec -n 2 "$program" : "$program"
prints 'rank 0 of 3, program 0' 'rank 1 of 3, program 0' 'rank 2 of 3, program 1'
exits 0 mpiexec -n 5 "$program" again
exits 0 mpiexec -n 2 sh -c '"$0" && "$0"' "$program"
prints "${pair[@]}" "${pair[@]}"
exits 0 mpiexec -n 2 "$program" run "'$program'"
prints "${pair[@]}" "$alone"
# Later than PMIx holds a request for an address.
exits 0 mpiexec "$program" : sh -c 'sleep 2.2; exec "$0"' "$program"

exits 0 "$program" again
prints "$alone"
SLURM_NTASKS=4 SLURM_PROCID=0 SLURM_JOB_ID=7 exits 0 "$program"
PMI_SIZE=1 exits 0 "$program"
PMI_SIZE=4 exits 0 mpiexec -n 2 "$program"
for variable in PMI_SIZE SLURM_STEP_NUM_TASKS OMPI_COMM_WORLD_SIZE; do
    env "$variable=4" "$program" >out 2>err && fail "ran alone under $variable"
    says "one of 4.*no PMIx.*$variable"
done
PMIX_NAMESPACE=gone PMIX_RANK=0 "$program" >out 2>err && fail 'ran without its launcher'
says "cannot reach the launcher"

exits 137 mpiexec -n 5 "$program" die
says 'rank 1 \(launched\) was killed by signal 9'
exits 1 mpiexec -n 3 "$program" quit 0
says 'rank 1 .* without finalizing'
exits 5 mpiexec -n 3 "$program" quit 5
exits 42 mpiexec -n 3 "$program" abort 42
says 'rank 1 .* aborted with code 42'
exits 1 mpiexec -n 3 "$program" abort 256
exits 1 mpiexec "$program" : true
says 'rank 1 \(true\) exited without initializing'
exits 1 mpiexec -n 2 sh -c '"$0" die; sleep 1000' "$program"
says 'rank 1 \(sh\) ended without finalizing'
exits 6 mpiexec -n 2 "$program" return 6
prints "${pair[@]}" finished

# With both halves of mpiexec gone, a rank below a wrapper has only its lost connection to go by.
mpiexec -n 2 sh -c 'echo $PPID >supervisor; "$0" stay & echo $! >>pids; wait' "$program" >started 2>err &
eventually has_lines 2 started
eventually has_lines 2 pids
kill -STOP $! "$(<supervisor)"
kill -KILL "$(<supervisor)" $!
eventually are_gone pids

rmdir tmp
