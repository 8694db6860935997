#include "engine/inspect/canvass.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "providers-glue/path.h"

#define TIME_FOR_A_PATH (250 * WF_MS) /* Before the next is tried, if there are several. */

struct round {
    const struct wf_canvass *canvass;
    int epoll;
    size_t open;
    bool enough;
    struct ifaddrs *own_addresses;
    int64_t change_paths_at;
};

/* ---- One visit ---- */

static void explain(struct wf_reply *reply, enum wf_reply_kind kind, const char *what, const char *why)
{
    int length = asprintf(&reply->body, "%s%s%s", what, why ? ": " : "", why ? why : "");
    reply->kind = length < 0 ? WF_REPLY_SILENT : kind;
    reply->bytes = length < 0 ? 0 : (size_t)length;
    if (length < 0) reply->body = NULL;
}

static wf_status list_paths(const struct round *round, const struct wf_visit *visit, struct wf_paths *paths)
{
    return wf_paths_list_among(round->own_addresses, round->canvass->own_contact, &visit->remote->contact, paths);
}

static void judge_failure(const struct round *round, struct wf_visit *visit, int error)
{
    struct wf_reply *reply = &visit->reply;
    struct wf_paths paths;
    char address[WF_ADDRESS_TEXT_SIZE];
    free(reply->body);
    reply->body = NULL;
    if (error == ECONNREFUSED || error == ECONNRESET || error == EPIPE || (error == EPERM && visit->local))
        reply->kind = WF_REPLY_ABSENT;
    else if (error == EPROTO)
        explain(reply, WF_REPLY_REFUSED, "it runs another version of Weft", NULL);
    else if (error == EMFILE || error == ENFILE || error == ENOMEM)
        explain(reply, WF_REPLY_REFUSED, "it could not be asked", strerror(error));
    else if (visit->remote && !visit->connected && !list_paths(round, visit, &paths))
        explain(reply, WF_REPLY_UNREACHABLE, wf_address_text(paths.best, address), strerror(error));
    else
        reply->kind = WF_REPLY_SILENT;
}

static void hang_up(struct round *round, struct wf_visit *visit)
{
    if (visit->socket < 0) return;
    epoll_ctl(round->epoll, EPOLL_CTL_DEL, visit->socket, NULL); /* A forked child may hold it open. */
    wf_control_hang_up(visit->socket);
    close(visit->socket);
    visit->socket = -1;
    round->open--;
}

static void begin_visit(struct round *round, struct wf_visit *visit);

static void try_next_path(struct round *round, struct wf_visit *visit)
{
    hang_up(round, visit);
    visit->path = (visit->path + 1) % visit->path_count;
    visit->head_sent = visit->body_sent = 0;
    visit->connected = false;
    begin_visit(round, visit);
}

static void end_visit(struct round *round, struct wf_visit *visit, int error)
{
    if (error && error != ETIMEDOUT && !visit->head_received && ++visit->paths_failed < visit->path_count) {
        try_next_path(round, visit);
        return;
    }
    hang_up(round, visit);
    if (error) {
        judge_failure(round, visit, error);
        return;
    }
    visit->reply.kind = visit->answer.refused ? WF_REPLY_REFUSED : WF_REPLY_ANSWERED;
    visit->reply.bytes = visit->answer.bytes;
    visit->reply.body[visit->reply.bytes] = '\0';
    round->enough |= round->canvass->one_will_do && !visit->answer.refused;
}

static int send_question(const struct wf_query *query, struct wf_visit *visit)
{
    struct wf_question_head head = {WF_CONTROL_VERSION, query->topic, visit->remote ? visit->remote->secret : 0,
                                    visit->pass_within, query->bytes};
    int error = wf_control_send(visit->socket, &head, sizeof head, &visit->head_sent);
    visit->connected = visit->head_sent > 0;
    return error ? error : wf_control_send(visit->socket, query->body, query->bytes, &visit->body_sent);
}

static int receive_answer(struct wf_visit *visit)
{
    struct wf_answer_head *head = &visit->answer;
    int error = wf_control_receive(visit->socket, head, sizeof *head, &visit->head_received);
    if (error) return error;
    if (head->version != WF_CONTROL_VERSION || head->bytes > PTRDIFF_MAX - 1) return -EPROTO;
    if (!visit->reply.body && !(visit->reply.body = malloc(head->bytes + 1))) return -ENOMEM;
    return wf_control_receive(visit->socket, visit->reply.body, head->bytes, &visit->body_received);
}

