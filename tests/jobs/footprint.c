/* Start-up, a halo exchange, an allreduce and an alltoall, with what they cost a rank: footprint STARTED_AT
 *
 * STARTED_AT is $EPOCHREALTIME from before the launch. Rank 0 prints the most that any rank had: seconds until it had
 * initialised, milliseconds of CPU until then, and KiB and descriptors after each of the three exchanges. */
#include "check.h"

#include <dirent.h>
#include <mpi.h>
#include <string.h>
#include <time.h>

static int rank, size;

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Private memory, and this rank's part of what it shares with others. Libraries' code is the host's, not a rank's. */
static double count_kib(void)
{
    double kib = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    CHECK(file != NULL);
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strstr(line, "Pss_Anon:") || strstr(line, "Pss_Shmem:")) kib += strtod(strchr(line, ':') + 1, NULL);
    fclose(file);
    return kib;
}

static double count_descriptors(void)
{
    int count = -1; /* That of the folder. */
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder != NULL);
    for (const struct dirent *entry; (entry = readdir(folder));) count += *entry->d_name != '.';
    closedir(folder);
    return count;
}

/* On a torus four ranks wide, so that each rank has four neighbours at every size. */
static void exchange_halos(void)
{
    enum { BYTES = 16384, ROUNDS = 20 };
    static char out[BYTES], in[BYTES];
    const int steps[] = {1, size - 1, 4, size - 4};
    for (int round = 0; round < ROUNDS; round++) {
        fill_pattern(out, BYTES, rank + round);
        for (size_t i = 0; i < LENGTH(steps); i++) {
            int from = (rank + size - steps[i]) % size;
            MPI_Sendrecv(out, BYTES, MPI_BYTE, (rank + steps[i]) % size, 0, in, BYTES, MPI_BYTE, from, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK(has_pattern(in, BYTES, from + round));
        }
    }
}

static void sum_ranks(void)
{
    int sum = rank;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(sum, size * (size - 1) / 2);
}

static void transpose(int count)
{
    int *out = allocate((size_t)size * count * sizeof *out), *in = allocate((size_t)size * count * sizeof *in);
    for (int i = 0; i < size * count; i++) out[i] = rank * size + i / count;
    MPI_Alltoall(out, count, MPI_INT, in, count, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < size * count; i++) CHECK_EQUAL(in[i], i / count * size + rank);
    free(out);
    free(in);
}

static void transpose_small_and_large(void)
{
    transpose(1);
    transpose(512);
}

/* Keeps a rank's later partners from making contact before it has measured, without meeting anyone new. */
static void pass_token_round(void)
{
    for (int lap = 0; lap < 2; lap++) {
        if (rank == 0) MPI_Send(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
        MPI_Recv(NULL, 0, MPI_BYTE, (rank + size - 1) % size, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank > 0) MPI_Send(NULL, 0, MPI_BYTE, (rank + 1) % size, 1, MPI_COMM_WORLD);
    }
}

int main(int count, char **words)
{
    void (*const stages[])(void) = {exchange_halos, sum_ranks, transpose_small_and_large};
    double figures[2 + 2 * LENGTH(stages)], most[LENGTH(figures)], *next = figures;
    CHECK(count == 2);
    MPI_Init(NULL, NULL);
    *next++ = seconds_on(CLOCK_REALTIME) - strtod(words[1], NULL);
    *next++ = seconds_on(CLOCK_PROCESS_CPUTIME_ID) * 1e3;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(size > 8);
    for (size_t i = 0; i < LENGTH(stages); i++) {
        stages[i]();
        *next++ = count_kib();
        *next++ = count_descriptors();
        pass_token_round();
    }
    MPI_Reduce(figures, most, LENGTH(figures), MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    for (size_t i = 0; rank == 0 && i < LENGTH(most); i++)
        printf("%.*f%c", i ? 0 : 2, most[i], i + 1 < LENGTH(most) ? ' ' : '\n');
    return MPI_Finalize();
}
