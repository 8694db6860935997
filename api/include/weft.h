/* Weft: messages between processes.
 *
 *     weft_group *world;
 *     weft_init(&world);
 *     if (weft_rank(world) == 0) weft_send(world, 1, 7, "hello", 6);
 *     if (weft_rank(world) == 1) weft_receive(world, 0, 7, text, sizeof text, NULL);
 *     weft_finalize();
 *
 * Build with `mpicc`, or with `pkg-config --cflags --libs weft`, and run under `mpiexec` or alone. Every call is
 * thread-safe, and none aborts or prints: a failure is a status, and weft_last_error() tells its cause. A program may
 * use MPI as well; the two share one engine but no messages. */
#ifndef WEFT_H
#define WEFT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef enum weft_status {
    WEFT_OK = 0,
    WEFT_ERR_ARGUMENT = 1,  /* A bad handle, rank, tag or pointer. Nothing was done. */
    WEFT_ERR_STATE = 2,     /* Before weft_init(), or after weft_finalize(). */
    WEFT_ERR_TRUNCATED = 3, /* A message was longer than its buffer, which holds the part that fits. */
    WEFT_ERR_PEER = 4,      /* The other process has ended or cannot be reached. */
    WEFT_ERR_TIMEOUT = 5,
    WEFT_ERR_CANCELLED = 6,
    WEFT_ERR_MEMORY = 7,
    WEFT_ERR_SETTING = 8, /* A WEFT_* variable has a bad value. */
    WEFT_ERR_SYSTEM = 9,
    WEFT_ERR_PORT = 10,
    WEFT_ERR_NAME = 11,
    WEFT_ERR_SPAWN = 12
} weft_status;

/* The cause of the calling thread's last failure, as a sentence. It lasts until that thread's next call. */
const char *weft_last_error(void);

/* Such as "0.1.0". */
const char *weft_version(void);

/* Timeouts are in seconds. 0 looks once, and WEFT_FOREVER has no limit. */
#define WEFT_FOREVER (-1.0)

/* ---- Starting and stopping ---- */

/* Processes that can message each other, ranked from 0. Messages in one group are never seen in another. A bridge is a
 * group with two sides, in which a rank always names a process of the other side: MPI's intercommunicator. */
typedef struct weft_group weft_group;

/* All ranks of a job call both. They nest: only the last weft_finalize() delivers what has been sent, and stops. */
weft_status weft_init(weft_group **world);
weft_status weft_finalize(void);

/* This process's rank and the size of its side, and the size of the other side, which is 0 unless the group is a
 * bridge. They give -1 for a bad handle. */
int weft_rank(const weft_group *group);
int weft_size(const weft_group *group);
int weft_remote_size(const weft_group *group);

/* ---- Messages ----
 *
 * A receive takes the oldest message with its source and tag. Tags are 0 or above. */

#define WEFT_ANY (-1) /* As the source or tag of a receive or probe. */

typedef struct weft_message {
    int source, tag;
    size_t length; /* As received; for a probe, as sent. */
} weft_message;

/* Returns once `data` may be used again, which for a long message is not before its receive has begun. */
weft_status weft_send(weft_group *group, int dest, int tag, const void *data, size_t length);

/* `message` may be NULL, here and below. */
weft_status weft_receive(weft_group *group, int source, int tag, void *buffer, size_t capacity, weft_message *message);

/* Describes the message that a receive would get, and leaves it there. */
weft_status weft_probe(weft_group *group, int source, int tag, double timeout, weft_message *message);

/* ---- Requests ----
 *
 * An operation that has been started advances in the background, and its buffer is Weft's until it has finished. Each
 * request ends in one of three ways: a wait or test finds it finished, its callback runs, or it is detached. */

typedef struct weft_request weft_request;

weft_status weft_start_send(weft_group *group, int dest, int tag, const void *data, size_t length,
                            weft_request **request);
weft_status weft_start_receive(weft_group *group, int source, int tag, void *buffer, size_t capacity,
                               weft_request **request);

