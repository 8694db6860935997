#!/usr/bin/env bash
# needs: intel
# Intel's benchmarks. This build of them checks no data, so they must only finish every size of every benchmark.
. "$(dirname "$0")/../client.bash"

benchmark() { # PROGRAM BENCHMARKS
    job "$CLIENTS/intel/bin/$1" -npmin "$RANKS" -msglog 0:17 -iter 5 -time 60
    counts "$2" '^# Benchmarking '
    counts $(($2 - 1)) '^ +131072 +[1-9]' # All but the barrier.
    counts 1 'All processes entering MPI_Finalize'
}
benchmark IMB-MPI1 19
benchmark IMB-NBC 13
