/* Ports, names and spawning through weft.h, and above all the nonblocking forms. */
// ranks: 3
// threaded
#include <string.h>
#include <weft.h>

#include "check.h"

#define FAILS(call, status, words) CHECK((call) == (status) && strstr(weft_last_error(), words))

static weft_group *world, *self;
static int rank;
static char port[WEFT_PORT_SIZE];

static void greet(weft_group **bridge, int32_t expected)
{
    int32_t one = 1, others = 0;
    CHECK(!weft_allreduce(*bridge, &one, &others, 1, WEFT_INT32, WEFT_SUM, NULL));
    CHECK_EQUAL(others, expected);
    CHECK(!weft_disconnect(bridge) && !*bridge);
}

static void find_port_by_name(void)
{
    if (rank == 0) CHECK(!weft_open_port(port) && !weft_publish("a service", port));
    CHECK(!weft_lookup("a service", WEFT_FOREVER, port));
    FAILS(weft_publish("a service", port), WEFT_ERR_NAME, "already");
    FAILS(weft_lookup("another", 0, port), WEFT_ERR_NAME, "'another'");
    CHECK(!weft_barrier(world, NULL));
    if (rank == 0) CHECK(!weft_unpublish("a service"));
}

/* One thread has them all under way. Each client's connections are accepted in the order of its calls. */
static void many_at_once(void)
{
    enum { EACH = 100 };
    weft_group *bridges[2 * EACH];
    weft_request *requests[2 * EACH];
    int count = rank == 0 ? 2 * EACH : EACH, next[3] = {0};
    for (int i = 0; i < count; i++)
        CHECK(!(rank ? weft_connect : weft_accept)(self, port, WEFT_FOREVER, &bridges[i], &requests[i]));
    CHECK(!weft_wait_all(requests, count, WEFT_FOREVER, NULL));
    for (int i = 0; i < count; i++) {
        int note[2] = {rank, i};
        if (rank > 0) CHECK(!weft_send(bridges[i], 0, 0, note, sizeof note));
        if (rank == 0) CHECK(!weft_receive(bridges[i], 0, 0, note, sizeof note, NULL) && note[1] == next[note[0]]++);
        CHECK(!weft_group_free(&bridges[i]));
    }
}

/* The accept finishes while its members only send and receive other messages. */
static void groups_meet_in_background(void)
{
    weft_group *side, *bridge;
    weft_request *request;
    CHECK(!weft_split(world, rank == 2, rank, &side));
    if (rank < 2) {
        CHECK(!weft_accept(side, port, WEFT_FOREVER, &bridge, &request));
        CHECK(!weft_receive(world, 2, 0, NULL, 0, NULL));
        CHECK(!weft_wait(&request, WEFT_FOREVER, NULL));
    } else {
        CHECK(!weft_connect(side, port, WEFT_FOREVER, &bridge, NULL));
        CHECK(!weft_send(world, 0, 0, NULL, 0) && !weft_send(world, 1, 0, NULL, 0));
    }
    FAILS(weft_accept(bridge, port, 0, &side, NULL), WEFT_ERR_ARGUMENT, "is a bridge");
    greet(&bridge, rank < 2 ? 1 : 2);
    CHECK(!weft_group_free(&side));
}

static void giving_up(void)
{
    weft_group *bridge, *other;
    weft_request *request;
    for (int connecting = 0; connecting < 2; connecting++) {
        CHECK(!(connecting ? weft_connect : weft_accept)(world, port, WEFT_FOREVER, &bridge, &request));
        if (rank == 0) CHECK(weft_wait(&request, 0.005, NULL) == WEFT_ERR_TIMEOUT && !weft_cancel(request));
        CHECK(weft_wait(&request, WEFT_FOREVER, NULL) == WEFT_ERR_CANCELLED && !bridge);
        FAILS((connecting ? weft_connect : weft_accept)(world, port, 0, &bridge, NULL), WEFT_ERR_TIMEOUT, "timeout");
    }
    if (rank > 0) return;
    CHECK(!weft_accept(self, port, WEFT_FOREVER, &bridge, &request));
    FAILS(weft_connect(self, port, WEFT_FOREVER, &other, NULL), WEFT_ERR_PORT, "both sides");
    CHECK(!weft_close_port(port));
    FAILS(weft_wait(&request, WEFT_FOREVER, NULL), WEFT_ERR_PORT, "closed");
}

static void spawn(const char *program)
{
    weft_group *children;
    weft_program child = {program, 1, .arguments = (const char *[]){"child", NULL}};
    CHECK(!weft_spawn(world, &child, 1, WEFT_FOREVER, &children));
    greet(&children, 1);
    FAILS(weft_spawn(world, &(weft_program){"./absent", .processes = 1}, 1, WEFT_FOREVER, &children), WEFT_ERR_SPAWN,
          "absent");
    FAILS(weft_spawn(world, NULL, 1, WEFT_FOREVER, &children), WEFT_ERR_ARGUMENT, "programs");
}

/* weft_finalize() must end these, and leak nothing. */
static void leave_unfinished(void)
{
    static weft_group *bridges[2];
    char unserved[WEFT_PORT_SIZE] = "";
    weft_request *request;
    if (rank == 0) CHECK(!weft_open_port(port) && !weft_open_port(unserved) && !weft_publish("left behind", port));
    CHECK(!weft_broadcast(world, 0, unserved, sizeof unserved, NULL));
    CHECK(!weft_accept(world, port, WEFT_FOREVER, &bridges[0], &request) && !weft_detach(request));
    CHECK(!weft_connect(self, unserved, WEFT_FOREVER, &bridges[1], &request) && !weft_detach(request));
}

int main(int argc, char **argv)
{
    weft_group *parent;
    CHECK(!weft_init(&world) && !weft_parent(&parent));
    CHECK_EQUAL(parent != NULL, argc > 1);
    if (parent) {
        greet(&parent, 3);
        CHECK(!weft_parent(&parent) && !parent);
        return weft_finalize();
    }
    rank = weft_rank(world);
    CHECK(!weft_split(world, rank, 0, &self));
    find_port_by_name();
    many_at_once();
    groups_meet_in_background();
    giving_up();
    spawn(argv[0]);
    leave_unfinished();
    return weft_finalize();
}
