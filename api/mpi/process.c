/* Ports, names, and jobs that spawn or join each other. */
#include <stdlib.h>

#include "api/mpi/call.h"
#include "api/mpi/communicator.h"
#include "collectives/dynamic/dynamic.h"
#include "collectives/dynamic/names.h"
#include "collectives/dynamic/port.h"
#include "collectives/dynamic/rendezvous.h"

_Static_assert(WF_PORT_TEXT_SIZE <= MPI_MAX_PORT_NAME, "a port fits the program's buffer");

/* Leaves *deadline alone if the info has no timeout. */
static wf_status read_timeout(const struct wf_mpi_info *info, int64_t *deadline)
{
    const char *text = wf_mpi_info_value(info, "timeout");
    char *end;
    if (!text) return WF_OK;
    double seconds = strtod(text, &end);
    if (end == text || *end || !(seconds >= 0))
        return wf_fail(WF_ERR_ARG, "the info's timeout is '%s', which is not a number of seconds", text);
    *deadline = wf_deadline(seconds);
    return WF_OK;
}

static wf_status check_rooted(const struct wf_comm *comm, int root)
{
    wf_status status = wf_mpi_check_intra(comm, "comm");
    return status ? status : wf_mpi_check_root(comm, root);
}

/* Only the engine's statuses can be passed on to other ranks. */
static wf_status find_info(MPI_Info handle, const char *argument, struct wf_mpi_info **info)
{
    return wf_mpi_find_info(handle, argument, info) ? WF_ERR_ARG : WF_OK;
}

/* ---- Ports ---- */

wf_status wf_mpi_open_port(WF_UNUSED struct wf_mpi_info *info, char *port_name)
{
    return wf_port_open(true, port_name);
}

wf_status wf_mpi_close_port(const char *port_name)
{
    return wf_port_close(port_name);
}

static wf_status meet(bool accepting, const char *port, MPI_Info handle, int root, struct wf_comm *comm,
                      MPI_Comm *newcomm)
{
    struct wf_rendezvous terms = {.accepting = accepting, .port = port, .deadline = WF_NEVER};
    struct wf_comm *made = NULL;
    struct wf_mpi_info *info;
    wf_status status = check_rooted(comm, root);
    if (!status && comm->rank == root && !(terms.status = find_info(handle, "info", &info)))
        terms.status = read_timeout(info, &terms.deadline);
    if (!status) status = wf_rendezvous(comm, root, terms, &made);
    return wf_mpi_comm_deliver_child(status == WF_ERR_TIMEOUT ? WF_ERR_PORT : status, made, comm, NULL, newcomm);
}

wf_status wf_mpi_comm_accept(const char *port_name, MPI_Info info, int root, struct wf_comm *comm, MPI_Comm *newcomm)
{
    return meet(true, port_name, info, root, comm, newcomm);
}

wf_status wf_mpi_comm_connect(const char *port_name, MPI_Info info, int root, struct wf_comm *comm, MPI_Comm *newcomm)
{
    return meet(false, port_name, info, root, comm, newcomm);
}

wf_status wf_mpi_comm_join(int fd, MPI_Comm *intercomm)
{
    struct wf_comm *made;
    wf_status status = wf_comm_join(fd, &made);
    const struct wf_comm *model = wf_mpi_default_comm();
    return wf_mpi_comm_deliver(status, made, model ? wf_mpi_state(model)->errhandler : NULL, NULL, intercomm);
}

wf_status wf_mpi_comm_disconnect(MPI_Comm *comm)
{
    struct wf_comm *leaving;
    wf_status status = wf_mpi_find_comm(*comm, "comm", &leaving);
    if (status) return status;
    wf_comm_hold(leaving);
    if ((status = wf_mpi_comm_free(comm)))
        wf_comm_release(leaving);
    else
        wf_comm_disconnect(leaving);
    return status;
}

/* ---- Names ---- */

wf_status wf_mpi_publish_name(const char *service_name, WF_UNUSED struct wf_mpi_info *info, const char *port_name)
{
    return wf_name_publish(service_name, port_name);
}

wf_status wf_mpi_unpublish_name(const char *service_name, WF_UNUSED struct wf_mpi_info *info, const char *port_name)
{
    return wf_name_unpublish(service_name, port_name);
}

wf_status wf_mpi_lookup_name(const char *service_name, struct wf_mpi_info *info, char *port_name)
{
    int64_t deadline = 0;
    wf_status status = read_timeout(info, &deadline);
    return status ? status : wf_name_look_up(service_name, deadline, port_name, MPI_MAX_PORT_NAME);
}

