/* weft.h: messages, requests, callbacks, the descriptor, collectives, groups and bad arguments. */
// ranks: 5
// threaded
#include <poll.h>
#include <string.h>
#include <weft.h>

#include "check.h"

#define OK(call) CHECK_EQUAL(call, WEFT_OK)
enum { RANKS = 5, LONG = 300000 };

static weft_group *world;
static int rank, next, previous;
static char out[LONG], in[LONG];

static void refused(weft_status status, const char *words)
{
    CHECK_EQUAL(status, WEFT_ERR_ARGUMENT);
    CHECK(strstr(weft_last_error(), words) != NULL);
}

static void messages(void)
{
    for (size_t length = 0; length <= LONG; length = length * 30 + 10) {
        weft_request *requests[2];
        weft_message probed, messages[2];
        fill_pattern(out, length, rank);
        OK(weft_start_send(world, next, 3, out, length, &requests[0]));
        OK(weft_probe(world, WEFT_ANY, WEFT_ANY, WEFT_FOREVER, &probed));
        OK(weft_start_receive(world, probed.source, probed.tag, in, sizeof in, &requests[1]));
        OK(weft_wait_all(requests, 2, WEFT_FOREVER, messages));
        CHECK(!requests[0] && !requests[1] && probed.length == length && has_pattern(in, length, previous));
        CHECK(messages[1].source == previous && messages[1].tag == 3 && messages[1].length == length);
    }
    weft_message message;
    memset(in, 0, 8);
    OK(weft_send(world, next, 4, "abcdefgh", 8));
    CHECK_EQUAL(weft_receive(world, previous, 4, in, 3, &message), WEFT_ERR_TRUNCATED);
    CHECK(message.length == 3 && strcmp(in, "abc") == 0);
}

static void timeouts_and_cancellation(void)
{
    weft_request *requests[3] = {NULL};
    size_t index;
    bool finished;
    OK(weft_start_receive(world, previous, 5, in, 1, &requests[1]));
    OK(weft_start_receive(world, previous, 6, in, 1, &requests[2]));
    OK(weft_test(&requests[1], &finished, NULL));
    CHECK(!finished);
    CHECK_EQUAL(weft_wait(&requests[1], 0.01, NULL), WEFT_ERR_TIMEOUT);
    CHECK_EQUAL(weft_probe(world, previous, 5, 0, NULL), WEFT_ERR_TIMEOUT);
    OK(weft_send(world, next, 6, out, 1));
    OK(weft_wait_any(requests, 3, WEFT_FOREVER, &index, NULL));
    CHECK(index == 2 && !requests[2]);

    weft_request *stale = requests[1];
    OK(weft_cancel(requests[1]));
    CHECK_EQUAL(weft_wait(&requests[1], WEFT_FOREVER, NULL), WEFT_ERR_CANCELLED);
    refused(weft_wait(&stale, 0, NULL), "weft_wait: request");
    OK(weft_wait_any(requests, 3, WEFT_FOREVER, &index, NULL));
    CHECK_EQUAL(index, 3);
}

static void count_call(void *calls, weft_status status, const weft_message *message)
{
    OK(status);
    CHECK(message->source == WEFT_ANY || message->length == LONG);
    ++*(int *)calls;
}

/* Rank 0 stays in poll(), so only its progress thread can move these messages. */
static void event_loop(void)
{
    struct pollfd events = {.events = POLLIN};
    weft_request *request;
    int calls = 0;
    OK(weft_descriptor(&events.fd));
    for (int i = 1; i < RANKS && rank == 0; i++) {
        OK(weft_start_receive(world, WEFT_ANY, 7, in, LONG, &request));
        OK(weft_when_finished(request, count_call, &calls));
    }
    while (rank == 0) {
        OK(weft_arm());
        OK(weft_progress(0));
        if (calls == RANKS - 1) return;
        CHECK_EQUAL(poll(&events, 1, 60000), 1);
    }
    OK(weft_start_send(world, 0, 7, out, LONG, &request));
    OK(weft_when_finished(request, count_call, &calls));
    CHECK_EQUAL(calls, 0);
    OK(weft_progress(WEFT_FOREVER));
    CHECK_EQUAL(calls, 1);
}

