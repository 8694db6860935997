#include "providers-glue/call.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "providers-glue/hash.h"
#include "providers-glue/list.h"
#include "providers-glue/process.h"

#define HEAD_START (250 * WF_MS) /* Of each path over the next. */
#define FIRST_PAUSE (100 * WF_MS)
#define SHORTEST_RINGING (2 * WF_SECOND) /* Before a fresh connection replaces one whose retries have grown rare. */
#define PATIENCE_AFTER_REFUSAL (3 * WF_SECOND)
#define TICK (10 * WF_MS)
#define LONGEST_TICK (500 * WF_MS)

/* Past a first burst, calls begin at a steady pace. */
#define PACE (250 * WF_US)
#define BURST (64 * PACE)

enum { STRANGER = EREMOTE, EVENTS_AT_ONCE = 64 };

struct attempt {
    struct wf_call *call;
    union wf_socket_address address;
    enum { WAITING, RINGING, CONNECTED, HOPELESS } state;
    int socket, error;
    int64_t due, pause;
};

struct wf_call {
    struct wf_list timed; /* While an attempt waits or rings. */
    wf_call_ended *ended;
    void *owner;
    struct wf_beacon_query query; /* With job 0 for a call that holds. */
    int64_t deadline;
    int count;
    struct attempt attempts[];
};

static struct {
    int epoll, timer;
    struct wf_list timed;
    int64_t patience, timer_due, next_start;
    union wf_socket_address source;
    bool has_source;
} calls = {.epoll = -1, .timer = -1, .timed = WF_LIST_EMPTY(calls.timed)};

static void wake_by(int64_t due)
{
    if (due >= calls.timer_due) return;
    calls.timer_due = due;
    timerfd_settime(calls.timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = wf_timespec(due)}, NULL);
}

/* ---- Attempts ---- */

static void hang_up(struct attempt *attempt)
{
    if (attempt->socket < 0) return;
    epoll_ctl(calls.epoll, EPOLL_CTL_DEL, attempt->socket, NULL); /* A forked child may keep it open. */
    close(attempt->socket);
    attempt->socket = -1;
}

static void give_up(struct attempt *attempt, int error)
{
    hang_up(attempt);
    attempt->state = HOPELESS;
    /* The kernel does not say why the keep-alives of a connection went unanswered. */
    attempt->error = error == ETIMEDOUT && wf_path_lacks_route(&attempt->address) ? ENETUNREACH : error;
}

/* A refusal is final. A lost route or an unanswered neighbour is what a short outage looks like too. */
static void fail(struct attempt *attempt, int error)
{
    struct wf_call *call = attempt->call;
    struct attempt *next = attempt + 1;
    int64_t now = wf_now();
    bool was_held = attempt->state == CONNECTED && (!call->query.job || error != ECONNRESET);
    give_up(attempt, error);
    if (next < call->attempts + call->count && next->state == WAITING && !next->error) next->due = now;
    if (error == ECONNREFUSED && attempt == call->attempts)
        call->deadline = WF_MIN(call->deadline, now + PATIENCE_AFTER_REFUSAL);
    if (was_held || error == ECONNREFUSED) return;
    attempt->state = WAITING;
    attempt->due = now + attempt->pause / 2 + (int64_t)(wf_random() % (uint64_t)attempt->pause);
    attempt->pause = WF_MIN(2 * attempt->pause, calls.patience / 10);
}

static void set_option(int connection, int level, int name, int64_t value)
{
    setsockopt(connection, level, name, &(int){(int)value}, sizeof(int));
}

static void set_options(int connection)
{
    set_option(connection, SOL_SOCKET, SO_REUSEADDR, true); /* Or it would keep listeners off its own port. */
    set_option(connection, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, true);
    set_option(connection, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(connection, IPPROTO_TCP, TCP_KEEPIDLE, WF_MAX(calls.patience / WF_SECOND / 3, 1));
    set_option(connection, IPPROTO_TCP, TCP_KEEPINTVL, WF_MAX(calls.patience / WF_SECOND / 20, 1));
    set_option(connection, IPPROTO_TCP, TCP_USER_TIMEOUT, calls.patience / WF_MS);
    /* End with a reset. libfabric 1.17 may mistake an orderly end for "try again", and then never closes its side. */
    setsockopt(connection, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = true}, sizeof(struct linger));
}

