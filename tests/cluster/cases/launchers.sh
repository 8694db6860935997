#!/usr/bin/env bash
# One binary under each launcher: it uses ring within a host and the network between, and a failure ends its job.
# programs: cluster launched messages collective_calls sessions
source "$(dirname "$0")/../bed.bash"
hosts 2
use_slurm
use_prterun

bytes_into() { on n1 cat "/sys/class/net/$1/statistics/rx_bytes"; }
has_no_ranks() { ! grep -qsx launched /proc/[0-9]*/comm; }

for launcher in srun prterun mpirun.openmpi mpirun.openmpi5; do
    # Ranks 1 and 3 are on n2, and rank 2 is beside rank 0. Each sends it 3 MB, which it takes from any source.
    looped=$(bytes_into lo) received=$(bytes_into eth0)
    exits 0 across $launcher 4 "$PROGRAMS/cluster" any
    (($(bytes_into lo) - looped < 1000000)) || fail "$launcher: ranks of one host used TCP"
    (($(bytes_into eth0) - received > 6000000)) || fail "$launcher: ranks of two hosts did not use the network"

    exits 0 across $launcher 5 "$PROGRAMS/messages"
    exits 0 across $launcher 6 "$PROGRAMS/collective_calls"
    exits 0 across $launcher 5 "$PROGRAMS/sessions"

    exits 42 across $launcher 4 "$PROGRAMS/launched" abort 42
    eventually has_no_ranks
    across $launcher 4 "$PROGRAMS/launched" die >out 2>err && fail "$launcher: a job with a dead rank succeeded"
    eventually has_no_ranks
done

on n1 srun --nodes 2 "$PROGRAMS/launched" >out 2>err && fail 'ran without PMIx'
grep -q 'one of 2, started by a launcher that offers no PMIx.*srun --mpi=pmix' err || fail 'no advice'
