/* weft_pause() and weft_resume(): what waits, what is refused, and ranks that are finalising. */
// ranks: 3
// threaded
#include <string.h>
#include <unistd.h>
#include <weft.h>

#include "check.h"

static weft_group *world;
static int rank;

#define SUCCEEDS(call) succeeds(call, __LINE__)

static void succeeds(weft_status status, int line)
{
    check_that(status == WEFT_OK, status ? weft_last_error() : "", __FILE__, line);
}

static void messages_wait(void)
{
    int value = 0;
    weft_request *request;
    if (rank == 0) {
        SUCCEEDS(weft_pause(WEFT_FOREVER));
        SUCCEEDS(weft_pause(WEFT_FOREVER));
        value = 42;
        SUCCEEDS(weft_start_send(world, 1, 0, &value, sizeof value, &request));
        CHECK_EQUAL(weft_wait(&request, 0.02, NULL), WEFT_ERR_TIMEOUT);
        SUCCEEDS(weft_resume(WEFT_FOREVER));
        SUCCEEDS(weft_wait(&request, WEFT_FOREVER, NULL));
        SUCCEEDS(weft_resume(WEFT_FOREVER));
    } else if (rank == 1) {
        SUCCEEDS(weft_receive(world, 0, 0, &value, sizeof value, NULL));
        CHECK_EQUAL(value, 42);
    }
}

static void an_open_port_refuses(void)
{
    char port[WEFT_PORT_SIZE];
    if (rank == 2) SUCCEEDS(weft_open_port(port));
    SUCCEEDS(weft_barrier(world, NULL));
    if (rank == 0) {
        CHECK_EQUAL(weft_pause(WEFT_FOREVER), WEFT_ERR_STATE);
        CHECK(strstr(weft_last_error(), "rank 2 has a port open"));
    }
    SUCCEEDS(weft_barrier(world, NULL));
    if (rank == 2) SUCCEEDS(weft_close_port(port));
}

static void all_pause_at_once(void)
{
    SUCCEEDS(weft_pause(WEFT_FOREVER));
    SUCCEEDS(weft_resume(WEFT_FOREVER));
}

/* The others have entered weft_finalize(), or will in the course of these. The last pause ends with its caller. */
static void others_are_finalising(void)
{
    for (int i = 0; i < 3 && rank == 1; i++) {
        SUCCEEDS(weft_resume(WEFT_FOREVER));
        SUCCEEDS(weft_pause(WEFT_FOREVER));
    }
}

int main(void)
{
    void (*const cases[])(void) = {messages_wait, an_open_port_refuses, all_pause_at_once, others_are_finalising};
    CHECK_EQUAL(weft_pause(1), WEFT_ERR_STATE);
    SUCCEEDS(weft_init(&world));
    rank = weft_rank(world);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SUCCEEDS(weft_barrier(world, NULL));
        cases[i]();
    }
    SUCCEEDS(weft_finalize());
}
