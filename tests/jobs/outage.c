/* Pairs of ranks, 0 and 1 and so on, that act while a script tampers with the network: outage SCENE...
 *
 * There is a pair for each scene. Each rank writes its pid to ready.RANK, and goes on when the file `go` appears. It
 * then writes to done.RANK its scene, the seconds and CPU seconds that this took, and "ok" or the error. It
 * finalises once there is no file `stay`. */
#include <mpi.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

enum { LONG_BYTES = 4 << 20 };

static int rank, other;
static bool leads;
static char *buffer;
static MPI_Comm pair;

static bool exists(const char *name)
{
    return access(name, F_OK) == 0;
}

static void await_file(const char *name)
{
    while (!exists(name)) usleep(50000);
}

__attribute__((format(printf, 2, 3))) static void write_file(const char *stem, const char *format, ...)
{
    char name[32], draft[32];
    va_list values;
    snprintf(name, sizeof name, "%s.%d", stem, rank);
    snprintf(draft, sizeof draft, "draft.%d", rank);
    FILE *file = fopen(draft, "w");
    CHECK(file != NULL);
    va_start(values, format);
    vfprintf(file, format, values);
    va_end(values);
    CHECK(!fclose(file) && !rename(draft, name));
}

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* ---- Scenes. Those that only wait end well once the file `mended` appears ---- */

static int trade(int bytes)
{
    fill_pattern(buffer, (size_t)bytes, (uint64_t)rank);
    int code = MPI_Sendrecv_replace(buffer, bytes, MPI_BYTE, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(code || has_pattern(buffer, (size_t)bytes, (uint64_t)other));
    return code;
}

static int trade_short(void)
{
    return trade(8);
}

static int trade_long(void)
{
    return trade(LONG_BYTES);
}

static int send_when_mended(MPI_Comm comm, int to)
{
    await_file("mended");
    return MPI_Send(NULL, 0, MPI_BYTE, to, 0, comm);
}

static int receive(void)
{
    if (!leads) return send_when_mended(MPI_COMM_WORLD, other);
    return MPI_Recv(NULL, 0, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static int receive_any(void)
{
    return leads ? MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, pair, MPI_STATUS_IGNORE) : send_when_mended(pair, 0);
}

static int probe(void)
{
    int code = leads ? MPI_Probe(other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) : MPI_SUCCESS;
    return code ? code : receive();
}

/* The script slows the link down, so that this is under way when it strikes. */
static MPI_Request transfer;

static int start_transfer(void)
{
    CHECK(!trade_short());
    fill_pattern(buffer, LONG_BYTES, (uint64_t)leads);
    return leads ? MPI_Isend(buffer, LONG_BYTES, MPI_BYTE, other, 0, MPI_COMM_WORLD, &transfer)
                 : MPI_Irecv(buffer, LONG_BYTES, MPI_BYTE, other, 0, MPI_COMM_WORLD, &transfer);
}

static int finish_transfer(void)
{
    int code = MPI_Wait(&transfer, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    CHECK(code || has_pattern(buffer, LONG_BYTES, true));
    return code;
}

static int barrier(void)
{
    return MPI_Barrier(pair);
}

/* All ranks of the job play this one. */
static int talk_to_all(void)
{
    enum { BLOCK = 20000 };
    int size, code = MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < size; i++) fill_pattern(buffer + i * BLOCK, BLOCK, (uint64_t)rank * size + i);
    if (!code) code = MPI_Barrier(MPI_COMM_WORLD);
    if (!code) code = MPI_Alltoall(MPI_IN_PLACE, 0, MPI_BYTE, buffer, BLOCK, MPI_BYTE, MPI_COMM_WORLD);
    for (int i = 0; i < size && !code; i++) CHECK(has_pattern(buffer + i * BLOCK, BLOCK, (uint64_t)i * size + rank));
    return code;
}

static const struct scene {
    const char *name;
    int (*before)(void), (*after)(void);
} scenes[] = {
    {"first", NULL, trade_short},      {"short", trade_short, trade_short},
    {"long", trade_short, trade_long}, {"transfer", start_transfer, finish_transfer},
    {"receive", NULL, receive},        {"any", NULL, receive_any},
    {"probe", trade_short, probe},     {"barrier", barrier, barrier},
    {"finalize", NULL, MPI_Finalize},  {"all", talk_to_all, talk_to_all},
};

static MPI_Comm make_pair(void)
{
    MPI_Group world, two;
    MPI_Comm made;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){rank & ~1, rank | 1}, &two);
    MPI_Comm_create(MPI_COMM_WORLD, two, &made);
    MPI_Group_free(&world);
    MPI_Group_free(&two);
    return made;
}

int main(int argc, char **argv)
{
    char text[MPI_MAX_ERROR_STRING] = "ok";
    const struct scene *scene = scenes;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!exists("fatal")) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    }
    other = rank ^ 1;
    leads = rank < other;
    buffer = allocate(LONG_BYTES);
    pair = make_pair();
    while (strcmp(scene->name, argv[1 + rank / 2 % (argc - 1)]) != 0) CHECK(++scene < scenes + LENGTH(scenes));

    CHECK(!scene->before || !scene->before());
    write_file("ready", "%d\n", getpid());
    await_file("go");
    double start = read_clock(CLOCK_MONOTONIC), start_cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    int code = scene->after();
    if (code) MPI_Error_string(code, text, &(int){0});
    write_file("done", "%s %.0f %.3f %s\n", scene->name, read_clock(CLOCK_MONOTONIC) - start,
               read_clock(CLOCK_PROCESS_CPUTIME_ID) - start_cpu, text);
    free(buffer);
    while (exists("stay")) usleep(50000);
    /* A launcher would end the others if this rank told of its error by its status. */
    return scene->after != MPI_Finalize && MPI_Finalize() && !code;
}