/* Returns the operation's status, and sets *request to NULL; or WEFT_ERR_TIMEOUT, and leaves it running. A request that
 * is NULL counts as finished. */
weft_status weft_wait(weft_request **request, double timeout, weft_message *message);

/* The same without waiting. An unfinished request is no error: it gives WEFT_OK, and false in *finished. */
weft_status weft_test(weft_request **request, bool *finished, weft_message *message);

/* Waits for one of those that are not NULL, as weft_wait() does, and tells which. If all are NULL, *index is `count`.
 */
weft_status weft_wait_any(weft_request **requests, size_t count, double timeout, size_t *index, weft_message *message);

/* Stops at the first that fails, and leaves those after it as they are. `messages` is NULL or has `count` entries. */
weft_status weft_wait_all(weft_request **requests, size_t count, double timeout, weft_message *messages);

/* The request then soon finishes with WEFT_ERR_CANCELLED or, if it was too late, as usual. */
weft_status weft_cancel(weft_request *request);

/* Lets it finish unobserved. */
weft_status weft_detach(weft_request *request);

/* ---- Callbacks and event loops ---- */

/* Runs in a thread of the program that is in weft_progress(), a wait or a test. It may call Weft. With a failure,
 * weft_last_error() tells the cause. */
typedef void weft_callback(void *context, weft_status status, const weft_message *message);

/* Takes over the request, and calls back once when it has finished; never from within this call. */
weft_status weft_when_finished(weft_request *request, weft_callback *callback, void *context);

/* Runs the callbacks that are due, waiting for one if there is none. */
weft_status weft_progress(double timeout);

/* A descriptor for poll(), epoll and the like. Do not read or close it. After weft_arm(), it becomes readable as soon
 * as a request finishes, a message arrives or a callback is due. So a loop that loses no wake-up is:
 *
 *     weft_arm();  then weft_progress(0), tests or probes;  then poll() */
weft_status weft_descriptor(int *descriptor);
weft_status weft_arm(void);

/* ---- Collectives ----
 *
 * All members of the group make the same calls in the same order, with the same lengths. `request` is NULL to wait for
 * the result, and otherwise receives a request for it. On a bridge, data goes from each side to the other. */

/* As `root` on a bridge: the root itself passes WEFT_ROOT, the rest of its side WEFT_NOT_ROOT, and the other side the
 * root's rank. */
#define WEFT_ROOT (-2)
#define WEFT_NOT_ROOT (-3)

typedef enum weft_type { WEFT_INT32, WEFT_UINT32, WEFT_INT64, WEFT_UINT64, WEFT_FLOAT, WEFT_DOUBLE } weft_type;
typedef enum weft_op { WEFT_SUM, WEFT_PRODUCT, WEFT_MIN, WEFT_MAX, WEFT_BIT_AND, WEFT_BIT_OR, WEFT_BIT_XOR } weft_op;

weft_status weft_barrier(weft_group *group, weft_request **request);
weft_status weft_broadcast(weft_group *group, int root, void *buffer, size_t length, weft_request **request);

/* `all` holds a block of `length` bytes for each rank. With a root, it matters only there. */
weft_status weft_gather(weft_group *group, int root, const void *mine, void *all, size_t length,
                        weft_request **request);
weft_status weft_scatter(weft_group *group, int root, const void *all, void *mine, size_t length,
                         weft_request **request);
weft_status weft_allgather(weft_group *group, const void *mine, void *all, size_t length, weft_request **request);
weft_status weft_alltoall(weft_group *group, const void *out, void *in, size_t length, weft_request **request);

/* Combine `count` values element by element. `result` may be `values`, except on a bridge. weft_allreduce() gives the
 * same bits on every rank and in every run. */
weft_status weft_reduce(weft_group *group, int root, const void *values, void *result, size_t count, weft_type type,
                        weft_op op, weft_request **request);
weft_status weft_allreduce(weft_group *group, const void *values, void *result, size_t count, weft_type type,
                           weft_op op, weft_request **request);

/* ---- New groups ----
 *
 * These are collective too. */

