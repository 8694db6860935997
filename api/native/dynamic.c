/* Ports, names, and jobs that spawn or join each other. */
#include "collectives/dynamic/dynamic.h"

#include <stdlib.h>

#include "api/native/native.h"
#include "collectives/dynamic/names.h"
#include "collectives/dynamic/port.h"
#include "collectives/dynamic/rendezvous.h"
#include "engine/progress.h"

_Static_assert(WF_PORT_TEXT_SIZE <= WEFT_PORT_SIZE, "a port fits the program's buffer");

/* For a call by which `group` becomes one side of `bridge`. */
static wf_status enter_side(const weft_group *group, weft_group **bridge, const char *argument, struct wf_comm **comm)
{
    wf_status status = wf_native_enter_with(bridge, argument);
    if (!status) status = wf_native_find_group(group, "group", comm);
    if (!status && wf_comm_is_inter(*comm)) status = wf_fail(WF_ERR_ARG, "group is a bridge");
    if (!status) *bridge = NULL;
    return status;
}
#define enter_side(...) WF_NATIVE_NAMED(enter_side(__VA_ARGS__))

/* ---- Ports ---- */

weft_status weft_open_port(char port[WEFT_PORT_SIZE])
{
    wf_status status = wf_native_enter_with(port, "port");
    return wf_native_leave(status ? status : wf_port_open(true, port));
}

weft_status weft_close_port(const char *port)
{
    wf_status status = wf_native_enter_with(port, "port");
    return wf_native_leave(status ? status : wf_port_close(port));
}

/* MPI may keep the engine running after weft_finalize(), and the program's variable may be gone by then. */
static wf_status deliver(struct wf_comm *made, void *bridge)
{
    if (wf_native_world) return wf_native_export_group(WF_OK, made, bridge);
    wf_comm_release(made);
    return wf_fail(WF_ERR_STATE, "Weft has been finalised");
}

static wf_status meet(bool accepting, const weft_group *group, const char *port, double timeout, weft_group **bridge,
                      weft_request **request)
{
    struct wf_rendezvous terms = {
        .accepting = accepting, .port = port, .deadline = wf_deadline(timeout), .deliver = deliver, .place = bridge};
    struct wf_comm *comm;
    struct wf_request *started;
    wf_status status = enter_side(group, bridge, "bridge", &comm);
    if (!status) status = wf_rendezvous_start(comm, 0, &terms, &started);
    if (status) return status;
    if (!request) {
        (void)wf_wait(started);
        return wf_native_collect(started, NULL);
    }
    *request = wf_native_export_request(started);
    wf_progress_leave_work();
    return WF_OK;
}

weft_status weft_accept(weft_group *group, const char *port, double timeout, weft_group **bridge,
                        weft_request **request)
{
    return wf_native_leave(meet(true, group, port, timeout, bridge, request));
}

weft_status weft_connect(weft_group *group, const char *port, double timeout, weft_group **bridge,
                         weft_request **request)
{
    return wf_native_leave(meet(false, group, port, timeout, bridge, request));
}

weft_status weft_join(int socket, weft_group **bridge)
{
    struct wf_comm *made = NULL;
    wf_status status = wf_native_enter_with(bridge, "bridge");
    if (!status) status = wf_comm_join(socket, &made);
    return wf_native_leave(wf_native_export_group(status, made, bridge));
}

weft_status weft_disconnect(weft_group **group)
{
    struct wf_comm *comm;
    wf_status status = wf_native_enter();
    if (!status) status = wf_native_retire_group(group, &comm);
    if (!status) wf_comm_disconnect(comm);
    return wf_native_leave(status);
}

/* ---- Names ---- */

weft_status weft_publish(const char *name, const char *port)
{
    wf_status status = wf_native_enter_with(name, "name");
    if (!status) status = wf_native_check_pointer(port, "port");
    return wf_native_leave(status ? status : wf_name_publish(name, port));
}

weft_status weft_unpublish(const char *name)
{
    wf_status status = wf_native_enter_with(name, "name");
    return wf_native_leave(status ? status : wf_name_unpublish(name, NULL));
}

weft_status weft_lookup(const char *name, double timeout, char port[WEFT_PORT_SIZE])
{
    wf_status status = wf_native_enter_with(name, "name");
    if (!status) status = wf_native_check_pointer(port, "port");
    return wf_native_leave(status ? status : wf_name_look_up(name, wf_deadline(timeout), port, WEFT_PORT_SIZE));
}

/* ---- Spawning ---- */

static wf_status read_order(const weft_program *given, size_t count, struct wf_spawn_order *order)
{
    if (!given || count < 1 || count > INT_MAX) return wf_fail(WF_ERR_ARG, "programs is NULL, or count is %zu", count);
    struct wf_program *programs = calloc(count, sizeof *programs);
    if (!programs) return wf_no_memory();
    order->programs = programs;
    order->count = (int)count;
    for (size_t i = 0; i < count; i++, given++) {
        if (!given->command || given->processes < 1)
            return wf_fail(WF_ERR_ARG, "program %zu needs a command and at least one process", i);
        programs[i] = (struct wf_program){
            given->command, given->processes, (char **)given->arguments, (char **)given->environment, given->directory,
            given->path,    given->host};
    }
    return WF_OK;
}

weft_status weft_spawn(weft_group *group, const weft_program *programs, size_t count, double timeout,
                       weft_group **children)
{
    struct wf_spawn_order order = {.deadline = wf_deadline(timeout)};
    struct wf_comm *comm, *made = NULL;
    wf_status status = enter_side(group, children, "children", &comm);
    if (!status && comm->rank == 0) order.status = read_order(programs, count, &order);
    if (!status) status = wf_comm_spawn(comm, 0, &order, &(int){0}, &made);
    free((void *)order.programs);
    return wf_native_leave(wf_native_export_group(status, made, children));
}

weft_status weft_parent(weft_group **parent)
{
    static weft_group *handle;
    wf_status status = wf_native_enter_with(parent, "parent");
    struct wf_comm *comm = status ? NULL : wf_parent_take();
    if (comm) status = wf_native_export_group(WF_OK, comm, &handle);
    if (!status) *parent = handle && !wf_native_find_group(handle, "parent", &comm) ? handle : NULL;
    return wf_native_leave(status);
}
