#!/usr/bin/env bash
# The Fortran tests on libmpifort.so.12, through mpif.h.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
tests=$(dirname "$0")/..
folder=$(dirname "$(command -v mpicc)")/../lib/weft/mpich
command -v gfortran >/dev/null || { echo "there is no gfortran" && exit 77; }
read -ra flags <<<"${CFLAGS:-} -w -I$folder/include"
libraries=("-L$folder" "-Wl,-rpath,$folder" -lmpifort -lmpi)

[ "$folder/libmpichfort.so.12" -ef "$folder/libmpifort.so.12" ]
readelf -d "$folder/libmpifort.so.12" | grep -q 'SONAME.*\[libmpifort.so.12\]'

for program in messages objects; do
    gfortran "${flags[@]}" -O0 -fallow-argument-mismatch -DINCLUDE_FILE "$tests/jobs/fortran_$program.F90" \
        "${libraries[@]}" -o "$program"
done
exits 0 mpiexec -n 3 ./messages
exits 0 mpiexec -n 2 ./objects

gfortran "${flags[@]}" -c "$tests/fortran/mixed.f90"
cc "${flags[@]}" "$tests/fortran/mixed.c" mixed.o "${libraries[@]}" -o mixed
exits 0 mpiexec -n 2 ./mixed
