#!/usr/bin/env bash
# Fortran through the module and through mpif.h, under profilers, beside C, and in the example.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
tests=$(dirname "$0")/..
[ -x "$(dirname "$(command -v mpicc)")/mpifort" ] || { echo "Weft was built without Fortran" && exit 77; }
read -ra flags <<<"${CFLAGS:-}"

exits 0 mpiexec -n 2 "$PROGRAMS/fortran_objects"

# The module catches a missing argument.
printf 'use mpi\ncall MPI_Barrier(MPI_COMM_WORLD)\nend\n' >wrong.f90
exits 1 mpifort -c wrong.f90
says "Missing actual argument for argument .*ierror"

# mpif.h is standard Fortran, in both forms, whatever the length of a line.
printf "      include 'mpif.h'\n      end\n" | tee plain.f >plain.f90
exits 0 gfortran -std=f95 -Wall -Werror -fsyntax-only "$(mpifort -showme:incdirs | sed 's/^/-I/')" plain.f plain.f90
exits 0 mpifort -ffixed-line-length-132 -fsyntax-only plain.f

# The program's own MPI_BARRIER calls PMPI_BARRIER, which a profiler in C must not see.
exits 0 mpifort "${flags[@]}" -c "$tests/fortran/fixed_form.f"
mpicc "${flags[@]}" -fPIC -c "$tests/fortran/profiler.c"
mpifort "${flags[@]}" fixed_form.o profiler.o -o profiled
exits 0 mpiexec -n 2 ./profiled
prints ' 4 1 1' ' 4 1 1' '2 broadcasts, 0 barriers' '2 broadcasts, 0 barriers'
if [[ ${flags[*]} != *-fsanitize* ]]; then # A sanitizer's library must be the first to load.
    mpifort fixed_form.o -o unprofiled
    mpicc -shared profiler.o -o profiler.so
    exits 0 mpiexec -n 2 env LD_PRELOAD="$PWD/profiler.so" ./unprofiled
    prints ' 4 1 1' ' 4 1 1' '2 broadcasts, 0 barriers' '2 broadcasts, 0 barriers'
fi

mpifort "${flags[@]}" "$tests/fortran/aborting.f90" -o aborting
exits 3 mpiexec -n 1 ./aborting
[ "$(cat log)" = 'last words' ] || fail "MPI_Abort lost what was written to a file"

mpifort "${flags[@]}" -shared -fPIC "$tests/fortran/mixed.f90" -o first.so
cp first.so second.so
mpicc "${flags[@]}" "$tests/fortran/mixed.c" "$PWD/first.so" -o mixed
exits 0 mpiexec -n 2 ./mixed
mpicc "${flags[@]}" "$tests/fortran/plugins.c" -o plugins
exits 0 mpiexec -n 2 ./plugins ./first.so ./second.so

mpifort "${flags[@]}" "$tests/../examples/conjugate_gradient.f90" -o conjugate_gradient
for ranks in 1 3; do
    exits 0 mpiexec -n $ranks ./conjugate_gradient
    awk '$2 > 50 && $2 < 400 && $NF + 0 < 1e-10 { solved++ } END { exit solved != 1 }' out || fail "not solved"
done
