#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

/* A cache line takes about 70 ns between cores that share a cache, and 300 ns between others. */
#define FAR_SECONDS 140e-9

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void compute_until(double end)
{
    while (now() < end) continue;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

/* ---- How far apart the cores are ---- */

void *share_memory(size_t bytes)
{
    if (run.ranks != 2) return NULL;
    char name[64];
    snprintf(name, sizeof name, "/weft-bench.%d.%.6f", getpid(), now());
    int file = run.rank == 0 ? shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600) : -1;
    require(run.rank != 0 || (file >= 0 && ftruncate(file, (off_t)bytes) == 0), "cannot make shared memory");
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, WORLD);
    if (run.rank == 1) file = shm_open(name, O_RDWR, 0);
    int shared = file >= 0;
    MPI_Bcast(&shared, 1, MPI_INT, 1, WORLD);
    if (run.rank == 0) shm_unlink(name);
    void *memory = shared ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : NULL;
    require(memory != MAP_FAILED, "cannot map shared memory");
    if (file >= 0) close(file);
    return memory;
}

/* The host of a virtual machine moves its cores, which changes every figure. So each batch says where they were. */
static const char *core_distance(void)
{
    enum { WARM_UP = 200, PASSES = 4000, SLOTS = 32, SPINS_BEFORE_YIELDING = 10000 };
    static struct {
        _Alignas(2 * LINE) atomic_long turn;
    } * slots;
    static long turn;
    if (!turn++) slots = share_memory(SLOTS * sizeof *slots);
    if (!slots) return "";
    MPI_Barrier(WORLD);
    double start = 0;
    for (int pass = -WARM_UP; pass < PASSES; pass++, turn++) {
        if (pass == 0) start = now();
        atomic_long *slot = &slots[turn % SLOTS].turn;
        if (turn % 2 == run.rank) atomic_store_explicit(slot, turn, memory_order_release);
        for (int spins = 1; atomic_load_explicit(slot, memory_order_acquire) < turn; spins++)
            if (spins % SPINS_BEFORE_YIELDING == 0) sched_yield(); /* The two may share a core. */
    }
    return (now() - start) / PASSES > FAR_SECONDS ? "far" : "near";
}

/* ---- Batches ---- */

/* The slowest rank's time, since a root may be done long before the others. */
static double time_steps(const struct benchmark *benchmark, long count)
{
    bool takes_part = !benchmark->paired || run.peer < run.ranks;
    MPI_Barrier(WORLD);
    double start = now(), slowest;
    for (long i = 0; i < count; i++) {
        run.stamp++;
        if (takes_part) benchmark->step();
    }
    double took = now() - start;
    MPI_Allreduce(&took, &slowest, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    return slowest;
}

size_t time_benchmark(const struct benchmark *benchmark, double batch_seconds, struct batch batches[BATCHES])
{
    if (benchmark->measure) {
        batches[0] = (struct batch){benchmark->measure(), ""};
        return 1;
    }
    long count = 1;
    time_steps(benchmark, 1);
    while (time_steps(benchmark, count) < batch_seconds) count *= 2;
    double operations = (double)count * (double)(benchmark->operations ? benchmark->operations() : 1);
    const char *before = core_distance();
    for (int i = 0; i < BATCHES; i++) {
        double took = time_steps(benchmark, count);
        const char *after = core_distance();
        batches[i] = (struct batch){1e6 * took / operations, *before == *after ? after : "moved"};
        before = after;
    }
    return BATCHES;
}
