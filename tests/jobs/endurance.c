/* A server for many clients and a parent of many children, whose use of resources must stay flat:
 *
 *     endurance server HEALTHY_CLIENTS | client NUMBER | parent CHILDREN | child */
#include <dirent.h>
#include <malloc.h>
#include <signal.h>
#include <time.h>

#include "conversation.h"

enum { DESCRIPTORS, MAPPINGS, HEAP_KIB, RESIDENT_KIB, KINDS };

static const char *const kind_names[KINDS] = {"descriptors", "mappings", "KiB of heap", "KiB resident"};
static long slack[KINDS] = {6, 8, 96, 2048};

/* The least of each in the second fifth of the run, and in the last: those who have just left may still hold some. */
static long early[KINDS], late[KINDS];

static long count_entries(const char *path)
{
    long count = 0;
    DIR *folder = opendir(path);
    CHECK(folder != NULL);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static long resident_kib(void)
{
    char line[128], *second;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file) && (second = strchr(line, ' ')));
    fclose(file);
    return strtol(second, NULL, 10) * (getpagesize() / 1024);
}

static void measure(int done, int all)
{
    int fifth = 5 * done / all;
    if (fifth != 1 && fifth != 4) return;
    long now[KINDS] = {count_entries("/proc/self/fd"), count_entries("/proc/self/map_files"),
                       (long)mallinfo2().uordblks / 1024, resident_kib()};
#ifdef __SANITIZE_ADDRESS__ /* It holds freed memory back, and looks for leaks itself. */
    now[HEAP_KIB] = now[RESIDENT_KIB] = 0;
#endif
    long *least = fifth == 1 ? early : late;
    for (int kind = 0; kind < KINDS; kind++)
        if (!least[kind] || now[kind] < least[kind]) least[kind] = now[kind];
}

/* libfabric's tcp provider keeps about 350 bytes for each connection that it has accepted. */
static void judge(int all)
{
    const char *provider = getenv("WEFT_PROVIDER");
    if (provider && strcmp(provider, "tcp") == 0) slack[HEAP_KIB] += all / 3;
    for (int kind = 0; kind < KINDS; kind++)
        fprintf(stderr, "%s: %ld, then %ld\n", kind_names[kind], early[kind], late[kind]);
    for (int kind = 0; kind < KINDS; kind++) CHECK(late[kind] <= early[kind] + slack[kind]);
}

static void server(int healthy)
{
    char port[MPI_MAX_PORT_NAME];
    return_errors();
    CHECK(!MPI_Open_port(MPI_INFO_NULL, port) && !MPI_Publish_name("server", MPI_INFO_NULL, port));
    for (int served = 0; served < healthy;) {
        MPI_Comm link;
        int doomed = true;
        CHECK(!MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link));
        int code = MPI_Recv(&doomed, 1, MPI_INT, MPI_ANY_SOURCE, 0, link, MPI_STATUS_IGNORE);
        if (!code) code = try_to_converse(link, 100000);
        CHECK(!code || doomed);
        if (code) CHECK_ERROR(code, MPI_ERR_PROC_ABORTED, "");
        CHECK(!MPI_Comm_disconnect(&link));
        if (!doomed) measure(served++, healthy);
    }
    judge(healthy);
}

/* Between 10 microseconds and 10 ms from now, and as likely early as late on a logarithmic scale. */
static void doom(uint64_t seed)
{
    timer_t timer;
    long delay = (long)(10000 + random_below(&seed, 10000)) << random_below(&seed, 10);
    CHECK(!timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                        &timer));
    CHECK(!timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay}, NULL));
}

static void client(int number)
{
    char port[MPI_MAX_PORT_NAME];
    int doomed = number % 10 == 3;
    MPI_Comm link;
    MPI_Info patient = info_with("timeout", "100");
    MPI_Lookup_name("server", patient, port);
    MPI_Info_free(&patient);
    if (doomed) doom(number);
    MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link);
    MPI_Send(&doomed, 1, MPI_INT, 0, 0, link);
    converse(link, 100000);
    MPI_Comm_disconnect(&link);
    if (doomed) pause();
}

static void parent(char *program, int children)
{
    for (int i = 0; i < children; i++) {
        MPI_Comm link;
        MPI_Comm_spawn(program, WORDS("child"), 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link, MPI_ERRCODES_IGNORE);
        converse(link, 100000);
        MPI_Comm_disconnect(&link);
        measure(i, children);
    }
    judge(children);
}

static void child(void)
{
    MPI_Comm link;
    MPI_Comm_get_parent(&link);
    converse(link, 100000);
    MPI_Comm_disconnect(&link);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    int number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "server") == 0) server(number);
    if (strcmp(argv[1], "client") == 0) client(number);
    if (strcmp(argv[1], "parent") == 0) parent(argv[0], number);
    if (strcmp(argv[1], "child") == 0) child();
    return MPI_Finalize();
}