static void advance(struct round *round, struct wf_visit *visit)
{
    if (visit->socket < 0) return;
    int error = send_question(&round->canvass->query, visit);
    if (!error) error = receive_answer(visit);
    if (error != -EAGAIN) end_visit(round, visit, -error);
}

/* False if there is no way to try, which the reply then explains. */
static bool dial_remote(struct round *round, struct wf_visit *visit)
{
    const struct wf_contact *contact = &visit->remote->contact;
    struct wf_paths paths;
    if (!contact->port || !wf_contact_is_valid(contact)) {
        explain(&visit->reply, WF_REPLY_REFUSED,
                "it has no port for questions; WEFT_PORT_RANGE needs four for each rank", NULL);
        return false;
    }
    if (list_paths(round, visit, &paths)) {
        explain(&visit->reply, WF_REPLY_UNREACHABLE, wf_last_error(), NULL);
        return false;
    }
    visit->path_count = paths.count;
    visit->socket = wf_control_dial_network(&paths.best[visit->path % paths.count]);
    return true;
}

static void begin_visit(struct round *round, struct wf_visit *visit)
{
    if (!visit->remote)
        visit->socket = wf_control_dial(visit->local, &visit->reply.pid);
    else if (!dial_remote(round, visit))
        return;
    if (visit->socket < 0) {
        end_visit(round, visit, -visit->socket);
        return;
    }
    round->open++;
    struct epoll_event interest = {EPOLLIN | EPOLLOUT | EPOLLET, {.ptr = visit}};
    if (epoll_ctl(round->epoll, EPOLL_CTL_ADD, visit->socket, &interest)) end_visit(round, visit, errno);
}

/* ---- All of them ---- */

/* In a rank, the program needs descriptors too. */
static size_t most_at_once(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return WF_MAX(limit.rlim_cur / 2, 1);
}

static void change_slow_paths(struct round *round)
{
    const struct wf_canvass *canvass = round->canvass;
    round->change_paths_at = wf_now() + TIME_FOR_A_PATH;
    for (struct wf_visit *visit = canvass->visits; visit < canvass->visits + canvass->count; visit++)
        if (visit->socket >= 0 && !visit->connected && visit->path_count > 1) try_next_path(round, visit);
}

static bool await_events(struct round *round)
{
    struct epoll_event events[64];
    int64_t now = wf_now(), left = WF_MIN(round->canvass->deadline, round->change_paths_at) - now;
    int count = epoll_wait(round->epoll, events, WF_LENGTH(events), left > 0 ? (int)(left / WF_MS) + 1 : 0);
    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr)
            advance(round, events[i].data.ptr);
        else
            round->enough = true;
    }
    /* What is there counts, though this process was too slow to see it in time. */
    if (round->enough || count == WF_LENGTH(events)) return !round->enough;
    if (now >= round->change_paths_at) change_slow_paths(round);
    return now < round->canvass->deadline;
}

static void make_visits(struct round *round)
{
    const struct wf_canvass *canvass = round->canvass;
    struct wf_visit *next = canvass->visits, *end = next + canvass->count;
    size_t most = most_at_once();
    if (canvass->interruption)
        epoll_ctl(round->epoll, EPOLL_CTL_ADD, *canvass->interruption, &(struct epoll_event){.events = EPOLLIN});
    do {
        while (next < end && round->open < most) begin_visit(round, next++);
    } while (round->open && await_events(round));
    for (struct wf_visit *visit = canvass->visits; visit < next; visit++)
        if (visit->socket >= 0) end_visit(round, visit, ETIMEDOUT);
}

wf_status wf_canvass(const struct wf_canvass *canvass)
{
    for (size_t i = 0; i < canvass->count; i++)
        canvass->visits[i].reply.kind = WF_REPLY_SILENT, canvass->visits[i].socket = -1;
    struct round round = {
        .canvass = canvass, .epoll = epoll_create1(EPOLL_CLOEXEC), .change_paths_at = wf_now() + TIME_FOR_A_PATH};
    if (round.epoll < 0) return wf_fail(WF_ERR_SYSTEM, "cannot make an epoll descriptor: %m");
    wf_status status = WF_OK;
    if (canvass->own_contact && getifaddrs(&round.own_addresses))
        status = wf_fail(WF_ERR_SYSTEM, "cannot list the network interfaces: %m");
    if (!status) make_visits(&round);
    if (round.own_addresses) freeifaddrs(round.own_addresses);
    close(round.epoll);
    return status;
}
