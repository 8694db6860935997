/* The same work through weft.h. With another MPI this group is empty. */
#include "bench.h"

#ifdef WITH_WEFT_H
#include <weft.h>

enum { DATA, GO_ON, MOST_REQUESTS = 64 };

static weft_group *world;

static void check(weft_status status)
{
    if (status) require(false, weft_last_error());
}

static void begin(void)
{
    check(weft_init(&world));
}

static void end(void)
{
    check(weft_finalize());
}

static void pingpong(void)
{
    for (int turn = 0; turn < 2; turn++) {
        if (turn == run.rank % 2) {
            write_lines(run.out, run.size, run.stamp);
            check(weft_send(world, run.peer, DATA, run.out, run.size));
        } else {
            check(weft_receive(world, run.peer, DATA, run.in, run.size, NULL));
            check_lines(run.in, run.size, run.stamp);
        }
    }
}

static void stream(void)
{
    weft_request *requests[MOST_REQUESTS];
    bool sends = run.rank % 2 == 0;
    size_t count = window();
    for (size_t i = 0; i < count; i++) {
        if (sends) write_lines(block(run.out, i), run.size, run.stamp);
        check(sends ? weft_start_send(world, run.peer, DATA, block(run.out, i), run.size, &requests[i])
                    : weft_start_receive(world, run.peer, DATA, block(run.in, i), run.size, &requests[i]));
    }
    check(weft_wait_all(requests, count, WEFT_FOREVER, NULL));
    for (size_t i = 0; i < count && !sends; i++) check_lines(block(run.in, i), run.size, run.stamp);
    check(sends ? weft_receive(world, run.peer, GO_ON, NULL, 0, NULL) : weft_send(world, run.peer, GO_ON, NULL, 0));
}

static void barrier(void)
{
    check(weft_barrier(world, NULL));
}

static void allreduce(void)
{
    write_terms(run.out, run.size);
    check(weft_allreduce(world, run.out, run.in, (size_t)run.size / sizeof(double), WEFT_DOUBLE, WEFT_SUM, NULL));
    check_sums(run.in, run.size, run.ranks);
}

#define NATIVE .prepare = begin, .finish = end

static const struct benchmark members[] = {
    {"weft_pingpong", NULL, BYTES, NATIVE, .paired = true, .step = pingpong, .operations = twice},
    {"weft_stream", NULL, BYTES, NATIVE, .paired = true, .step = stream, .blocks = window, .operations = window},
    {"weft_barrier", NATIVE, .step = barrier},
    {"weft_allreduce", NULL, BYTES, NATIVE, .step = allreduce},
};

const struct group native = GROUP("native", members);
#else
const struct group native = {"native", NULL, 0};
#endif
