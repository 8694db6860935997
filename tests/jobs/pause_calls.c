/* weft_pause() and weft_resume(): what waits, what is refused, and ranks that are finalising. */
// ranks: 3
// threaded
#include <string.h>
#include <unistd.h>
#include <weft.h>

#include "check.h"

enum { UNMATCHED_KIB = 1024 };

static weft_group *world;
static int rank;
static const char *program;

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

/* The receiver takes none of these until the end. Fresh credit at each pause would let more leave than it may hold. */
static void credit_survives(void)
{
    enum { ROUNDS = 6, EACH = UNMATCHED_KIB, ALL = ROUNDS * EACH };
    static char message[1024];
    static weft_request *sends[ALL];
    int gone = 0;
    for (int i = 0; i < ALL; i++) {
        if (i % EACH == 0 && rank == 0) SUCCEEDS(weft_pause(WEFT_FOREVER)), SUCCEEDS(weft_resume(WEFT_FOREVER));
        if (i % EACH == 0) SUCCEEDS(weft_barrier(world, NULL));
        if (rank == 0) SUCCEEDS(weft_start_send(world, 1, i, message, sizeof message, &sends[i]));
    }
    for (int i = 0; i < ALL && rank == 0; i++) gone += weft_wait(&sends[i], 0, NULL) == WEFT_OK;
    CHECK(gone <= UNMATCHED_KIB);
    SUCCEEDS(weft_barrier(world, NULL));
    for (int i = 0; i < ALL && rank == 1; i++) {
        weft_message arrived;
        SUCCEEDS(weft_receive(world, 0, WEFT_ANY, message, sizeof message, &arrived));
        CHECK_EQUAL(arrived.tag, i);
    }
    SUCCEEDS(weft_wait_all(sends, ALL, WEFT_FOREVER, NULL));
}

static void children_refuse(void)
{
    weft_group *children;
    SUCCEEDS(weft_spawn(world, &(weft_program){.command = program, .processes = 1}, 1, WEFT_FOREVER, &children));
    if (rank == 0) {
        CHECK_EQUAL(weft_pause(WEFT_FOREVER), WEFT_ERR_STATE);
        CHECK(strstr(weft_last_error(), "is connected to another job"));
    }
    SUCCEEDS(weft_barrier(children, NULL));
    SUCCEEDS(weft_disconnect(&children));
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

int main(int count, char **words)
{
    void (*const cases[])(void) = {messages_wait,   credit_survives,   an_open_port_refuses,
                                   children_refuse, all_pause_at_once, others_are_finalising};
    weft_group *parent;
    CHECK(count == 1);
    program = words[0];
    setenv("WEFT_UNMATCHED_LIMIT", "1M", true);
    CHECK_EQUAL(weft_pause(1), WEFT_ERR_STATE);
    SUCCEEDS(weft_init(&world));
    rank = weft_rank(world);
    SUCCEEDS(weft_parent(&parent));
    bool is_child = parent != NULL;
    if (is_child) SUCCEEDS(weft_barrier(parent, NULL));
    if (is_child) SUCCEEDS(weft_disconnect(&parent));
    for (size_t i = 0; i < LENGTH(cases) && !is_child; i++) {
        SUCCEEDS(weft_barrier(world, NULL));
        cases[i]();
    }
    SUCCEEDS(weft_finalize());
}
