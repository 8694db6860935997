#!/usr/bin/env bash
# Each compiler wrapper, what it shows, and pkg-config build programs that run on Weft.
# shellcheck source=../builds/built.bash
. "$(dirname "$0")/../builds/built.bash"

mpicxx -Wall -Wextra -Wpedantic -Werror "$sources/which.cpp" -o cxx
mpifort "$sources/which.f90" -o fort
eval "$(mpicc -show "$sources/which.c" -o shown)"
run_on_weft cxx fort shown
for alias in mpic++:mpicxx mpif90:mpifort mpif77:mpifort; do
    exits 0 "${alias%:*}" -show
    prints "$("${alias#*:}" -show)"
done

configured() { # MODULE COMPILER SOURCE
    local flags
    read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs "$1")
    "$2" "$sources/$3" "${flags[@]}" "${@:4}"
}
configured weft-mpi cc which.c -o pc-c
configured weft-fortran gfortran which.f90 -o pc-fortran
run_on_weft pc-c pc-fortran

configured weft-mpi cc which.c -shared -fPIC -o pc.so
mpicc -shared -fPIC "$sources/which.c" -o wrapped.so
loads_late pc.so
loads_late wrapped.so
