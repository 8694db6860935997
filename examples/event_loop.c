/* Rank 0 sleeps in poll() and greets each other rank from a callback. Weft's own interface.
 *
 *     mpicc event_loop.c -o event_loop && mpiexec -n 4 ./event_loop */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

static weft_group *world;
static char name[32];
static int awaited;

static void must(weft_status status)
{
    if (status == WEFT_OK) return;
    fprintf(stderr, "%s\n", weft_last_error());
    exit(EXIT_FAILURE);
}

static void listen_for_one(void);

static void heard(void *context, weft_status status, const weft_message *message)
{
    (void)context;
    must(status);
    printf("Hello, %.*s\n", (int)message->length, name);
    if (--awaited > 0) listen_for_one();
}

static void listen_for_one(void)
{
    weft_request *request;
    must(weft_start_receive(world, WEFT_ANY, 0, name, sizeof name, &request));
    must(weft_when_finished(request, heard, NULL));
}

static void serve(void)
{
    struct pollfd events = {.events = POLLIN};
    must(weft_descriptor(&events.fd));
    listen_for_one();
    for (;;) {
        must(weft_arm());
        must(weft_progress(0));
        if (awaited == 0) return;
        poll(&events, 1, -1); /* A real program has its own descriptors here too. */
    }
}

int main(void)
{
    must(weft_init(&world));
    int rank = weft_rank(world);
    awaited = weft_size(world) - 1;
    if (rank > 0) must(weft_send(world, 0, 0, name, snprintf(name, sizeof name, "rank %d", rank)));
    if (rank == 0 && awaited > 0) serve();
    must(weft_finalize());
    return 0;
}