/* From the address that the provider will call from, so that both take the same route. */
static void dial(struct attempt *attempt, int64_t now)
{
    socklen_t size = (socklen_t)wf_address_size(&attempt->address);
    hang_up(attempt);
    attempt->state = RINGING;
    attempt->due = now + WF_MAX(calls.patience / 4, SHORTEST_RINGING);
    int connection = attempt->socket =
        socket(attempt->address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection >= 0) set_options(connection);
    if (connection < 0 || (calls.has_source && bind(connection, &calls.source.any, size)) ||
        (connect(connection, &attempt->address.any, size) && errno != EINPROGRESS) ||
        epoll_ctl(calls.epoll, EPOLL_CTL_ADD, connection, &(struct epoll_event){EPOLLOUT, {.ptr = attempt}}))
        fail(attempt, errno);
}

static void rang_through(struct attempt *attempt)
{
    const struct wf_beacon_query *query = &attempt->call->query;
    int error = 0;
    getsockopt(attempt->socket, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (!error && query->job && send(attempt->socket, query, sizeof *query, MSG_NOSIGNAL) < 0) error = errno;
    if (!error && epoll_ctl(calls.epoll, EPOLL_CTL_MOD, attempt->socket, &(struct epoll_event){EPOLLIN, {attempt}}))
        error = errno;
    attempt->error = 0;
    if (error == ECONNRESET) attempt->state = CONNECTED; /* It was, before we looked. */
    if (error)
        fail(attempt, error);
    else
        attempt->state = CONNECTED;
}

/* Whether the process that is sought has answered. */
static bool listen_to(struct attempt *attempt, struct wf_beacon_reply *reply)
{
    const struct wf_beacon_query *query = &attempt->call->query;
    ssize_t bytes = recv(attempt->socket, reply, sizeof *reply, 0);
    if (bytes == sizeof *reply && query->job && reply->job == query->job && reply->rank == query->rank) return true;
    if (bytes >= 0 || errno != EAGAIN) fail(attempt, bytes < 0 ? errno : bytes ? STRANGER : ECONNRESET);
    return false;
}

/* ---- Calls ---- */

bool wf_call_is_connected(const struct wf_call *call)
{
    return call && call->attempts->state == CONNECTED;
}

void wf_call_cancel(struct wf_call *call)
{
    if (!call) return;
    for (int i = 0; i < call->count; i++) hang_up(&call->attempts[i]);
    wf_list_remove(&call->timed);
    free(call);
}

static void end(struct wf_call *call, struct wf_call_result result)
{
    wf_call_ended *ended = call->ended;
    void *owner = call->owner;
    wf_call_cancel(call);
    ended(owner, &result);
}

static void end_in_failure(struct wf_call *call)
{
    enum { MOST_TOLD = 3 };
    char text[WF_ERROR_TEXT_SIZE] = "", path[WF_PATH_TEXT_SIZE];
    for (int i = 0; i < WF_MIN(call->count, MOST_TOLD); i++) {
        const struct attempt *attempt = &call->attempts[i];
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, "%s%s: %s", i ? "; " : "", wf_path_text(&attempt->address, path),
                 attempt->error == STRANGER ? "another process answers there" : strerror(attempt->error));
    }
    wf_set_last_error("%s%s", text, call->count > MOST_TOLD ? "; and more" : "");
    end(call, (struct wf_call_result){.error = call->attempts->error});
}

/* Starts what is due, and sees that the call is looked at again in time. May end it. */
static void advance(struct wf_call *call)
{
    int64_t now = wf_now(), due = WF_NEVER;
    bool hope = false;
    for (struct attempt *attempt = call->attempts; attempt < call->attempts + call->count; attempt++) {
        if (attempt->state <= RINGING && now >= call->deadline)
            give_up(attempt, attempt->error ? attempt->error : ETIMEDOUT);
        if (attempt->state <= RINGING && now >= attempt->due) dial(attempt, now);
        if (attempt->state <= RINGING) due = WF_MIN(due, WF_MIN(attempt->due, call->deadline));
        hope |= attempt->state != HOPELESS;
    }
    if (due == WF_NEVER) wf_list_remove(&call->timed);
    if (due != WF_NEVER && wf_list_is_empty(&call->timed)) wf_list_append(&calls.timed, &call->timed);
    if (due != WF_NEVER) wake_by(WF_MIN(WF_MAX(due, now + TICK), now + LONGEST_TICK));
    if (!hope) end_in_failure(call);
}