/* Those who pass the same colour form a group, in order of key and then of rank. A negative colour gives NULL. */
weft_status weft_split(weft_group *group, int colour, int key, weft_group **part);

/* Joins two groups that share no member. Rank 0 of each leads, and names the other leader by its rank in `common`, a
 * group that holds both. Calls that run at once between the same leaders differ in `tag`. */
weft_status weft_bridge(weft_group *side, weft_group *common, int other_leader, int tag, weft_group **bridge);

/* Makes one group of a bridge's two sides. The side that passes false comes first. */
weft_status weft_merge(weft_group *bridge, bool last, weft_group **merged);

/* Not collective. Operations under way go on. Sets *group to NULL. */
weft_status weft_group_free(weft_group **group);

/* ---- Other jobs ----
 *
 * Jobs that were started apart, on one host or several, are joined by a bridge. If one then dies, the other's
 * operations with it give WEFT_ERR_PEER, and it can disconnect and go on. */

/* A port is one word of text, and all that a client needs. Whoever has it can connect, so treat it as a password. */
#define WEFT_PORT_SIZE 256

weft_status weft_open_port(char port[WEFT_PORT_SIZE]);

/* Clients that are queued, and accepts that are waiting, get WEFT_ERR_PORT. */
weft_status weft_close_port(const char *port);

/* Both are collective, with `request` as above. `port` and `timeout` matter only in rank 0, which for an accept is the
 * port's owner. Clients queue until they are accepted, and any number of both calls may be under way. *bridge is NULL
 * until the call has succeeded. Cancelling rank 0's request cancels all members'. */
weft_status weft_accept(weft_group *group, const char *port, double timeout, weft_group **bridge,
                        weft_request **request);
weft_status weft_connect(weft_group *group, const char *port, double timeout, weft_group **bridge,
                         weft_request **request);

/* Bridges this process to the one that makes the same call at the other end of a stream socket, which is left clean. */
weft_status weft_join(int socket, weft_group **bridge);

/* Like weft_group_free(), but collective: delivers what has been sent, and closes the links that nothing else needs. It
 * does not wait for the dead. */
weft_status weft_disconnect(weft_group **group);

/* Names for ports, which this user's other jobs can see. Any text will do. A name lasts until it is unpublished or its
 * process finalises or dies; until then, publishing it again gives WEFT_ERR_NAME. */
weft_status weft_publish(const char *name, const char *port);
weft_status weft_unpublish(const char *name);

/* Waits for the name to be published, and gives WEFT_ERR_NAME if it is not in time. */
weft_status weft_lookup(const char *name, double timeout, char port[WEFT_PORT_SIZE]);

typedef struct weft_program {
    const char *command;
    int processes;
    /* The rest may be NULL. The lists end in NULL. */
    const char *const *arguments;   /* Those that follow the command. */
    const char *const *environment; /* "NAME=value", over what is inherited. */
    const char *directory;          /* To start in. */
    const char *path;               /* Directories to search before PATH, with colons between them. */
    const char *host;
} weft_program;

/* Collective: starts the programs that rank 0 names as one new job, and waits until that has initialised. */
weft_status weft_spawn(weft_group *group, const weft_program *programs, size_t count, double timeout,
                       weft_group **children);

/* The other end of that bridge. NULL if this job was not spawned, or has let go of it. */
weft_status weft_parent(weft_group **parent);

/* ---- Pausing ----
 *
 * These are not collective: any one process pauses or resumes its whole job, as `weft pause` and `weft resume` do. */

/* Returns once all ranks have brought their links to rest, and closed their endpoints and registrations. Programs run
 * on, and an operation that involves another process waits until the job resumes. After a failure the job runs on: it
 * gives WEFT_ERR_TIMEOUT if a rank is stopped, and WEFT_ERR_STATE if one has a port open or is connected to another
 * job. A pause ends if its caller finalises. */
weft_status weft_pause(double timeout);

/* Returns once all ranks have new endpoints. It does nothing to a job that runs. */
weft_status weft_resume(double timeout);

#ifdef __cplusplus
}
#endif

#endif
