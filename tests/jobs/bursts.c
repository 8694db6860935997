/* Sends that are held for company arrive though their sender makes no further call. Files tell it that they have. */
// ranks: 2
// threaded
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

#include "check.h"

enum { USUAL = 6, REHEARSALS = 300, THREADS = 3, REPLY = 100 };

static int rank;

static void pass_burst(int first_tag, int length)
{
    for (int i = 0, got; i < length; i++) {
        if (rank == 0) {
            MPI_Send(&i, 1, MPI_INT, 1, first_tag + i, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&got, 1, MPI_INT, 0, first_tag + i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK_EQUAL(got, i);
        }
    }
}

static void meet_outside(const char *file)
{
    if (rank == 1) CHECK(fclose(fopen(file, "w")) == 0);
    while (rank == 0 && unlink(file) != 0) usleep(200);
}

static void reply(int tag)
{
    MPI_Sendrecv(NULL, 0, MPI_INT, !rank, tag, NULL, 0, MPI_INT, !rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void break_the_habit(int length)
{
    for (int i = 0; i < REHEARSALS; i++) {
        pass_burst(0, USUAL);
        reply(REPLY);
    }
    pass_burst(0, length);
    meet_outside("arrived");
}

static void *talk_then_leave(void *index)
{
    int tag = *(int *)index;
    char file[16];
    snprintf(file, sizeof file, "thread%d", tag);
    for (int i = 0; i < REHEARSALS * tag; i++) reply(REPLY + tag);
    pass_burst(tag, 1);
    meet_outside(file);
    return NULL;
}

int main(void)
{
    int provided, indices[THREADS];
    pthread_t threads[THREADS];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int length = 1; length <= USUAL + 3; length++) break_the_habit(length);
    for (int i = 0; i < THREADS; i++) {
        indices[i] = i + 1;
        CHECK(pthread_create(&threads[i], NULL, talk_then_leave, &indices[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
