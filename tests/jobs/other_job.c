/* The parts that jobs play for each other in the scripts: other_job PART [WORD...]. Servers publish the name "server".
 */
#include <pthread.h>
#include <signal.h>

#include "conversation.h"

enum { LONG_MESSAGE = 1 << 20 };

static int rank;
static char **words, *program, port[MPI_MAX_PORT_NAME];

static void say(const char *text)
{
    if (rank == 0) puts(text);
    fflush(stdout);
}

static void await_file(const char *name)
{
    while (access(name, F_OK)) usleep(2000);
}

static void open_port(void)
{
    if (rank == 0) CHECK(!MPI_Open_port(MPI_INFO_NULL, port) && !MPI_Publish_name("server", MPI_INFO_NULL, port));
}

static void find_port(void)
{
    MPI_Info patient = info_with("timeout", "100");
    if (rank == 0) CHECK(!MPI_Lookup_name("server", patient, port));
    MPI_Info_free(&patient);
}

static MPI_Comm meet(bool accepting, MPI_Comm comm)
{
    MPI_Comm link;
    CHECK(!(accepting ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, comm, &link));
    return link;
}

static void converse_and_part(MPI_Comm link)
{
    converse(link, 100000);
    CHECK(!MPI_Comm_disconnect(&link));
}

/* ---- Plain servers and clients ---- */

/* With a word, it accepts only once that file exists. */
static void server(void)
{
    open_port();
    if (*words) await_file(*words);
    converse_and_part(meet(true, MPI_COMM_WORLD));
}

static void client(void)
{
    find_port();
    converse_and_part(meet(false, MPI_COMM_WORLD));
}

/* Every rank's connect to the port in the first word fails, for the cause in the second. */
static void refused(void)
{
    MPI_Comm link;
    return_errors();
    CHECK_ERROR(MPI_Comm_connect(words[0], MPI_INFO_NULL, 0, MPI_COMM_WORLD, &link), MPI_ERR_PORT, words[1]);
}

static void publisher(void)
{
    CHECK(!MPI_Publish_name(words[0], MPI_INFO_NULL, "its port"));
    say("published");
    await_file("enough");
}

/* ---- Deaths ---- */

/* For a connect that is still queued when its process dies. */
static void *call(void *self)
{
    meet(false, *(MPI_Comm *)self);
    return NULL;
}

static void dies_queued(void)
{
    MPI_Comm self, link;
    return_errors();
    find_port();
    MPI_Comm_dup(MPI_COMM_SELF, &self);
    CHECK(!pthread_create(&(pthread_t){0}, NULL, call, &self));
    CHECK_ERROR(MPI_Comm_connect(port, info_with("timeout", "0.05"), 0, MPI_COMM_SELF, &link), MPI_ERR_PORT, "timeout");
    raise(SIGKILL);
}

/* Rank 1 dies when the server says so, having sent it nothing. */
static void dies_connected(void)
{
    find_port();
    MPI_Comm link = meet(false, MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 9, link, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 8, link);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) raise(SIGKILL);
    pause();
}

static void leaves_connected(void)
{
    find_port();
    MPI_Intercomm_merge(meet(false, MPI_COMM_WORLD), true, &(MPI_Comm){0});
}

/* A client that finalises has not died, so a receive from any source goes on waiting for the others. */
static void see_client_leave(void)
{
    MPI_Comm link = meet(true, MPI_COMM_WORLD), all;
    MPI_Request request;
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(!MPI_Intercomm_merge(link, false, &all));
    MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, all, &request);
    CHECK_ERROR(MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, link, MPI_STATUS_IGNORE), MPI_ERR_PROC_ABORTED,
                "rank 0 of another job");
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(!MPI_Send(NULL, 0, MPI_BYTE, (rank + 1) % size, 0, all));
    CHECK(!MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(!MPI_Comm_disconnect(&all) && !MPI_Comm_disconnect(&link));
}

/* Operations that were pending fail, later ones do too, and the next clients are served. */
static void survivor(void)
{
    MPI_Request requests[4];
    char *data = allocate(2 * (size_t)LONG_MESSAGE);
    return_errors();
    open_port();
    MPI_Comm link = meet(true, MPI_COMM_WORLD);
    MPI_Irecv(data, LONG_MESSAGE, MPI_BYTE, 1, 0, link, &requests[0]);
    MPI_Irecv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 1, link, &requests[1]);
    MPI_Issend(data + LONG_MESSAGE, LONG_MESSAGE, MPI_BYTE, 1, 0, link, &requests[2]);
    MPI_Ibarrier(link, &requests[3]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) MPI_Send(NULL, 0, MPI_BYTE, 0, 9, link);
    for (size_t i = 0; i < LENGTH(requests); i++)
        CHECK_ERROR(MPI_Wait(&requests[i], MPI_STATUS_IGNORE), MPI_ERR_PROC_ABORTED, "");
    CHECK_ERROR(MPI_Send(data, 1, MPI_BYTE, 1, 0, link), MPI_ERR_PROC_ABORTED, "rank 1 of another job");
    CHECK_ERROR(MPI_Probe(1, 0, link, MPI_STATUS_IGNORE), MPI_ERR_PROC_ABORTED, "rank 1 of another job");
    if (rank == 0) CHECK(!MPI_Recv(NULL, 0, MPI_BYTE, 0, 8, link, MPI_STATUS_IGNORE)); /* It was sent in time. */
    CHECK_ERROR(try_to_converse(link, 1), MPI_ERR_PROC_ABORTED, "");
    CHECK_ERROR(MPI_Intercomm_merge(link, 0, &(MPI_Comm){0}), MPI_ERR_PROC_ABORTED, "");
    CHECK(!MPI_Comm_disconnect(&link));
    free(data);
    converse_and_part(meet(true, MPI_COMM_WORLD));
    if (*words) see_client_leave();
}