static void collectives(void)
{
    int32_t all[RANKS], back[RANKS], value = rank == 2 ? 42 : 0;
    double half = rank + 0.5, sum = 0;
    weft_request *request;
    OK(weft_broadcast(world, 2, &value, sizeof value, NULL));
    CHECK_EQUAL(value, 42);
    OK(weft_allgather(world, &rank, all, sizeof rank, &request));
    OK(weft_wait(&request, WEFT_FOREVER, NULL));
    OK(weft_alltoall(world, all, back, sizeof rank, NULL));
    for (int i = 0; i < RANKS; i++) CHECK(all[i] == i && back[i] == rank);
    OK(weft_gather(world, 1, &next, rank == 1 ? all : NULL, sizeof next, NULL));
    OK(weft_scatter(world, 1, all, &value, sizeof value, NULL));
    CHECK_EQUAL(value, next);
    OK(weft_reduce(world, 4, &half, &sum, 1, WEFT_DOUBLE, WEFT_SUM, NULL));
    CHECK(sum == (rank == 4 ? 12.5 : 0));
    OK(weft_allreduce(world, &value, &value, 1, WEFT_INT32, WEFT_MAX, NULL));
    CHECK_EQUAL(value, RANKS - 1);
}

static void groups(void)
{
    weft_group *side, *bridge, *merged, *none;
    int odd = rank % 2, theirs = -1, value = rank == 0 ? 9 : 0;
    OK(weft_split(world, odd, rank, &side));
    OK(weft_bridge(side, world, !odd, 0, &bridge));
    CHECK(weft_size(bridge) == 3 - odd && weft_remote_size(bridge) == 2 + odd && weft_remote_size(side) == 0);
    OK(weft_allreduce(bridge, &rank, &theirs, 1, WEFT_INT32, WEFT_SUM, NULL));
    CHECK_EQUAL(theirs, odd ? 6 : 4);
    OK(weft_broadcast(bridge, odd ? 0 : rank == 0 ? WEFT_ROOT : WEFT_NOT_ROOT, &value, sizeof value, NULL));
    CHECK_EQUAL(value, odd || rank == 0 ? 9 : 0);
    OK(weft_merge(bridge, !odd, &merged));
    CHECK_EQUAL(weft_rank(merged), odd ? rank / 2 : 2 + rank / 2);
    OK(weft_split(merged, -1, 0, &none));
    CHECK(none == NULL);

    weft_group *stale = merged;
    OK(weft_group_free(&merged));
    OK(weft_group_free(&bridge));
    refused(weft_barrier(stale, NULL), "freed");
    CHECK_EQUAL(weft_rank(stale), -1);
}

static void bad_arguments(void)
{
    refused(weft_send(world, RANKS, 0, out, 1), "dest is 5");
    refused(weft_send(world, 0, -1, out, 1), "tag is -1");
    refused(weft_send(world, 0, 0, NULL, 1), "data is NULL");
    refused(weft_receive(world, 0, 0, in, (size_t)-1, NULL), "buffer");
    refused(weft_send((weft_group *)out, 0, 0, out, 1), "group");
    refused(weft_cancel((weft_request *)out), "request");
    refused(weft_allreduce(world, out, in, 1, WEFT_DOUBLE, WEFT_BIT_OR, NULL), "weft_allreduce");
    refused(weft_group_free(&world), "world");
}

int main(void)
{
    static void (*const cases[])(void) = {messages,     timeouts_and_cancellation, event_loop, collectives, groups,
                                          bad_arguments};
    CHECK_EQUAL(weft_barrier(world, NULL), WEFT_ERR_STATE);
    OK(weft_init(&world));
    rank = weft_rank(world);
    CHECK_EQUAL(weft_size(world), RANKS);
    next = (rank + 1) % RANKS;
    previous = (rank + RANKS - 1) % RANKS;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        cases[i]();
        OK(weft_barrier(world, NULL));
    }
    OK(weft_finalize());
    CHECK_EQUAL(weft_finalize(), WEFT_ERR_STATE);
    return 0;
}
