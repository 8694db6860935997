#include "engine/inspect/canvass.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

struct round {
    const struct wf_canvass *canvass;
    int epoll;
    size_t open;
    bool enough;
};

/* ---- One call ---- */

static void explain(struct wf_reply *reply, enum wf_reply_kind kind, const char *what, const char *why)
{
    int length = asprintf(&reply->body, "%s%s%s", what, why ? ": " : "", why ? why : "");
    reply->kind = length < 0 ? WF_REPLY_SILENT : kind;
    reply->bytes = length < 0 ? 0 : (size_t)length;
    if (length < 0) reply->body = NULL;
}

static void judge_failure(struct wf_call *call, int error)
{
    struct wf_reply *reply = &call->reply;
    char address[WF_ADDRESS_TEXT_SIZE];
    free(reply->body);
    reply->body = NULL;
    if (error == ECONNREFUSED || error == ECONNRESET || error == EPIPE || (error == EPERM && call->local))
        reply->kind = WF_REPLY_ABSENT;
    else if (error == EPROTO)
        explain(reply, WF_REPLY_REFUSED, "it runs another version of Weft", NULL);
    else if (error == EMFILE || error == ENFILE || error == ENOMEM)
        explain(reply, WF_REPLY_REFUSED, "it could not be asked", strerror(error));
    else if (call->remote && !call->connected)
        explain(reply, WF_REPLY_UNREACHABLE, wf_address_text(&call->remote->address, address), strerror(error));
    else
        reply->kind = WF_REPLY_SILENT;
}

static void end_call(struct round *round, struct wf_call *call, int error)
{
    if (call->socket >= 0) {
        epoll_ctl(round->epoll, EPOLL_CTL_DEL, call->socket, NULL); /* A forked child may hold it open. */
        wf_control_hang_up(call->socket);
        close(call->socket);
        round->open--;
    }
    call->socket = -1;
    if (error) {
        judge_failure(call, error);
        return;
    }
    call->reply.kind = call->answer.refused ? WF_REPLY_REFUSED : WF_REPLY_ANSWERED;
    call->reply.bytes = call->answer.bytes;
    call->reply.body[call->reply.bytes] = '\0';
    round->enough |= round->canvass->one_will_do && !call->answer.refused;
}

static int send_question(const struct wf_query *query, struct wf_call *call)
{
    struct wf_question_head head = {WF_CONTROL_VERSION, query->topic, call->remote ? call->remote->secret : 0,
                                    call->pass_within, query->bytes};
    int error = wf_control_send(call->socket, &head, sizeof head, &call->head_sent);
    call->connected = call->head_sent > 0;
    return error ? error : wf_control_send(call->socket, query->body, query->bytes, &call->body_sent);
}

static int receive_answer(struct wf_call *call)
{
    struct wf_answer_head *head = &call->answer;
    int error = wf_control_receive(call->socket, head, sizeof *head, &call->head_received);
    if (error) return error;
    if (head->version != WF_CONTROL_VERSION || head->bytes > PTRDIFF_MAX - 1) return -EPROTO;
    if (!call->reply.body && !(call->reply.body = malloc(head->bytes + 1))) return -ENOMEM;
    return wf_control_receive(call->socket, call->reply.body, head->bytes, &call->body_received);
}

static void advance(struct round *round, struct wf_call *call)
{
    int error = send_question(&round->canvass->query, call);
    if (!error) error = receive_answer(call);
    if (error != -EAGAIN) end_call(round, call, -error);
}

static void begin_call(struct round *round, struct wf_call *call)
{
    if (call->remote && !call->remote->address.any.sa_family) {
        explain(&call->reply, WF_REPLY_REFUSED, "it has no port for questions from other hosts", NULL);
        return;
    }
    call->socket =
        call->remote ? wf_control_dial_network(&call->remote->address) : wf_control_dial(call->local, &call->reply.pid);
    if (call->socket < 0) {
        end_call(round, call, -call->socket);
        return;
    }
    round->open++;
    struct epoll_event interest = {EPOLLIN | EPOLLOUT | EPOLLET, {.ptr = call}};
    if (epoll_ctl(round->epoll, EPOLL_CTL_ADD, call->socket, &interest)) end_call(round, call, errno);
}

/* ---- All of them ---- */

/* In a rank, the program needs descriptors too. */
static size_t most_at_once(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return WF_MAX(limit.rlim_cur / 2, 1);
}

static bool await_events(struct round *round)
{
    struct epoll_event events[64];
    int64_t left = round->canvass->deadline - wf_now();
    int count =
        epoll_wait(round->epoll, events, WF_LENGTH(events), left > 0 ? (int)WF_MIN(left / WF_MS + 1, INT_MAX) : 0);
    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr)
            advance(round, events[i].data.ptr);
        else
            round->enough = true;
    }
    /* Answers that are there count, though this process was too slow to read them in time. */
    return !round->enough && (left > 0 || count == WF_LENGTH(events));
}

wf_status wf_canvass(const struct wf_canvass *canvass)
{
    struct wf_call *calls = canvass->calls, *next = calls, *end = calls + canvass->count;
    for (struct wf_call *call = calls; call < end; call++) call->reply.kind = WF_REPLY_SILENT, call->socket = -1;
    struct round round = {.canvass = canvass, .epoll = epoll_create1(EPOLL_CLOEXEC)};
    if (round.epoll < 0) return wf_fail(WF_ERR_SYSTEM, "cannot make an epoll descriptor: %m");
    if (canvass->interruption)
        epoll_ctl(round.epoll, EPOLL_CTL_ADD, *canvass->interruption, &(struct epoll_event){.events = EPOLLIN});
    size_t most = most_at_once();
    do {
        while (next < end && round.open < most) begin_call(&round, next++);
    } while (round.open && await_events(&round));
    for (struct wf_call *call = calls; call < next; call++)
        if (call->socket >= 0) end_call(&round, call, ETIMEDOUT);
    close(round.epoll);
    return WF_OK;
}
