#!/usr/bin/env bash
# needs: netpipe
# NetPIPE's integrity mode, which checks every byte.
. "$(dirname "$0")/../client.bash"

# Only the first and last ranks take part. With more, NetPIPE hangs on any MPI, since the others leave out its barriers.
cat >ends.c <<'END'
#include <mpi.h>
int MPI_Barrier(MPI_Comm comm) {
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int other = rank == 0 ? size - 1 : rank == size - 1 ? 0 : MPI_PROC_NULL;
    return MPI_Sendrecv_replace(0, 0, MPI_BYTE, other, 999, other, 999, comm, MPI_STATUS_IGNORE);
}
END
cc -shared -fPIC -I"$PREFIX/lib/weft/mpich/include" ends.c -o ends.so
((RANKS == 2)) && helper=() || helper=(env LD_PRELOAD="$PWD/ends.so")

for mode in '' -a -S; do
    job "${helper[@]}" "$CLIENTS/netpipe/usr/bin/NPmpich2" -i -n 10 -u 4194304 -o results ${mode:+"$mode"}
    cat err >>out
    counts 40 'Integrity check passed'
    counts 0 'failed'
done
