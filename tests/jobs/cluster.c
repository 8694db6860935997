/* Plays a part for the cases of tests/cluster: cluster PART [ARGUMENT...]. */
#include "check.h"

#include <linux/tcp.h>
#include <mpi.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

static int rank, size;
static char host[MPI_MAX_PROCESSOR_NAME];

static void await_file(const char *name)
{
    while (access(name, F_OK) != 0) usleep(10000);
}

static int attribute(int key)
{
    int *value, known;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &known);
    return known ? *value : -1;
}

/* Rank 0 takes every rank's messages from any source, each sender's in order. */
static void gather_from_any(void)
{
    enum { ROUNDS = 40, LONGEST = 300000 };
    char *buffer = allocate(LONGEST);
    int *next = allocate(size * sizeof *next);
    for (int round = 0; rank > 0 && round < ROUNDS; round++) {
        int bytes = round % 4 ? round : LONGEST;
        fill_pattern(buffer, bytes, rank + round);
        MPI_Send(buffer, bytes, MPI_BYTE, 0, round, MPI_COMM_WORLD);
    }
    for (int i = 0; rank == 0 && i < ROUNDS * (size - 1); i++) {
        MPI_Status status;
        int bytes;
        MPI_Recv(buffer, LONGEST, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        CHECK_EQUAL(status.MPI_TAG, next[status.MPI_SOURCE]++);
        CHECK(has_pattern(buffer, bytes, status.MPI_SOURCE + status.MPI_TAG));
    }
    free(buffer);
    free(next);
}

/* ---- Being quiet ---- */

static long long bytes_sent_to_pmix(void)
{
    const char *server = getenv("PMIX_SERVER_URI2");
    CHECK(server != NULL);
    long port = strtol(strrchr(server, ':') + 1, NULL, 10);
    for (int descriptor = 0;; descriptor++) {
        struct sockaddr_in peer = {0};
        struct tcp_info info;
        CHECK(descriptor < 1000);
        if (getpeername(descriptor, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) != 0) continue;
        if (peer.sin_family != AF_INET || ntohs(peer.sin_port) != port) continue;
        CHECK(!getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}));
        return (long long)info.tcpi_bytes_sent;
    }
}

/* Once all have started, every rank meets every other. Then all wait for rank 0, which waits for the file "wake". */
static void be_quiet(void)
{
    printf("started\n");
    await_file("go");
    long long before = bytes_sent_to_pmix();
    for (int step = 1, got; step < size; step++)
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + step) % size, 0, &got, 1, MPI_INT, (rank + size - step) % size, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
    char first[MPI_MAX_PROCESSOR_NAME];
    memcpy(first, host, sizeof host);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, neighbours);
    CHECK(strcmp(first, host) == 0);
    MPI_Comm_free(&neighbours);
    MPI_Allreduce(MPI_IN_PLACE, &(int){1}, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("idle\n");
    if (rank == 0) await_file("wake");
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(bytes_sent_to_pmix(), before);
}

/* ---- Spawning ---- */

static int spawn(char *program, char *part, int count, const char *where, MPI_Comm *children)
{
    MPI_Info info;
    MPI_Info_create(&info);
    if (*where) MPI_Info_set(info, "host", where);
    MPI_Info_set(info, "env", "GIFT=a b");
    int code = MPI_Comm_spawn(program, (char *[]){part, (char *)":", (char *)"--mca", NULL}, count, info, 0,
                              MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    return code;
}

static void sum_over_both(MPI_Comm link, bool is_child)
{
    MPI_Comm all;
    int count, sum = 1;
    MPI_Intercomm_merge(link, is_child, &all);
    MPI_Comm_size(all, &count);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, all);
    CHECK_EQUAL(sum, count);
    MPI_Comm_free(&all);
}

static void be_parent(char *program, char *part, int count, const char *where)
{
    MPI_Comm children;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int code = spawn(program, part, count, where, &children);
    if (code) {
        MPI_Error_string(code, text, &(int){0});
        if (rank == 0) printf("refused: %s\n", text);
        return;
    }
    MPI_Comm_set_errhandler(children, MPI_ERRORS_ARE_FATAL);
    sum_over_both(children, false);
    while (strcmp(part, "lingering-child") == 0) pause();
    MPI_Comm_disconnect(&children);
}

static void be_child(int count, char **words)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    CHECK(parent != MPI_COMM_NULL && count == 4 && !strcmp(words[2], ":") && !strcmp(words[3], "--mca"));
    const char *gift = getenv("GIFT");
    CHECK(gift && !strcmp(gift, "a b"));
    sum_over_both(parent, true);
    if (strcmp(words[1], "lingering-child") == 0) {
        printf("%d\n", getpid());
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, parent, MPI_STATUS_IGNORE);
    }
    printf("child %d on %s, spin %s\n", rank, host, getenv("WEFT_SPIN"));
    if (getenv("SLURM_STEP_ID")) fprintf(stderr, "in step %s\n", getenv("SLURM_STEP_ID"));
    MPI_Comm_disconnect(&parent);
}

/* With a manager attached, two ranks make a communicator of their own. */
static void pair_up_beside_manager(char *program, const char *where)
{
    MPI_Comm manager, pair;
    char other[MPI_MAX_PROCESSOR_NAME];
    spawn(program, (char *)"child", 1, where, &manager);
    if (rank < 2) {
        MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 7, &pair);
        MPI_Sendrecv(host, sizeof host, MPI_CHAR, 0, 0, other, sizeof other, MPI_CHAR, 0, 0, pair, MPI_STATUS_IGNORE);
        printf("%s met %s\n", host, other);
        MPI_Comm_free(&pair);
    }
    sum_over_both(manager, false);
    MPI_Comm_disconnect(&manager);
}

int main(int count, char **words)
{
    CHECK(count > 1);
    const char *part = words[1];
    setlinebuf(stdout);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_processor_name(host, &(int){0});
    if (strcmp(part, "where") == 0)
        printf("%d on %s, program %d, universe %d\n", rank, host, attribute(MPI_APPNUM), attribute(MPI_UNIVERSE_SIZE));
    if (strcmp(part, "threads") == 0) CHECK(!system("grep -hE '^(Name|Cpus_allowed_list)' /proc/$PPID/task/*/status"));
    if (strcmp(part, "any") == 0) gather_from_any();
    if (strcmp(part, "quiet") == 0) be_quiet();
    if (strcmp(part, "parent") == 0) be_parent(words[2], words[3], (int)strtol(words[4], NULL, 10), words[5]);
    if (strstr(part, "child")) be_child(count, words);
    if (strcmp(part, "manager") == 0) pair_up_beside_manager(words[0], words[2]);
    return MPI_Finalize();
}
