/* The solver gives the same bits while a thread of one rank after another pauses the job at random moments, $PAUSES
 * times in all. */
// ranks: 3
// threaded
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>
#include <weft.h>

#include "solver.h"

static weft_group *world;
static int pauses;
static atomic_bool finished;

static void check_status(weft_status status)
{
    if (status) fprintf(stderr, "%s\n", weft_last_error());
    CHECK_EQUAL(status, WEFT_OK);
}

static void *pause_often(void *seed)
{
    for (int i = 0; i < pauses; i++) {
        if (i % weft_size(world) == weft_rank(world)) {
            usleep((useconds_t)random_below(seed, 8000));
            check_status(weft_pause(WEFT_FOREVER));
            usleep((useconds_t)random_below(seed, 1000));
            check_status(weft_resume(WEFT_FOREVER));
        }
        check_status(weft_barrier(world, NULL));
    }
    finished = true;
    return NULL;
}

int main(void)
{
    const char *count = getenv("PAUSES");
    uint64_t seed = (uint64_t)time(NULL) + (uint64_t)getpid();
    pthread_t pauser;
    pauses = count ? (int)strtol(count, NULL, 10) : 20;
    MPI_Init(NULL, NULL);
    check_status(weft_init(&world));
    struct solver solver = solver_new(240); /* A slab is longer than one piece of bulk. */
    uint64_t expected = solve(&solver);

    CHECK(pthread_create(&pauser, NULL, pause_often, &seed) == 0);
    for (bool done = false; !done;) {
        CHECK(solve(&solver) == expected);
        done = finished;
        MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_C_BOOL, MPI_LAND, MPI_COMM_WORLD);
    }
    pthread_join(pauser, NULL);
    solver_free(&solver);
    check_status(weft_finalize());
    MPI_Finalize();
}
