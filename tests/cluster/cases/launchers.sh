#!/usr/bin/env bash
# One binary under each launcher.
# programs: messages
source "$(dirname "$0")/../bed.bash"
hosts 2
use_slurm
use_prterun

for launcher in srun prterun mpirun.openmpi mpirun.openmpi5; do
    exits 0 across $launcher 4 hostname
    prints n1 n1 n2 n2
    exits 0 across $launcher 4 "$PROGRAMS/messages"
done
