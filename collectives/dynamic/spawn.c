/* A spawn is an accept on a private port, which the children find in their environment. */
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>

#include "collectives/collectives.h"
#include "collectives/dynamic/dynamic.h"
#include "collectives/dynamic/port.h"
#include "collectives/dynamic/rendezvous.h"
#include "engine/baton.h"
#include "engine/context.h"
#include "engine/engine.h"
#include "engine/progress.h"
#include "engine/service.h"
#include "providers-glue/spawn.h"

/* ---- The parent ---- */

struct brood {
    char port[WF_PORT_TEXT_SIZE];
    struct wf_spawned *job;
    struct wf_request *accept;

    /* News of the job's end comes in a thread of the launcher's, which must not wait for the baton. */
    struct wf_service end;
    int end_descriptor;
    char how[WF_ERROR_TEXT_SIZE];
    atomic_bool has_ended;
};

static void job_ended(void *context, const char *how)
{
    struct brood *brood = context;
    snprintf(brood->how, sizeof brood->how, "%s", how);
    brood->has_ended = true;
    eventfd_write(brood->end_descriptor, 1);
}

static void abort_if_ended(struct brood *brood)
{
    if (brood->accept && brood->has_ended)
        wf_rendezvous_abort(brood->accept,
                            wf_fail(WF_ERR_SPAWN, "the spawned job ended before it connected: %s", brood->how));
}

static void hear_of_end(struct wf_service *service)
{
    eventfd_read(service->descriptor, &(eventfd_t){0});
    abort_if_ended(WF_CONTAINER(service, struct brood, end));
}

static wf_status launch(struct brood *brood, const struct wf_spawn_order *order)
{
    char variable[sizeof WF_PARENT_VARIABLE "=" + WF_PORT_TEXT_SIZE];
    wf_status status = wf_port_open(wf_spawn_may_leave_host(order->programs, order->count), brood->port);
    if (!status) status = wf_service_adopt(&brood->end, brood->end_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (status) return status;
    snprintf(variable, sizeof variable, WF_PARENT_VARIABLE "=%s", brood->port);
    wf_baton_give();
    status = wf_spawn(order->programs, order->count, variable, job_ended, brood, &brood->job);
    wf_baton_take();
    return status;
}

static void let_go(struct brood *brood)
{
    brood->accept = NULL;
    if (brood->job) {
        wf_baton_give();
        wf_spawn_forget(brood->job);
        wf_baton_take();
    }
    wf_service_close(&brood->end);
    if (*brood->port) (void)wf_port_close(brood->port);
}

static int count_processes(const struct wf_spawn_order *order)
{
    int64_t sum = 0;
    for (int i = 0; i < order->count; i++) sum += WF_MAX(order->programs[i].count, 0);
    return (int)WF_MIN(sum, INT_MAX);
}

wf_status wf_comm_spawn(struct wf_comm *comm, int root, const struct wf_spawn_order *order, int *processes,
                        struct wf_comm **made)
{
    struct brood brood = {.end = {.descriptor = -1, .ready = hear_of_end}};
    struct wf_rendezvous terms = {.accepting = true, .port = brood.port, .deliver = wf_rendezvous_store, .place = made};
    struct wf_request *accept = NULL;
    *made = NULL;
    *processes = 0;
    if (comm->rank == root) {
        *processes = count_processes(order);
        terms.status = order->status ? order->status : launch(&brood, order);
        terms.deadline = order->deadline;
    }
    wf_status status = wf_rendezvous_start(comm, root, &terms, &accept);
    if (!status) {
        brood.accept = accept;
        abort_if_ended(&brood);
        (void)wf_wait(accept);
    }
    let_go(&brood);
    struct wf_buffer number = wf_bytes(processes, sizeof *processes);
    (void)wf_bcast(comm, &number, root, NULL); /* If a member has died, the accept tells. */
    if (!status) status = wf_request_collect(accept);
    return status == WF_ERR_TIMEOUT ? wf_fail(status, "the spawned job did not initialise before the timeout") : status;
}

/* ---- The children ---- */

static struct wf_comm *parent;

struct wf_comm *wf_parent_take(void)
{
    struct wf_comm *taken = parent;
    parent = NULL;
    return taken;
}

static void forget_parent(void)
{
    if (parent) wf_comm_release(wf_parent_take());
}

wf_status wf_parent_meet(void)
{
    static struct wf_closer closer = {.run = forget_parent};
    static bool met;
    struct wf_comm *world;
    const char *port = met ? NULL : wf_spawn_variable(WF_PARENT_VARIABLE);
    if (!port) return WF_OK;
    met = true;
    wf_status status = wf_comm_make(wf_group_hash(WF_KNOCK_CONTEXT, wf_engine.world), wf_engine.world, NULL, &world);
    if (status) return status;
    wf_engine_at_stop(&closer);
    status = wf_rendezvous(world, 0, (struct wf_rendezvous){.port = port, .deadline = WF_NEVER}, &parent);
    wf_comm_release(world);
    return status ? wf_fail(status, "cannot connect to the parent: %s", wf_last_error()) : WF_OK;
}
