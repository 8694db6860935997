/* The work of the other benchmarks with no MPI at all, over shared memory or a TCP socket on loopback. These loops
 * match nothing and check no argument, so they show about what the machine allows. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench.h"

enum { CHUNK = 32 * KIB, CHUNKS = 16, SLOTS = 1024, IN_SLOT = LINE - sizeof(long) };

/* Moves the bytes from `at` of a message between the program's buffer and packed form. */
typedef void mover(char *buffer, size_t at, char *packed, size_t bytes);

struct side {
    char *buffer;
    size_t bytes; /* Even none make a message, unless there is no buffer. */
    mover *move;  /* NULL for a plain copy. */
};

static const struct side nothing;

/* Sends one message and receives one, both at once. */
static void (*exchange)(struct side out, struct side in);

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* ---- Shared memory ---- */

static struct lane {
    struct slot {
        atomic_long turn;
        char data[IN_SLOT];
    } slots[SLOTS];
    _Alignas(2 * LINE) atomic_long consumed;
    _Alignas(4096) char pool[CHUNKS * CHUNK];
} * lanes;

static long written, seen_consumed, taken;

/* Messages of one size follow each other through the pool, so its place follows from the turn. */
static size_t stride(void)
{
    return run.size <= IN_SLOT ? LINE : least(((size_t)run.size + LINE - 1) / LINE * LINE, CHUNK);
}

static long turns_in_pool(void)
{
    return (long)least(sizeof lanes->pool / stride(), SLOTS);
}

static char *place(struct lane *lane, long turn, size_t bytes)
{
    return bytes <= IN_SLOT ? lane->slots[turn % SLOTS].data : lane->pool + (size_t)(turn % turns_in_pool()) * stride();
}

static bool put(struct side *out, size_t *at)
{
    struct lane *lane = &lanes[run.rank];
    if (written - seen_consumed >= turns_in_pool()) seen_consumed = lane->consumed;
    if (written - seen_consumed >= turns_in_pool()) return false;
    size_t bytes = least(out->bytes - *at, CHUNK);
    char *packed = place(lane, ++written, bytes);
    if (out->move)
        out->move(out->buffer, *at, packed, bytes);
    else
        memcpy(packed, out->buffer + *at, bytes);
    atomic_store_explicit(&lane->slots[written % SLOTS].turn, written, memory_order_release);
    return (*at += bytes) == out->bytes;
}

static bool take(struct side *in, size_t *at)
{
    struct lane *lane = &lanes[run.peer];
    if (atomic_load_explicit(&lane->slots[(taken + 1) % SLOTS].turn, memory_order_acquire) != taken + 1) return false;
    size_t bytes = least(in->bytes - *at, CHUNK);
    char *packed = place(lane, ++taken, bytes);
    if (in->move)
        in->move(in->buffer, *at, packed, bytes);
    else
        memcpy(in->buffer + *at, packed, bytes);
    atomic_store_explicit(&lane->consumed, taken, memory_order_release);
    return (*at += bytes) == in->bytes;
}

static void exchange_in_memory(struct side out, struct side in)
{
    for (size_t sent = 0, received = 0; out.buffer || in.buffer;) {
        if (out.buffer && put(&out, &sent)) out.buffer = NULL;
        if (in.buffer && take(&in, &received)) in.buffer = NULL;
    }
}

static void open_memory(void)
{
    lanes = share_memory(2 * sizeof *lanes);
    require(lanes, "the bare loops need both ranks on one host");
    written = seen_consumed = taken = 0;
    exchange = exchange_in_memory;
}

static void close_memory(void)
{
    munmap(lanes, 2 * sizeof *lanes);
}

/* ---- A socket ---- */

static int connection;
static char *staged_out, *staged_in;

static size_t progress(ssize_t moved)
{
    require(moved > 0 || (moved < 0 && errno == EAGAIN), "the socket has failed");
    return moved < 0 ? 0 : (size_t)moved;
}

static void exchange_on_socket(struct side out, struct side in)
{
    bool stage_out = out.move || !out.bytes, stage_in = in.move || !in.bytes;
    char *from = stage_out ? staged_out : out.buffer, *to = stage_in ? staged_in : in.buffer;
    size_t unsent = out.buffer ? out.bytes + !out.bytes : 0, awaited = in.buffer ? in.bytes + !in.bytes : 0;
    if (out.move) out.move(out.buffer, 0, from, out.bytes);
    for (size_t sent = 0, received = 0; sent < unsent || received < awaited;) {
        if (sent < unsent) sent += progress(send(connection, from + sent, unsent - sent, MSG_DONTWAIT));
        if (received < awaited) received += progress(recv(connection, to + received, awaited - received, MSG_DONTWAIT));
    }
    if (in.move) in.move(in.buffer, 0, to, in.bytes);
}