/* ---- Spawning ---- */

/* The lines of `text`, as a list that ends in NULL and is freed in one piece. */
static char **split_lines(const char *text)
{
    size_t size = strlen(text) + 1, most = size / 2 + 1;
    char **lines = malloc(most * sizeof *lines + size), *rest;
    if (!lines) return NULL;
    char **line = lines;
    for (char *copy = memcpy(lines + most, text, size); (*line = strtok_r(copy, "\n", &rest)); copy = NULL) line++;
    return lines;
}

static wf_status read_hints(MPI_Info handle, struct wf_program *program, int64_t *deadline)
{
    struct wf_mpi_info *info;
    wf_status status = find_info(handle, "info", &info);
    if (status) return status;
    const char *variables = wf_mpi_info_value(info, "env");
    program->host = wf_mpi_info_value(info, "host");
    program->directory = wf_mpi_info_value(info, "wdir");
    program->path = wf_mpi_info_value(info, "path");
    if (variables && !(program->environment = split_lines(variables))) return wf_no_memory();
    return read_timeout(info, deadline);
}

static wf_status read_order(int count, char **commands, char ***arguments, const int counts[], const MPI_Info infos[],
                            struct wf_spawn_order *order)
{
    if (count < 1) return wf_fail(WF_ERR_ARG, "count is %d, but there must be a command", count);
    if (!commands || !counts || !infos)
        return wf_mpi_null(!commands ? "array_of_commands" : !counts ? "array_of_maxprocs" : "array_of_info");
    struct wf_program *programs = calloc((size_t)count, sizeof *programs);
    if (!programs) return wf_no_memory();
    order->programs = programs;
    order->count = count;
    for (int i = 0; i < count; i++)
        programs[i] = (struct wf_program){commands[i], counts[i], .arguments = arguments ? arguments[i] : NULL};
    wf_status status = WF_OK;
    for (int i = 0; i < count && !status; i++) {
        if (!commands[i]) return wf_mpi_null("command");
        if (counts[i] < 1)
            return wf_fail(WF_ERR_ARG, "maxprocs is %d for %s, which is not positive", counts[i], commands[i]);
        status = read_hints(infos[i], &programs[i], &order->deadline);
    }
    return status;
}

wf_status wf_mpi_comm_spawn_multiple(int count, char **array_of_commands, char ***array_of_argv,
                                     const int array_of_maxprocs[], const MPI_Info array_of_info[], int root,
                                     struct wf_comm *comm, MPI_Comm *intercomm, int *array_of_errcodes)
{
    struct wf_spawn_order order = {.deadline = WF_NEVER};
    struct wf_comm *made = NULL;
    int processes = 0;
    wf_status status = check_rooted(comm, root);
    if (!status && comm->rank == root)
        order.status = read_order(count, array_of_commands, array_of_argv, array_of_maxprocs, array_of_info, &order);
    if (!status) status = wf_comm_spawn(comm, root, &order, &processes, &made);
    for (int i = 0; i < order.count; i++) free((void *)order.programs[i].environment);
    free((void *)order.programs);
    for (int i = 0; i < processes && array_of_errcodes != MPI_ERRCODES_IGNORE; i++)
        array_of_errcodes[i] = status ? MPI_ERR_SPAWN : MPI_SUCCESS;
    return wf_mpi_comm_deliver_child(status == WF_ERR_TIMEOUT ? WF_ERR_SPAWN : status, made, comm, NULL, intercomm);
}

wf_status wf_mpi_comm_spawn(const char *command, char **argv, int maxprocs, MPI_Info info, int root,
                            struct wf_comm *comm, MPI_Comm *intercomm, int *array_of_errcodes)
{
    return wf_mpi_comm_spawn_multiple(1, (char **)&command, &argv, &maxprocs, &info, root, comm, intercomm,
                                      array_of_errcodes);
}

/* Once the program has freed or disconnected it, the handle finds no communicator, or a later one. */
wf_status wf_mpi_comm_get_parent(MPI_Comm *parent)
{
    static MPI_Comm handle = MPI_COMM_NULL;
    static uint64_t context;
    struct wf_comm *comm = wf_parent_take();
    if (comm) {
        context = comm->context;
        wf_status status = wf_mpi_comm_export(comm, NULL, &handle);
        if (!status) status = wf_mpi_comm_set_name(comm, "MPI_COMM_PARENT");
        if (status) return status;
    }
    comm = wf_mpi_comm_or_null(handle);
    *parent = comm && comm->context == context ? handle : MPI_COMM_NULL;
    return WF_OK;
}
