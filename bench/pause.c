/* The time that a pause and a resume take together, while all ranks trade messages with each other.
 *
 *     mpicc -O2 bench/pause.c -o pause && mpiexec -n 8 ./pause */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

enum { ROUNDS = 51, BLOCK = 1024 };

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
    double times[ROUNDS];
    weft_group *world;
    MPI_Init(NULL, NULL);
    if (weft_init(&world)) MPI_Abort(MPI_COMM_WORLD, 1);
    size_t bytes = (size_t)weft_size(world) * BLOCK;
    char *blocks = calloc(2, bytes);
    for (int i = 0; i < ROUNDS; i++) {
        weft_alltoall(world, blocks, blocks + bytes, BLOCK, NULL);
        double start = MPI_Wtime();
        if (weft_rank(world) == 0 && (weft_pause(10) || weft_resume(10))) MPI_Abort(MPI_COMM_WORLD, 1);
        times[i] = (MPI_Wtime() - start) * 1000;
    }
    qsort(times, ROUNDS, sizeof *times, compare);
    if (weft_rank(world) == 0) printf("median %.1f ms, longest %.1f ms\n", times[ROUNDS / 2], times[ROUNDS - 1]);
    free(blocks);
    weft_finalize();
    MPI_Finalize();
}
