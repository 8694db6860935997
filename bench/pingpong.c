/* One-way latency and bandwidth between ranks 0 and 1. Standard MPI, so it builds on any implementation. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST = 4 << 20, LINE = 64 };
static const double SECONDS_EACH = 0.1;
static _Alignas(LINE) char out[LONGEST], in[LONGEST];

/* The data is written and read each time, as a program's would be, so that caches do not flatter the result. */
static void trip(int rank, int bytes, char stamp)
{
    for (int turn = 0; turn < 2; turn++) {
        char wrong = 0;
        if (turn == rank) {
            for (int i = 0; i < bytes; i += LINE) out[i] = stamp;
            MPI_Send(out, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
            continue;
        }
        MPI_Recv(in, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < bytes; i += LINE) wrong = (char)(wrong | (in[i] ^ stamp));
        if (wrong) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static double one_way_seconds(int rank, int bytes)
{
    for (long trips = 1;; trips *= 2) {
        double start = MPI_Wtime();
        for (long i = 0; i < trips; i++) trip(rank, bytes, (char)i);
        double took = MPI_Wtime() - start;
        MPI_Bcast(&took, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        if (took > SECONDS_EACH) return took / (double)(2 * trips);
    }
}

int main(int argc, char **argv)
{
    static const int sizes[] = {8, 1 << 10, 16 << 10, 256 << 10, LONGEST};
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2 && rank == 0) fprintf(stderr, "pingpong needs 2 ranks, not %d\n", ranks);
    if (ranks == 2 && rank == 0) printf("%10s %12s %10s\n", "bytes", "latency, us", "GB/s");
    for (size_t i = 0; ranks == 2 && i < sizeof sizes / sizeof *sizes; i++) {
        double seconds = one_way_seconds(rank, sizes[i]);
        if (rank == 0) printf("%10d %12.2f %10.2f\n", sizes[i], seconds * 1e6, sizes[i] / seconds / 1e9);
    }
    MPI_Finalize();
    return ranks == 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
