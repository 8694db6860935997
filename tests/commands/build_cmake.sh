#!/usr/bin/env bash
# CMake's FindMPI finds Weft on the PATH, for C, C++ and Fortran.
# shellcheck source=../builds/built.bash
. "$(dirname "$0")/../builds/built.bash"
needs cmake

exits 0 cmake "$sources"
grep -qxF "MPIEXEC_EXECUTABLE:FILEPATH=$(command -v mpiexec)" CMakeCache.txt || fail 'another mpiexec was found'
exits 0 cmake --build .
run_on_weft which-c which-cpp which-fortran
loads_late libplugin.so
