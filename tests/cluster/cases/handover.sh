#!/usr/bin/env bash
# mpiexec hands jobs to prterun, and in an allocation to srun, and its options keep their meaning.
# programs: cluster launched
# shellcheck disable=SC2016
source "$(dirname "$0")/../bed.bash"
hosts 3
use_slurm
use_prterun
where=(sh -c 'echo $PMIX_RANK:$(hostname)')
printf '# Two of ours\r\n\r\nn2 slots=2 # big\r\nn3:1\r\n' >hostfile
mkdir place

check_options() { # COMMAND THAT RUNS MPIEXEC...
    exits 0 "$@" --hostfile hostfile "${where[@]}"
    prints 0:n2 1:n2 2:n3
    exits 0 "$@" --host n2:2,localhost:2 --map-by node -n 5 "${where[@]}"
    prints 0:n2 1:n1 2:n2 3:n1 4:n2
    exits 0 "$@" -usize 9 -host n3 "$PROGRAMS/cluster" where : -host n1,n2 -n 2 "$PROGRAMS/cluster" where
    prints '0 on n3, program 0, universe 9' '1 on n1, program 1, universe 9' '2 on n2, program 1, universe 9'

    local show='echo "$WEFT_SPIN,$A,$B,$C,${PWD##*/},${LD_AUDIT:+audited},$LD_LIBRARY_PATH,$0,$1,$2"'
    A='a; b' WEFT_SPIN=7 LD_LIBRARY_PATH='' exits 0 "$@" -host n2,n3 -x B=2 -wdir place -env C 3 sh -c "$show" --mca '' +x : \
        -env B 4 -wdir / sh -c "$show" y
    prints '7,a; b,2,3,place,audited,,--mca,,+x' '7,a; b,4,,,audited,,y,,'
    exits 0 "$@" -host n2,n3 --tag-output sh -c 'echo "read $(cat)"' <<<input
    grep -qE '^\[?0.* read input$' out || fail 'rank 0 has no input or no tag'
    grep -qE '^\[?1.* read $' out || fail 'rank 1 has input or no tag'
    HWLOC_SYNTHETIC='package:2 core:2 pu:2' exits 0 "$@" -host n2:2,n3 --bind-to core --interrupt-cpus 0 --report-bindings true
    says 'on n2, rank 0 is bound to CPUs 2-3, and its progress thread to 0-1'
    says 'on n2, rank 1 is bound to CPUs 4-5, and its progress thread to 6-7'
    says 'on n3, rank 2 is bound to CPUs 2-3'

    exits 42 "$@" -host n2,n3 "$PROGRAMS/launched" abort 42
    exits 127 "$@" -host n2 missing
    says 'on n2, cannot start missing: No such file'

    local lasting=(-host 'n2,n3' sh -c 'echo $$ >>pids; exec sleep 1000')
    rm -f pids
    exits 124 "$@" --timeout 3 "${lasting[@]}"
    says 'timeout of 3 s'
    [ ! -f pids ] || eventually are_gone pids
    for signal in TERM KILL; do
        rm -f pids
        "$@" "${lasting[@]}" 2>err &
        eventually has_lines 2 pids
        kill -$signal $!
        wait $! 2>/dev/null && fail "success after SIG$signal"
        eventually are_gone pids
    done
}

check_options on n1 mpiexec
exits 0 on n1 env PATH="$(dirname "$(command -v mpiexec)")" mpiexec --host n1,10.77.0.1 /bin/echo local
prints local local

allocate() { on n1 salloc --quiet --nodes 3 --ntasks-per-node 2 "$@"; }
exits 0 allocate mpiexec "${where[@]}"
prints 0:n1 1:n1 2:n2 3:n2 4:n3 5:n3
exits 0 allocate mpiexec -ppn 1 -n 2 "${where[@]}"
prints 0:n1 1:n2
exits 0 allocate mpiexec --map-by node -n 7 "${where[@]}"
prints 0:n1 1:n2 2:n3 3:n1 4:n2 5:n3 6:n1
exits 0 allocate srun --nodes 1 --ntasks 1 --ntasks-per-node 1 mpiexec -n 3 hostname
prints n1 n2 n3
exits 0 on n1 sbatch --quiet --wait --nodes 2 --output batch --wrap "mpiexec -n 2 $PROGRAMS/cluster where"
grep -q '^1 on n2' batch || fail 'a batch script stayed on its node'

allocate sh -c 'export -p | grep "^export SLURM_" >variables; mv variables allocation; exec sleep 1000' &
eventually test -f allocation
# shellcheck source=/dev/null
source allocation
check_options on n1 mpiexec
