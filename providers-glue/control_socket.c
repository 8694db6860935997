#include "providers-glue/control_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "providers-glue/claim.h"

#define NAME_FORMAT "weft-control-%u-%" PRIx64 "-%d-%d-%" PRIx64

enum { STREAM = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC };

static socklen_t make_address(const struct wf_control_name *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, NAME_FORMAT, geteuid(),
                          wf_control_own_job(name), name->rank, name->size, name->salt);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static int close_with(int socket, int error)
{
    close(socket);
    return -error;
}

/* ---- Listening ---- */

int wf_control_listen(const struct wf_control_name *name)
{
    struct sockaddr_un address;
    socklen_t length = make_address(name, &address);
    int listener = socket(AF_UNIX, STREAM, 0);
    if (listener < 0) return -errno;
    bool listening = !bind(listener, (struct sockaddr *)&address, length) && !listen(listener, SOMAXCONN);
    return listening ? listener : close_with(listener, errno);
}

void wf_control_hang_up(int socket)
{
    if (socket >= 0) shutdown(socket, SHUT_RDWR);
}

/* ---- Connecting ---- */

static int keep_if_ours(int connection, int *pid)
{
    struct ucred other;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &other, &(socklen_t){sizeof other}))
        return close_with(connection, errno);
    *pid = other.pid;
    return other.uid == geteuid() ? connection : close_with(connection, EPERM);
}

int wf_control_accept(int listener, bool local)
{
    int connection = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    return connection < 0 ? -errno : local ? keep_if_ours(connection, &(int){0}) : connection;
}

static int open_network(const char *process)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%s/ns/net", process);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* A socket stays in the network in which it was made. */
static int socket_beside(int warden)
{
    char number[16];
    snprintf(number, sizeof number, "%d", warden);
    int ours = open_network("thread-self"), theirs = open_network(number), made = -1;
    if (ours >= 0 && theirs >= 0 && setns(theirs, CLONE_NEWNET) == 0) {
        made = socket(AF_UNIX, STREAM, 0);
        setns(ours, CLONE_NEWNET);
    }
    if (ours >= 0) close(ours);
    if (theirs >= 0) close(theirs);
    return made;
}

int wf_control_dial(const struct wf_control_name *name, int *pid)
{
    struct sockaddr_un address;
    socklen_t length = make_address(name, &address);
    int connection = name->warden ? socket_beside(name->warden) : socket(AF_UNIX, STREAM, 0);
    if (connection < 0) return -errno;
    if (connect(connection, (struct sockaddr *)&address, length)) return close_with(connection, errno);
    if ((connection = keep_if_ours(connection, pid)) < 0) return connection;
    /* A forked child can hold the socket of a process that has died. */
    return *pid > 0 && kill(*pid, 0) && errno == ESRCH ? close_with(connection, ECONNREFUSED) : connection;
}

int wf_control_dial_network(const union wf_socket_address *address)
{
    int connection = socket(address->any.sa_family, STREAM, 0);
    if (connection < 0) return -errno;
    bool begun = connect(connection, &address->any, (socklen_t)wf_address_size(address)) == 0 || errno == EINPROGRESS;
    return begun ? connection : close_with(connection, errno);
}

/* ---- Moving bytes ---- */

int wf_control_send(int socket, const void *bytes, size_t size, size_t *done)
{
    while (*done < size) {
        ssize_t sent = send(socket, (const char *)bytes + *done, size - *done, MSG_NOSIGNAL);
        if (sent < 0) return -errno;
        *done += (size_t)sent;
    }
    return 0;
}

int wf_control_receive(int socket, void *bytes, size_t size, size_t *done)
{
    while (*done < size) {
        ssize_t received = recv(socket, (char *)bytes + *done, size - *done, 0);
        if (received <= 0) return received ? -errno : -ECONNRESET;
        *done += (size_t)received;
    }
    return 0;
}

/* ---- Listing ---- */

/* A connection bears its listener's name too, but not this flag. */
static bool read_name(const char *line, struct wf_control_name *name)
{
    const char *path = strstr(line, " @");
    unsigned user;
    return path && strstr(line, " 00010000 ") &&
           sscanf(path + 2, NAME_FORMAT, &user, &name->job, &name->rank, &name->size, &name->salt) == 5 &&
           user == geteuid() && name->rank >= 0 && name->rank < name->size;
}

static int compare_names(const void *left, const void *right)
{
    const struct wf_control_name *a = left, *b = right;
    return a->job != b->job ? (a->job > b->job) - (a->job < b->job) : a->rank - b->rank;
}

static int read_warden(const char *line)
{
    static const char prefix[] = " @weft-" WF_OWN_NETWORK_CLAIM "-";
    const char *path = strstr(line, prefix);
    int warden = path && strstr(line, " 00010000 ") ? (int)strtol(path + strlen(prefix), NULL, 10) : 0;
    return warden > 0 && wf_claim_is_ours(WF_OWN_NETWORK_CLAIM, (uint64_t)warden) ? warden : 0;
}

static void list_names(FILE *sockets, int warden, FILE *found)
{
    for (char line[256], path[32]; fgets(line, sizeof line, sockets);) {
        struct wf_control_name name = {.warden = warden};
        int other = warden ? 0 : read_warden(line);
        if (read_name(line, &name)) {
            name.job = wf_control_seen_job(name.job, warden);
            fwrite(&name, sizeof name, 1, found);
        }
        snprintf(path, sizeof path, "/proc/%d/net/unix", other);
        FILE *others = other ? fopen(path, "re") : NULL;
        if (others) list_names(others, other, found), fclose(others);
    }
}

wf_status wf_control_list(struct wf_control_name **names, size_t *count)
{
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets) return wf_fail(WF_ERR_SYSTEM, "cannot list this host's sockets in /proc/net/unix: %m");
    char *bytes = NULL;
    size_t size = 0;
    FILE *found = open_memstream(&bytes, &size);
    if (found) list_names(sockets, 0, found);
    fclose(sockets);
    if (!found || fclose(found)) {
        free(bytes);
        return wf_no_memory();
    }
    *names = (struct wf_control_name *)(void *)bytes;
    *count = size / sizeof **names;
    qsort(*names, *count, sizeof **names, compare_names);
    return WF_OK;
}
