#!/usr/bin/env bash
# needs: scalapack
# ScaLAPACK's test of LU factorisation, on each grid that takes all ranks.
. "$(dirname "$0")/../client.bash"
libraries=$(echo "$CLIENTS"/scalapack/usr/lib/*-linux-gnu)

((RANKS == 2)) && grids=2 rows='1 2' columns='2 1' || grids=3 rows='1 2 4' columns='4 2 1'
sed "/number of process grids/s/^[0-9]*/$grids/; /values of P/c $rows
    /values of Q/c $columns" "$CLIENTS/scalapack/usr/share/scalapack/LU.dat" >LU.dat
LD_LIBRARY_PATH=$libraries job "$libraries/scalapack/mpich-tests/xdlu"
counts 1 " $((60 * grids)) tests completed and passed"
counts 2 ' 0 tests (completed and failed|skipped)'