static void open_socket(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *any = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    connection = socket(AF_INET, SOCK_STREAM, 0);
    require(run.rank || !(bind(connection, any, size) || listen(connection, 1) || getsockname(connection, any, &size)),
            "cannot listen on loopback");
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, WORLD);
    require(!run.rank || !connect(connection, any, size), "the bare loops need both ranks on one host");
    if (run.rank == 0) {
        int listener = connection;
        connection = accept(listener, NULL, NULL);
        close(listener);
    }
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    staged_out = allocate((size_t)run.size);
    staged_in = allocate((size_t)run.size);
    exchange = exchange_on_socket;
}

static void close_socket(void)
{
    close(connection);
    free(staged_out);
    free(staged_in);
}

/* ---- The work ---- */

static struct side whole(char *buffer, mover *move)
{
    return (struct side){buffer, (size_t)run.size, move};
}

static void pass_one_way(bool sends, char *out, char *in)
{
    if (sends) write_lines(out, run.size, run.stamp);
    exchange(sends ? whole(out, NULL) : nothing, sends ? nothing : whole(in, NULL));
}

static void pingpong(void)
{
    for (int turn = 0; turn < 2; turn++) {
        pass_one_way(turn == run.rank, run.out, run.in);
        if (turn != run.rank) check_lines(run.in, run.size, run.stamp);
    }
}

static void stream(void)
{
    size_t count = window();
    struct side signal = {run.out, 0, NULL};
    for (size_t i = 0; i < count; i++) pass_one_way(run.rank == 0, block(run.out, i), block(run.in, i));
    for (size_t i = 0; i < count && run.rank == 1; i++) check_lines(block(run.in, i), run.size, run.stamp);
    exchange(run.rank == 1 ? signal : nothing, run.rank == 0 ? signal : nothing);
}

static void pack_column(char *buffer, size_t at, char *packed, size_t bytes)
{
    for (size_t i = 0; i + sizeof(double) <= bytes; i += sizeof(double))
        memcpy(packed + i, buffer + (at + i) * COLUMN_STRIDE, sizeof(double));
}

static void unpack_column(char *buffer, size_t at, char *packed, size_t bytes)
{
    for (size_t i = 0; i + sizeof(double) <= bytes; i += sizeof(double))
        memcpy(buffer + (at + i) * COLUMN_STRIDE, packed + i, sizeof(double));
}

static void column(void)
{
    size_t span = (size_t)run.size / sizeof(double) * LINE;
    write_lines(run.out, span, run.stamp);
    exchange(whole(run.out, pack_column), whole(run.in, unpack_column));
    check_lines(run.in, span, run.stamp);
}

static void barrier(void)
{
    exchange((struct side){run.out, 0, NULL}, (struct side){run.in, 0, NULL});
}

static void bcast(void)
{
    pass_one_way((unsigned char)run.stamp % 2 == run.rank, run.in, run.in);
    check_lines(run.in, run.size, run.stamp);
}

static void alltoall(void)
{
    for (int rank = 0; rank < 2; rank++) write_lines(block(run.out, rank), run.size, run.stamp);
    exchange(whole(block(run.out, run.peer), NULL), whole(block(run.in, run.peer), NULL));
    memcpy(block(run.in, run.rank), block(run.out, run.rank), run.size);
    for (int rank = 0; rank < 2; rank++) check_lines(block(run.in, rank), run.size, run.stamp);
}

static void add(char *buffer, size_t at, char *packed, size_t bytes)
{
    typedef double line __attribute__((vector_size(LINE), aligned(1), may_alias));
    /* Buffers and chunks have room to the end of the last line. */
    for (size_t i = 0; i < bytes; i += LINE)
        *(line *)(buffer + at + i) = *(line *)(run.out + at + i) + *(line *)(packed + i);
}

static void allreduce(void)
{
    write_terms(run.out, run.size);
    exchange(whole(run.out, NULL), whole(run.in, add));
    check_sums(run.in, run.size, run.ranks);
}

#define LOOPS(prefix, open, close)                                                                                     \
    {prefix "pingpong", NULL, BYTES, ON(open, close), .step = pingpong, .operations = twice},                          \
        {prefix "stream", NULL, BYTES, ON(open, close), .step = stream, .blocks = window, .operations = window},       \
        {prefix "column", NULL, BYTES, ON(open, close), .step = column, .blocks = column_blocks},                      \
        {prefix "barrier", ON(open, close), .step = barrier},                                                          \
        {prefix "bcast", NULL, BYTES, ON(open, close), .step = bcast},                                                 \
        {prefix "alltoall", NULL, BYTES, ON(open, close), .step = alltoall, .blocks = twice},                          \
        {prefix "allreduce", NULL, BYTES, ON(open, close), .step = allreduce},
#define ON(open, close) .bare = true, .prepare = (open), .finish = (close)

static const struct benchmark in_memory[] = {LOOPS("memory_", open_memory, close_memory)};
static const struct benchmark on_socket[] = {LOOPS("socket_", open_socket, close_socket)};

const struct group bare_memory = GROUP("memory", in_memory), bare_socket = GROUP("socket", on_socket);
