/* Bad arguments, truncation, floods, signals, and transfers that go on while a program is away. */
// ranks: 2
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { KIB = 1024, LONG = 3000 * KIB };

static int rank, peer;
static char *buffer;

static void expect(int code, int class, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int actual, length;
    MPI_Error_class(code, &actual);
    MPI_Error_string(code, text, &length);
    CHECK_EQUAL(actual, class);
    CHECK(strstr(text, words) != NULL);
}

static void bad_arguments(void)
{
    MPI_Request request, stale, wild = (MPI_Request)buffer;
    MPI_Message message = MPI_MESSAGE_NULL;
    expect(MPI_Send(buffer, 1, MPI_INT, 2, 0, WORLD), MPI_ERR_RANK, "dest is 2");
    expect(MPI_Send(buffer, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK, "MPI_Send");
    expect(MPI_Ssend(buffer, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG, "tag");
    expect(MPI_Irecv(buffer, -1, MPI_INT, 0, 0, WORLD, &request), MPI_ERR_COUNT, "count is -1");
    expect(MPI_Recv(NULL, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_BUFFER, "buf");
    expect(MPI_Isend(buffer, 1, MPI_DATATYPE_NULL, 0, 0, WORLD, &request), MPI_ERR_TYPE, "datatype");
    expect(MPI_Isend(buffer, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG, "request");
    expect(MPI_Probe(0, 0, MPI_COMM_NULL, MPI_STATUS_IGNORE), MPI_ERR_COMM, "comm");
    expect(MPI_Bsend(buffer, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "attached");
    expect(MPI_Mrecv(buffer, 1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "message");
    expect(MPI_Waitall(1, &wild, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST, "array_of_requests");
    MPI_Irecv(buffer, 1, MPI_INT, 0, 0, WORLD, &request);
    stale = request;
    expect(MPI_Start(&request), MPI_ERR_REQUEST, "not persistent");
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "MPI_Wait");
}

static void truncate_one(int size, bool receive_first)
{
    int room = size / 3;
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    fill_pattern(buffer, size, rank);
    if (rank == 1 && !receive_first) MPI_Probe(0, 1, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Irecv(buffer, room, MPI_BYTE, 0, 1, WORLD, &requests[1]);
    if (receive_first) MPI_Barrier(WORLD);
    if (rank == 0) {
        CHECK_EQUAL(MPI_Send(buffer, size, MPI_BYTE, 1, 1, WORLD), MPI_SUCCESS);
        return;
    }
    CHECK_EQUAL(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
    expect(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE, "the buffer holds");
    CHECK(has_pattern(buffer, room, 0));
    for (int i = room; i < size; i++) CHECK((unsigned char)buffer[i] == pattern_byte(1, i));
}

static void truncation(void)
{
    for (int size = 2; size <= LONG; size *= 11) {
        truncate_one(size, true);
        truncate_one(size, false);
    }
}

/* Far more than WEFT_UNMATCHED_LIMIT, and the last is wanted first. The sends past the limit must still be waiting. */
static void flood(void)
{
    enum { COUNT = 2000, SIZE = 1500 };
    static MPI_Request requests[COUNT];
    int done;
    for (int i = 0; i < COUNT && rank == 0; i++) {
        fill_pattern(buffer + (size_t)i * SIZE, SIZE, i);
        MPI_Isend(buffer + (size_t)i * SIZE, SIZE, MPI_BYTE, 1, i, WORLD, &requests[i]);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Testall(COUNT, requests, &done, MPI_STATUSES_IGNORE);
        CHECK(!done);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    for (int i = COUNT - 1; i >= 0 && rank == 1; i--) {
        MPI_Recv(buffer, SIZE, MPI_BYTE, MPI_ANY_SOURCE, i, WORLD, MPI_STATUS_IGNORE);
        CHECK(has_pattern(buffer, SIZE, i));
    }
}

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0) usleep(1000);
    unlink(name);
}

/* The rank that is away calls nothing until the other has finished, which it learns from a file. */
static void while_away(int away, int count, int size)
{
    MPI_Request requests[40];
    fill_pattern(buffer, size, rank);
    MPI_Barrier(WORLD);
    for (int i = 0; i < count; i++) {
        if (rank == 0)
            MPI_Isend(buffer, size, MPI_BYTE, 1, 2, WORLD, &requests[i]);
        else
            MPI_Irecv(buffer + (size_t)i * size, size, MPI_BYTE, 0, 2, WORLD, &requests[i]);
    }
    if (rank == away) await_file("finished");
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    if (rank != away) CHECK(fclose(fopen("finished", "w")) == 0);
    CHECK(has_pattern(buffer + (size_t)(rank ? count - 1 : 0) * size, size, 0));
}

static void background_progress(void)
{
    for (int away = 0; away < 2; away++) {
        while_away(away, 1, LONG);
        while_away(away, 40, 8);
        while_away(away, 40, 60 * KIB);
    }
}

static pid_t stop_for_a_while(pid_t pid)
{
    kill(pid, SIGSTOP);
    usleep(30000);
    pid_t waker = fork();
    if (waker) return waker;
    usleep(100000);
    _exit(kill(pid, SIGCONT));
}

/* The sender's progress thread falls asleep first. Then the link fills up, while the receiver cannot empty it. */
static void full_link_beside_a_sleeper(void)
{
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 1, WORLD);
    MPI_Barrier(WORLD);
    pid_t waker = rank == 0 ? stop_for_a_while(pid) : 0;
    for (int i = 0; i < 300; i++) {
        if (rank == 0) MPI_Send(&i, 1, MPI_INT, 1, 4, WORLD), MPI_Send(buffer, 500, MPI_BYTE, 1, 5, WORLD);
        if (rank == 1)
            MPI_Recv(&pid, 1, MPI_INT, 0, 4, WORLD, MPI_STATUS_IGNORE),
                MPI_Recv(buffer, 500, MPI_BYTE, 0, 5, WORLD, MPI_STATUS_IGNORE);
        CHECK(rank == 0 || pid == i);
    }
    if (rank == 0) CHECK(waitpid(waker, NULL, 0) == waker);
}

static void ignore(int number)
{
    (void)number;
}

static void interrupted_waits(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 30 && rank == round % 2; i++) usleep(1000);
        fill_pattern(buffer, LONG, rank);
        CHECK_EQUAL(MPI_Sendrecv_replace(buffer, LONG, MPI_BYTE, peer, 3, peer, 3, WORLD, MPI_STATUS_IGNORE),
                    MPI_SUCCESS);
        CHECK(has_pattern(buffer, LONG, peer));
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

int main(int argc, char **argv)
{
    static void (*const cases[])(void) = {
        bad_arguments, truncation, flood, background_progress, full_link_beside_a_sleeper, interrupted_waits};
    setenv("WEFT_UNMATCHED_LIMIT", "1M", 1);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    peer = !rank;
    buffer = allocate(LONG);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        cases[i]();
        MPI_Barrier(WORLD);
    }
    free(buffer);
    return MPI_Finalize();
}
