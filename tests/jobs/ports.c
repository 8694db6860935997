/* Ports, names and joining, among the ranks of one job. */
// ranks: 5
// threaded
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "conversation.h"

enum { LONG_MESSAGE = 300000 };

static int rank, size;

static void open_shared_port(int owner, char *port)
{
    if (rank == owner) CHECK(!MPI_Open_port(MPI_INFO_NULL, port));
    MPI_Bcast(port, MPI_MAX_PORT_NAME, MPI_CHAR, owner, MPI_COMM_WORLD);
}

static void close_shared_port(int owner, const char *port)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == owner) CHECK(!MPI_Close_port(port));
}

static int within(const char *seconds, bool accepting, const char *port, MPI_Comm comm, MPI_Comm *link)
{
    MPI_Info info = info_with("timeout", seconds);
    int code = (accepting ? MPI_Comm_accept : MPI_Comm_connect)(port, info, 0, comm, link);
    MPI_Info_free(&info);
    return code;
}

/* The even ranks serve the odd ones. Only the roots, each the last of its side, know the port. */
static void groups_meet(void)
{
    char port[MPI_MAX_PORT_NAME], from_a_file[MPI_MAX_PORT_NAME + 2];
    MPI_Comm side, link;
    int members, local;
    open_shared_port(size - 1, port);
    CHECK(strlen(port) < 256 && *port != '-');
    CHECK(!port[strspn(port, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.")]);
    sprintf(from_a_file, "%s\r\n", port);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &side);
    MPI_Comm_size(side, &members);
    MPI_Comm_rank(side, &local);
    for (int visit = 0; visit < 2; visit++) {
        const char *given = local == members - 1 ? from_a_file : NULL;
        CHECK(!(rank % 2 ? MPI_Comm_connect : MPI_Comm_accept)(given, MPI_INFO_NULL, members - 1, side, &link));
        converse(link, LONG_MESSAGE);
        CHECK(!MPI_Comm_disconnect(&link) && link == MPI_COMM_NULL);
    }
    MPI_Comm_free(&side);
    close_shared_port(size - 1, port);
}

struct caller {
    pthread_t thread;
    MPI_Comm self;
    bool accepting;
    const char *port;
};

static void *meet_once(void *argument)
{
    const struct caller *caller = argument;
    MPI_Comm link;
    CHECK(
        !(caller->accepting ? MPI_Comm_accept : MPI_Comm_connect)(caller->port, MPI_INFO_NULL, 0, caller->self, &link));
    converse(link, 10);
    CHECK(!MPI_Comm_disconnect(&link));
    return NULL;
}

/* Each rank has three accepts on its port and three connects to the next rank's under way at once. */
static void threads_meet(void)
{
    char mine[MPI_MAX_PORT_NAME] = "", next[MPI_MAX_PORT_NAME];
    struct caller callers[6];
    MPI_Open_port(MPI_INFO_NULL, mine);
    MPI_Sendrecv(mine, sizeof mine, MPI_CHAR, (rank + size - 1) % size, 0, next, sizeof next, MPI_CHAR,
                 (rank + 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (size_t i = 0; i < LENGTH(callers); i++) {
        callers[i] = (struct caller){.accepting = i % 2, .port = i % 2 ? mine : next};
        MPI_Comm_dup(MPI_COMM_SELF, &callers[i].self);
        CHECK(!pthread_create(&callers[i].thread, NULL, meet_once, &callers[i]));
    }
    for (size_t i = 0; i < LENGTH(callers); i++) {
        pthread_join(callers[i].thread, NULL);
        MPI_Comm_free(&callers[i].self);
    }
    MPI_Close_port(mine);
}

/* However the timeouts fall, as many accepts succeed as connects. A half-made connection would hang. */
static void timeouts_race(void)
{
    static const char *const timeouts[] = {"0", "0.00002", "0.0001", "0.0005"};
    char port[MPI_MAX_PORT_NAME];
    uint64_t state = rank;
    int balance = 0;
    open_shared_port(0, port);
    for (int attempt = 0; attempt < 60; attempt++) {
        MPI_Comm link;
        int code = within(timeouts[random_below(&state, LENGTH(timeouts))], rank == 0, port, MPI_COMM_SELF, &link);
        if (code) {
            CHECK_ERROR(code, MPI_ERR_PORT, "before the timeout");
            CHECK(link == MPI_COMM_NULL);
            continue;
        }
        balance += rank == 0 ? 1 : -1;
        converse(link, 1);
        MPI_Comm_disconnect(&link);
    }
    MPI_Allreduce(MPI_IN_PLACE, &balance, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(balance, 0);
    close_shared_port(0, port);
}

static int connect_all(const char *port)
{
    return MPI_Comm_connect(port, MPI_INFO_NULL, 1, MPI_COMM_WORLD, &(MPI_Comm){0});
}

static void all_ranks_hear_of_failures(void)
{
    char port[MPI_MAX_PORT_NAME], bad[MPI_MAX_PORT_NAME + 1];
    MPI_Comm link;
    open_shared_port(0, port);
    CHECK_ERROR(connect_all(NULL), MPI_ERR_PORT, "NULL");
    CHECK_ERROR(connect_all(""), MPI_ERR_PORT, "not a port");
    CHECK_ERROR(connect_all("tag#0$port#1$"), MPI_ERR_PORT, "'tag#0$port#1$' is not a port");
    sprintf(bad, "weft977%s", strchr(port, '.'));
    CHECK_ERROR(connect_all(bad), MPI_ERR_PORT, "version 977 of Weft's wire protocol, and this process version");
    sprintf(bad, "%.100s", port);
    CHECK_ERROR(connect_all(bad), MPI_ERR_PORT, "cut short");
    sprintf(bad, "%s", port);
    bad[50] = bad[50] == 'A' ? 'B' : 'A';
    CHECK_ERROR(connect_all(bad), MPI_ERR_PORT, "checksum");

    CHECK_ERROR(within("0.01", true, port, MPI_COMM_WORLD, &link), MPI_ERR_PORT, "no client");
    CHECK_ERROR(within("0.01", false, port, MPI_COMM_WORLD, &link), MPI_ERR_PORT, "did not accept");
    CHECK_ERROR(within("soon", false, port, MPI_COMM_WORLD, &link), MPI_ERR_ARG, "'soon'");
    CHECK_ERROR(MPI_Comm_accept(port, MPI_INFO_NULL, 2, MPI_COMM_WORLD, &link), MPI_ERR_PORT, "belongs to process");
    CHECK_ERROR(MPI_Comm_accept(port, MPI_INFO_NULL, size, MPI_COMM_WORLD, &link), MPI_ERR_ROOT, "root");
    CHECK_ERROR(MPI_Comm_disconnect(&(MPI_Comm){MPI_COMM_WORLD}), MPI_ERR_COMM, "MPI_COMM_WORLD");

    /* Some of these clients are queued by the time the port closes, and some come after. */
    if (rank == 0) CHECK(!MPI_Close_port(port));
    CHECK_ERROR(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link), MPI_ERR_PORT, "closed");
    CHECK_ERROR(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &link), MPI_ERR_PORT, "closed");
    CHECK_ERROR(MPI_Close_port(port), MPI_ERR_PORT, rank ? "belongs to process" : "closed");
}

static void disconnect_delivers(void)
{
    char *out = allocate(LONG_MESSAGE), *in = allocate(LONG_MESSAGE);
    MPI_Request requests[3];
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    fill_pattern(out, LONG_MESSAGE, rank);
    MPI_Irecv(in, LONG_MESSAGE, MPI_BYTE, (rank + 1) % size, 0, comm, &requests[0]);
    MPI_Isend(out, LONG_MESSAGE, MPI_BYTE, (rank + size - 1) % size, 0, comm, &requests[1]);
    MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 1, comm, &requests[2]); /* Never matched. */
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    CHECK(!MPI_Comm_disconnect(&comm));
    free(out);
    CHECK(has_pattern(in, LONG_MESSAGE, (rank + 1) % size));
    free(in);
    MPI_Cancel(&requests[2]);
    CHECK(!MPI_Wait(&requests[2], MPI_STATUS_IGNORE));
}

static void join_leaves_socket_clean(void)
{
    MPI_Comm link;
    int ends[2];
    if (rank < 2) join_over_socket("socket", rank == 0);
    CHECK_ERROR(MPI_Comm_join(-1, &link), MPI_ERR_ARG, "descriptor -1");

    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    CHECK_EQUAL(write(ends[1], (char[200]){"GET / HTTP/1.0"}, 200), 200);
    CHECK_ERROR(MPI_Comm_join(ends[0], &link), MPI_ERR_PORT, "the other end cannot join");
    close(ends[1]);
    CHECK_ERROR(MPI_Comm_join(ends[0], &link), MPI_ERR_PORT, "closed the socket");
    close(ends[0]);
}

static void names_are_any_text(void)
{
    static char longest[60000];
    const char *const names[] = {
        "plain", "", "../x", "/", ".", "two\nlines", "sp ace \xc3\xa5", memset(longest, 'n', sizeof longest - 1)};
    char mine[16], found[MPI_MAX_PORT_NAME];
    MPI_Info patient = info_with("timeout", "100");
    sprintf(mine, "port %d", rank);
    for (size_t i = 0; i < LENGTH(names); i++) {
        /* Ranks 0 to 3 race to publish it, and the last waits for the winner. */
        int code = rank < size - 1 ? MPI_Publish_name(names[i], MPI_INFO_NULL, mine) : MPI_ERR_SERVICE, winners = !code;
        if (code && rank < size - 1) CHECK_ERROR(code, MPI_ERR_SERVICE, "published already, by process");
        CHECK(!MPI_Lookup_name(names[i], patient, found));
        CHECK_EQUAL(strcmp(found, mine) == 0, !code);
        MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK_EQUAL(winners, 1);
        CHECK_ERROR(MPI_Unpublish_name(names[i], MPI_INFO_NULL, "other"), MPI_ERR_SERVICE,
                    code ? "has not published" : "another port");
        if (!code) CHECK(!MPI_Unpublish_name(names[i], MPI_INFO_NULL, mine));
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK_ERROR(MPI_Lookup_name(names[i], MPI_INFO_NULL, found), MPI_ERR_NAME, "no live process");
    }
    MPI_Info_set(patient, "timeout", "0.01");
    CHECK_ERROR(MPI_Lookup_name("absent", patient, found), MPI_ERR_NAME, "'absent'");
    MPI_Info_free(&patient);
}

int main(int argc, char **argv)
{
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return_errors();
    groups_meet();
    threads_meet();
    timeouts_race();
    all_ranks_hear_of_failures();
    disconnect_delivers();
    join_leaves_socket_clean();
    names_are_any_text();
    return MPI_Finalize();
}
