/* Jobs that meet by connect/accept, through a port name in the file `port`.
 *
 *   pair server COUNT    accepts that many clients, and talks to all of them at once
 *   pair client
 *   pair outlives COUNT  trades long messages with each of that many clients in turn until it is lost, and prints why
 *   pair doomed          a client of that server, which prints its process id once the messages flow
 */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "../jobs/check.h"

enum { LONG = 1024 * 1024, MOST_CLIENTS = 4 };

static char port[MPI_MAX_PORT_NAME], out[LONG], in[LONG];
static int rank;

static void open_port(void)
{
    if (rank) return;
    MPI_Open_port(MPI_INFO_NULL, port);
    FILE *file = fopen("port.new", "w");
    CHECK(file && fputs(port, file) >= 0 && fclose(file) == 0 && rename("port.new", "port") == 0);
}

static MPI_Comm accept_client(void)
{
    MPI_Comm client;
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &client);
    return client;
}

static MPI_Comm connect_to_server(void)
{
    MPI_Comm server;
    FILE *file;
    for (int tenths = 0; !(file = fopen("port", "r")); tenths++) {
        CHECK(tenths < 3000);
        usleep(100000);
    }
    CHECK(fgets(port, sizeof port, file) && fclose(file) == 0);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &server);
    return server;
}

/* Every rank sends each size to every rank of each other job. */
static void talk(MPI_Comm *others, int count)
{
    static const int sizes[] = {8, 40000, LONG};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        MPI_Request sends[MOST_CLIENTS * 8];
        int sent = 0, remote[MOST_CLIENTS];
        fill_pattern(out, (size_t)sizes[i], i);
        for (int job = 0; job < count; job++) {
            MPI_Comm_remote_size(others[job], &remote[job]);
            CHECK(remote[job] <= 8);
            for (int to = 0; to < remote[job]; to++)
                MPI_Isend(out, sizes[i], MPI_BYTE, to, (int)i, others[job], &sends[sent++]);
        }
        for (int job = 0; job < count; job++) {
            for (int left = remote[job]; left; left--) {
                memset(in, 0, sizeof in);
                MPI_Recv(in, LONG, MPI_BYTE, MPI_ANY_SOURCE, (int)i, others[job], MPI_STATUS_IGNORE);
                CHECK(has_pattern(in, (size_t)sizes[i], i));
            }
        }
        MPI_Waitall(sent, sends, MPI_STATUSES_IGNORE);
    }
    for (int job = 0; job < count; job++) MPI_Comm_disconnect(&others[job]);
}

static int trade(MPI_Comm other)
{
    return MPI_Sendrecv(out, LONG, MPI_BYTE, 0, 0, in, LONG, MPI_BYTE, 0, 0, other, MPI_STATUS_IGNORE);
}

static void trade_until_lost(MPI_Comm other)
{
    char text[MPI_MAX_ERROR_STRING];
    int error;
    MPI_Comm_set_errhandler(other, MPI_ERRORS_RETURN);
    while (!(error = trade(other))) continue;
    MPI_Error_string(error, text, &(int){0});
    puts(text);
    MPI_Comm_free(&other);
}

int main(int count, char **words)
{
    MPI_Comm others[MOST_CLIENTS] = {0};
    CHECK(count > 1);
    int clients = count > 2 ? (int)strtol(words[2], NULL, 10) : 0;
    setlinebuf(stdout);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (clients)
        open_port();
    else
        others[0] = connect_to_server();

    if (strcmp(words[1], "server") == 0) {
        CHECK(clients <= MOST_CLIENTS);
        for (int i = 0; i < clients; i++) others[i] = accept_client();
        talk(others, clients);
    } else if (strcmp(words[1], "client") == 0) {
        talk(others, 1);
    } else if (strcmp(words[1], "outlives") == 0) {
        while (clients--) trade_until_lost(accept_client());
    } else {
        trade(others[0]);
        printf("%d\n", getpid());
        trade_until_lost(others[0]);
    }
    return MPI_Finalize();
}
