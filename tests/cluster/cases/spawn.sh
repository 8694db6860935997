#!/usr/bin/env bash
# Spawning onto named hosts, under each launcher and under none.
# programs: cluster
source "$(dirname "$0")/../bed.bash"
hosts 3
use_slurm
use_prterun
cluster=$PROGRAMS/cluster
export WEFT_SPIN=7

# The parents are on n1 and n2. No rank has run on n3.
for launcher in 'salloc --quiet --nodes 3 srun --mpi=pmix --nodes 2' 'mpiexec --host n1,n2,n3' \
    'prterun -x WEFT_SPIN --host n1,n2,n3' \
    {mpirun.openmpi5,'mpirun.openmpi --mca plm_rsh_agent ssh'}' --host n1:2,n2:2,n3:2 --map-by node -x WEFT_SPIN'; do
    read -ra start <<<"on n1 $launcher -n 2"
    exits 0 "${start[@]}" "$cluster" parent "$cluster" child 2 n3
    prints 'child '{0,1}' on n3, spin 7'
    [[ $launcher != salloc* ]] || grep -q 'in step 1' err || fail 'not a new job step'
    exits 0 "${start[@]}" "$cluster" parent "$cluster" child 2 n1,n3
    [ "$(cut -d ' ' -f 4 out | sort | xargs)" = 'n1, n3,' ] || fail 'the children are not on both hosts'
done

# With no host named, free slots come first, and too few are no obstacle.
exits 0 on n1 mpiexec --host n1,n2 -n 1 "$cluster" parent "$cluster" child 1 ''
prints 'child 0 on n2, spin 7'
exits 0 on n1 mpiexec --host n1,n2 -n 1 "$cluster" parent "$cluster" child 2 ''

for launcher in env mpiexec 'salloc --quiet --nodes 3'; do
    read -ra start <<<"on n1 $launcher"
    exits 0 "${start[@]}" "$cluster" parent "$cluster" child 1 n2
    prints 'child 0 on n2, spin 7'
done

step=(on n1 salloc --quiet --nodes 2 srun --mpi=pmix --ntasks-per-node 1)
exits 0 "${step[@]}" "$cluster" manager n2
prints 'n1 met n2' 'n2 met n1' 'child 0 on n2, spin 7'
exits 0 "${step[@]}" "$cluster" manager ''
grep -q 'n1 met n2' out

# The parent outlives a spawn that fails.
exits 0 "${step[@]}" "$cluster" parent "$cluster" child 1 n3
grep -q '^refused: .*srun.*MPI_ERR_SPAWN' out || fail 'spawned outside the allocation'
exits 0 "${step[@]}" "$cluster" parent missing child 1 n2
says 'on n2, cannot start missing'
grep -q '^refused: .*status 127' out || fail 'no refusal'

# Children that wait for their parents end with the parents' step, though the allocation goes on.
on n1 salloc --quiet --nodes 2 sh -c 'srun --mpi=pmix "$@" >pids; sleep 1000' sh \
    "$cluster" parent "$cluster" lingering-child 2 n2 2>err &
eventually has_lines 2 pids
on n1 scancel --signal KILL "$(on n1 squeue --noheader --states running --format %i | sort -n | tail -n 1).0"
eventually are_gone pids