static struct wf_call *begin(const union wf_socket_address *addresses, int count, uint16_t port,
                             const struct wf_call *plan)
{
    struct wf_call *call = malloc(sizeof *call + (size_t)count * sizeof *call->attempts);
    if (!call) return NULL;
    int64_t now = wf_now();
    calls.next_start = WF_MAX(calls.next_start + PACE, now - BURST);
    int64_t start = WF_MAX(calls.next_start, now);
    *call = *plan;
    call->count = count;
    call->deadline = start + calls.patience;
    for (int i = 0; i < count; i++) {
        call->attempts[i] = (struct attempt){.call = call,
                                             .address = wf_address_unmapped(&addresses[i]),
                                             .socket = -1,
                                             .due = start + i * WF_MIN(HEAD_START, calls.patience / 2 / count),
                                             .pause = FIRST_PAUSE};
        wf_address_set_port(&call->attempts[i].address, port);
    }
    wf_list_append(&calls.timed, &call->timed);
    if (start == now) dial(call->attempts, now);
    wake_by(call->attempts->state == RINGING ? now + HEAD_START : start);
    return call;
}

struct wf_call *wf_call_search(const struct wf_paths *paths, uint16_t port, struct wf_beacon_query query,
                               wf_call_ended *ended, void *owner)
{
    return begin(paths->best, paths->count, port, &(struct wf_call){.ended = ended, .owner = owner, .query = query});
}

struct wf_call *wf_call_hold(const union wf_socket_address *listener, wf_call_ended *ended, void *owner)
{
    return begin(listener, 1, wf_address_port(listener), &(struct wf_call){.ended = ended, .owner = owner});
}

/* ---- Attending ---- */

static void take_news(struct attempt *attempt)
{
    struct wf_beacon_reply reply;
    if (attempt->state == RINGING) {
        rang_through(attempt);
    } else if (listen_to(attempt, &reply)) {
        end(attempt->call, (struct wf_call_result){.address = attempt->address, .caller = reply.caller});
        return;
    }
    advance(attempt->call);
}

/* Time for which this process was stopped does not count against its peers. */
static void tick(void)
{
    struct wf_list due = WF_LIST_EMPTY(due);
    int64_t absence = WF_MAX(wf_now() - calls.timer_due - LONGEST_TICK, 0);
    calls.timer_due = WF_NEVER;
    timerfd_settime(calls.timer, 0, &(struct itimerspec){0}, NULL);
    while (!wf_list_is_empty(&calls.timed)) {
        struct wf_list *node = wf_list_take_first(&calls.timed);
        WF_CONTAINER(node, struct wf_call, timed)->deadline += absence;
        wf_list_append(&due, node);
    }
    while (!wf_list_is_empty(&due)) advance(WF_CONTAINER(wf_list_take_first(&due), struct wf_call, timed));
}

/* One event at a time, because the end of a call may cancel others. */
void wf_calls_attend(void)
{
    struct epoll_event event;
    if (wf_now() >= calls.timer_due) tick();
    for (int i = 0; i < EVENTS_AT_ONCE && epoll_wait(calls.epoll, &event, 1, 0) == 1 && event.data.ptr; i++)
        take_news(event.data.ptr);
}

wf_status wf_calls_start(const struct wf_contact *ours, int64_t patience, int *descriptor)
{
    calls.patience = patience;
    calls.timer_due = WF_NEVER;
    calls.source = wf_contact_binding(ours);
    calls.has_source = !wf_contact_has_several(ours);
    *descriptor = calls.epoll = epoll_create1(EPOLL_CLOEXEC);
    calls.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (calls.epoll < 0 || calls.timer < 0 ||
        epoll_ctl(calls.epoll, EPOLL_CTL_ADD, calls.timer, &(struct epoll_event){.events = EPOLLIN}))
        return wf_fail(WF_ERR_SYSTEM, "cannot make the descriptors that watch other hosts: %m");
    return WF_OK;
}

void wf_calls_stop(void)
{
    if (calls.epoll >= 0) close(calls.epoll);
    if (calls.timer >= 0) close(calls.timer);
    calls.epoll = calls.timer = -1;
    calls.timer_due = WF_NEVER;
}
