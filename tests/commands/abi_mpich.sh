#!/usr/bin/env bash
# The library with MPICH's ABI has the names that ready-made programs import, and behaves as they expect.
here=$(dirname "$0")
. "$here/expect.bash"
mpich=$(dirname "$(command -v mpicc)")/../lib/weft/mpich
read -ra flags <<<"${CFLAGS:-}"

nm -D --defined-only "$mpich/libmpich.so.12" | awk '{ print $3 }' | sort >exported
sed -nE 's/^\w+ (P?MPI\w+)\(.*/\1/p' "$mpich/include/mpi.h" "$mpich/../../../include/mpi.h" | sort -u >wanted
printf '%s\n' MPIX_{Isend,Irecv,Waitall}_enqueue MPIR_Dup_fn MPI_{UNWEIGHTED,WEIGHTS_EMPTY,T_PVAR_ALL_HANDLES} \
    MPI_F{,08}_STATUS{,ES}_IGNORE >>wanted
! grep -vxFf exported wanted || fail 'these are not exported, or have a version'

cc "${flags[@]}" -I"$mpich/include" "$here/../jobs/ready_made.c" -L"$mpich" -lmpi -o program
readelf -d program | grep -q 'NEEDED.*\[libmpi.so.12\]' || fail 'the soname is wrong'
exits 0 mpiexec -n 2 ./program
