#!/usr/bin/env bash
# needs: mpi4py-4 mpich-4
# Weft's Fortran tests and example, built with MPICH's own files: conda-forge's 5.0, and Debian's 4.0.
. "$(dirname "$0")/../client.bash"
debian=$CLIENTS/mpich-4/usr
flags=(-w -fallow-argument-mismatch)

# Its module was written by a newer gfortran.
mpich_5() { MPICH_FC=gfortran "$CLIENTS/mpi4py-4/bin/mpif90" "${flags[@]}" -DINCLUDE_FILE "$@"; }
mpich_4() {
    gfortran -I"$(echo "$debian"/include/*/mpich)" "${flags[@]}" -DBEFORE_MPI_4_1 "$@" \
        "$debian"/lib/*/libmpich{fort,}.so.12 -Wl,--allow-shlib-undefined
}

for compiler in mpich_5 mpich_4; do
    for program in messages objects; do
        $compiler -DMPICH_MODULE "$here/../jobs/fortran_$program.F90" -o $program
    done
    on_weft 3 mpiexec -n 3 ./messages
    job ./objects
done

mpich_4 "$here/../../examples/conjugate_gradient.f90" -o conjugate_gradient
job ./conjugate_gradient
counts 1 'largest error is .*E-1[1-9]'
