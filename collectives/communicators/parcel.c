#include "collectives/communicators/parcel.h"

#include <stdlib.h>

#include "engine/context.h"
#include "engine/message.h"
#include "engine/progress.h"

/* The first message, which holds all of most parcels. The rest of a longer one follows in a second. */
struct head {
    uint64_t status : 8, size : 56;
    char start[WF_KIB - sizeof(uint64_t)]; /* The parcel's first bytes, or the cause of the failure. */
};

enum { START_SIZE = sizeof((struct head *)0)->start };

_Static_assert((int)START_SIZE >= (int)WF_ERROR_TEXT_SIZE, "a cause travels in one message");

static size_t start_size(const struct head *head)
{
    return WF_MIN((size_t)head->size, (size_t)START_SIZE);
}

static size_t used_size(const struct head *head)
{
    return offsetof(struct head, start) + start_size(head);
}

static bool has_rest(const struct head *head)
{
    return !head->status && head->size > START_SIZE;
}

static struct wf_buffer rest_of(const struct wf_parcel *parcel)
{
    if (parcel->size <= START_SIZE) return wf_bytes(NULL, 0);
    return wf_bytes((char *)parcel->bytes + START_SIZE, parcel->size - START_SIZE);
}

static void write_head(struct head *head, wf_status status, const struct wf_parcel *parcel)
{
    const void *content = status ? wf_last_error() : parcel->bytes;
    head->status = (uint8_t)status;
    head->size = (status ? strlen(content) : parcel->size) & (UINT64_MAX >> 8);
    if (head->size) memcpy(head->start, content, start_size(head));
}

static wf_status failure_in(const struct head *head)
{
    wf_status status = head->status <= WF_ERR_UNSUPPORTED ? head->status : WF_ERR_PEER;
    return status ? wf_fail(status, "%.*s", (int)start_size(head), head->start) : WF_OK;
}

/* Makes room for the parcel that `head` announces, and stores its first bytes. */
static wf_status open_parcel(const struct head *head, struct wf_parcel *parcel)
{
    if (head->status || head->size == 0) return failure_in(head);
    parcel->bytes = malloc(head->size);
    if (!parcel->bytes) return wf_no_memory();
    parcel->size = head->size;
    memcpy(parcel->bytes, head->start, start_size(head));
    return WF_OK;
}

static wf_status receive(const struct wf_channel *channel, struct wf_buffer buffer, size_t *bytes)
{
    struct wf_request *request;
    struct wf_outcome outcome = {0};
    wf_status status = wf_receive(channel->comm, &buffer, channel->from, channel->tag, WF_ATTENDED, NULL, &request);
    if (!status) status = wf_finish(request, &outcome);
    *bytes = outcome.bytes;
    return status;
}

static wf_status cut_short(void)
{
    return wf_fail(WF_ERR_PEER, "a peer sent less than it announced");
}

static wf_status receive_parcel(const struct wf_channel *channel, struct wf_parcel *parcel)
{
    struct head head;
    size_t bytes;
    wf_status status = receive(channel, wf_bytes(&head, sizeof head), &bytes);
    if (status) return status;
    if (bytes < offsetof(struct head, start) || bytes != used_size(&head)) return cut_short();
    status = open_parcel(&head, parcel);
    if (!has_rest(&head)) return status;

    /* Without memory for it the rest is still received, into nothing, so that its sender can finish. */
    wf_status received = receive(channel, rest_of(parcel), &bytes);
    if (status) return wf_no_memory();
    return received || bytes == rest_of(parcel).bytes ? received : cut_short();
}

struct sending {
    struct wf_request *requests[2];
    wf_status status;
};

static wf_status send(const struct wf_channel *channel, struct wf_buffer buffer, struct wf_request **request)
{
    return wf_send(channel->comm, &buffer, channel->to, channel->tag, WF_ATTENDED | WF_OWN_BUSINESS, request);
}

static void start_sending(const struct wf_channel *channel, const struct head *head, const struct wf_parcel *parcel,
                          struct sending *sending)
{
    *sending = (struct sending){0};
    sending->status = send(channel, wf_bytes(head, used_size(head)), &sending->requests[0]);
    if (!sending->status && has_rest(head)) sending->status = send(channel, rest_of(parcel), &sending->requests[1]);
}

static wf_status finish_sending(struct sending *sending)
{
    for (size_t i = 0; i < WF_LENGTH(sending->requests); i++) {
        wf_status status = wf_finish(sending->requests[i], NULL);
        if (status) sending->status = status;
    }
    return sending->status;
}

wf_status wf_parcel_swap(const struct wf_channel *channel, wf_status status, const struct wf_parcel *out,
                         struct wf_parcel *in)
{
    struct head head;
    struct sending sending;
    write_head(&head, status, out);
    start_sending(channel, &head, out, &sending);
    *in = (struct wf_parcel){0};
    wf_status received = receive_parcel(channel, in), sent = finish_sending(&sending);
    status = status ? failure_in(&head) : sent ? sent : received;
    if (status) {
        free(in->bytes);
        *in = (struct wf_parcel){0};
    }
    return status;
}

/* A binomial tree of its own, since wf_bcast() needs every member to know the size, even one that has failed. */
static wf_status relay(struct wf_comm *comm, int root, wf_status status, struct wf_parcel *parcel)
{
    int size = comm->local->size, place = (comm->rank - root + size) % size, span = 1;
    while (span < size && !(place & span)) span *= 2;
    struct wf_channel channel = {.comm = comm, .from = (comm->rank - span + size) % size};
    if (place > 0) status = receive_parcel(&channel, parcel);

    struct head head;
    write_head(&head, status, parcel);
    while ((span /= 2) > 0) {
        if (place + span >= size) continue;
        struct sending sending;
        channel.to = (comm->rank + span) % size;
        start_sending(&channel, &head, parcel, &sending);
        if (finish_sending(&sending)) status = sending.status;
    }
    return head.status ? failure_in(&head) : status;
}

wf_status wf_parcel_bcast(struct wf_comm *comm, int root, wf_status status, struct wf_parcel *parcel)
{
    if (comm->local->size == 1) return status;
    struct wf_comm *shadow;
    if (wf_comm_make_shadow(comm, "parcels", &shadow)) return WF_ERR_NO_MEMORY;
    status = relay(shadow, root, status, parcel);
    wf_comm_release(shadow);
    return status;
}