static void unprepared(void)
{
    open_port();
    MPI_Comm link = meet(true, MPI_COMM_WORLD);
    MPI_Send(NULL, 0, MPI_BYTE, 0, 9, link);
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, link, MPI_STATUS_IGNORE);
}

/* ---- Strangers ---- */

/* Only the two ranks 0 connect, so the others first hear of each other in MPI_Intercomm_create. */
static void strangers(void)
{
    MPI_Comm leaders = MPI_COMM_NULL, link;
    bool serving = strcmp(words[0], "serving") == 0;
    (serving ? open_port : find_port)();
    if (rank == 0) leaders = meet(serving, MPI_COMM_SELF);
    CHECK(!MPI_Intercomm_create(MPI_COMM_WORLD, 0, leaders, 0, 3, &link));
    if (rank == 0) MPI_Comm_disconnect(&leaders);
    converse_and_part(link);
}

static void joiner(void)
{
    join_over_socket("socket", strcmp(words[0], "serving") == 0);
}

/* ---- Spawning ---- */

static void child(void)
{
    MPI_Comm parent;
    int *universe;
    const char *expected = getenv("UNIVERSE");
    char name[MPI_MAX_OBJECT_NAME], folder[4096];
    int depth = (int)strtol(words[0], NULL, 10);
    MPI_Comm_get_parent(&parent);
    MPI_Comm_get_name(parent, name, &(int){0});
    CHECK(strcmp(name, "MPI_COMM_PARENT") == 0 && getcwd(folder, sizeof folder));
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &(int){0});
    printf("%d %s %s, %s\n", depth, strrchr(folder, '/'), getenv("FIRST"), getenv("SECOND"));
    if (expected) CHECK_EQUAL(*universe, strtol(expected, NULL, 10));
    if (depth > 1) {
        MPI_Comm below;
        sprintf(name, "%d", depth - 1);
        MPI_Comm_spawn(program, WORDS("child", name), 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &below, MPI_ERRCODES_IGNORE);
        converse_and_part(below);
    }
    converse_and_part(parent);
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
}

static void dying_child(void)
{
    raise(SIGKILL);
}

static int spawn_two(const char *command, const char *word, MPI_Info info, MPI_Comm *children)
{
    int codes[3] = {-1, -1, -1};
    int code = MPI_Comm_spawn(command, WORDS(word, "2"), 2, info, 0, MPI_COMM_WORLD, children, codes);
    CHECK(codes[0] == (code ? MPI_ERR_SPAWN : MPI_SUCCESS) && codes[1] == codes[0] && codes[2] == -1);
    return code;
}

/* The word is the folder that holds this program. */
static void parent(void)
{
    MPI_Comm children;
    MPI_Info info = info_with("path", words[0]);
    MPI_Info_set(info, "wdir", "nursery");
    MPI_Info_set(info, "host", "localhost");
    MPI_Info_set(info, "env", "FIRST=a b\nSECOND==");
    return_errors();
    CHECK(!spawn_two("other_job", "child", info, &children));
    converse_and_part(children);

    CHECK_ERROR(spawn_two("absent", NULL, info, &children), MPI_ERR_SPAWN, "cannot start absent: No such file");
    MPI_Info_set(info, "wdir", "nowhere");
    CHECK_ERROR(spawn_two("other_job", NULL, info, &children), MPI_ERR_SPAWN, "nowhere");
    CHECK_ERROR(spawn_two("true", NULL, MPI_INFO_NULL, &children), MPI_ERR_SPAWN, "(true) has exited without");
    CHECK_ERROR(MPI_Comm_spawn("true", MPI_ARGV_NULL, -1, info, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE),
                MPI_ERR_ARG, "maxprocs");
    MPI_Info_free(&info);

    CHECK(!spawn_two(program, "dying_child", MPI_INFO_NULL, &children));
    CHECK_ERROR(MPI_Barrier(children), MPI_ERR_PROC_ABORTED, "");
    CHECK(!MPI_Comm_disconnect(&children));
    say("outlived");
}

int main(int argc, char **argv)
{
#define PART(name)                                                                                                     \
    {                                                                                                                  \
#name, name                                                                                                    \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } parts[] = {PART(server),      PART(client),         PART(refused),          PART(publisher),
                 PART(dies_queued), PART(dies_connected), PART(leaves_connected), PART(survivor),
                 PART(unprepared),  PART(strangers),      PART(joiner),           PART(child),
                 PART(dying_child), PART(parent)};
    CHECK(argc > 1);
    size_t part = 0;
    while (strcmp(parts[part].name, argv[1]) != 0) CHECK(++part < LENGTH(parts));
    program = argv[0];
    words = argv + 2;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    parts[part].play();
    return MPI_Finalize();
}
