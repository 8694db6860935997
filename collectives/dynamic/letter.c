#include "collectives/dynamic/letter.h"

#include <stdlib.h>

#include "collectives/collectives.h"
#include "engine/context.h"
#include "engine/engine.h"
#include "engine/group_wire.h"
#include "engine/message.h"

enum { ON_A_LINE = -1 }; /* As a mailbox's root. */

/* The largest group, with a run for each member. */
#define LONGEST_BODY ((uint64_t)WF_GROUP_MAX_SIZE * (sizeof(struct wf_run) + sizeof(struct wf_card)) + WF_KIB)

/* ---- Contents ---- */

void wf_letter_reset(struct wf_letter *letter, enum wf_letter_kind kind)
{
    free(letter->body);
    *letter = (struct wf_letter){.head.kind = kind};
}

void wf_letter_move(struct wf_letter *letter, struct wf_letter *from)
{
    free(letter->body);
    *letter = *from;
    *from = (struct wf_letter){0};
}

void wf_letter_fail(struct wf_letter *letter, wf_status status)
{
    wf_letter_reset(letter, WF_LETTER_FAILURE);
    letter->head.status = status;
    if ((letter->body = strdup(wf_last_error()))) letter->head.size = strlen(letter->body);
}

wf_status wf_letter_status(const struct wf_letter *letter)
{
    if (letter->head.kind != WF_LETTER_FAILURE) return WF_OK;
    if (!letter->body) return wf_no_memory();
    wf_status status = letter->head.status;
    return wf_fail(status && status <= WF_ERR_UNSUPPORTED ? status : WF_ERR_PEER, "%.*s",
                   (int)WF_MIN(letter->head.size, WF_ERROR_TEXT_SIZE), (char *)letter->body);
}

wf_status wf_letter_group(const struct wf_letter *letter, struct wf_group **group)
{
    const struct wf_side *side = wf_letter_side(letter);
    if (!side) return wf_fail(WF_ERR_PORT, "the other side broke the protocol for connecting");
    wf_status status = wf_group_decode(side + 1, letter->head.size - sizeof *side, group);
    if (status || (*group)->size > 0) return status;
    wf_group_release(*group);
    *group = NULL;
    return wf_fail(WF_ERR_PORT, "the other side has no members");
}

/* ---- Sending ---- */

wf_status wf_line_open(uint64_t context, struct wf_process other, struct wf_comm **line)
{
    struct wf_group *group = wf_group_of_range(other.job, other.rank, 1);
    wf_status status = group ? wf_comm_make(context, wf_engine.self, group, line) : WF_ERR_NO_MEMORY;
    wf_group_release(group);
    return status;
}

static void posted(struct wf_request *send)
{
    free(send->listener);
    wf_request_free(send);
}

wf_status wf_line_post(struct wf_comm *line, enum wf_line_tag tag, const void *data, size_t size)
{
    struct wf_request *send = NULL;
    struct wf_buffer copy = wf_bytes(malloc(size), size);
    if (!copy.base) return wf_no_memory();
    memcpy(copy.base, data, size);
    wf_status status = wf_send(line, &copy, 0, tag, WF_OWN_BUSINESS, &send);
    if (send)
        wf_request_then(send, posted, copy.base);
    else
        free(copy.base);
    return status;
}

wf_status wf_letter_post(struct wf_comm *line, enum wf_line_tag tag, const struct wf_letter *letter)
{
    wf_status status = wf_line_post(line, tag, &letter->head, sizeof letter->head);
    return status || !letter->head.size ? status : wf_line_post(line, tag, letter->body, letter->head.size);
}

/* ---- Mailboxes ---- */

static void deliver(struct wf_mailbox *box, wf_status status)
{
    if (status) wf_letter_fail(&box->letter, status);
    box->arrived(box);
}

static wf_status start_step(struct wf_mailbox *box, struct wf_buffer buffer)
{
    if (box->root == ON_A_LINE) return wf_receive(box->comm, &buffer, 0, box->tag, 0, NULL, &box->step);
    struct wf_later later = {0};
    wf_status status = wf_bcast(box->comm, &buffer, box->root, &later);
    box->step = later.request;
    return status;
}

static wf_status end_step(struct wf_mailbox *box, size_t expected)
{
    struct wf_outcome outcome = box->step->outcome;
    wf_status status = wf_request_collect(box->step);
    box->step = NULL;
    if (status || box->root != ON_A_LINE) return status;
    if (outcome.cancelled) return wf_fail(WF_ERR_TIMEOUT, "does not answer");
    return outcome.bytes == expected ? WF_OK : wf_fail(WF_ERR_PEER, "a peer sent less than it announced");
}

static void body_came(struct wf_request *step)
{
    struct wf_mailbox *box = step->listener;
    wf_status status = end_step(box, box->letter.head.size);
    deliver(box, box->letter.body ? status : wf_no_memory());
}

/* Without memory for it the body is still received, into nothing, so that its sender can finish. */
static void head_came(struct wf_request *step)
{
    struct wf_mailbox *box = step->listener;
    struct wf_letter *letter = &box->letter;
    wf_status status = end_step(box, sizeof letter->head);
    if (status || !letter->head.size) {
        deliver(box, status);
        return;
    }
    if (!letter->body && letter->head.size <= LONGEST_BODY) letter->body = malloc(letter->head.size);
    if ((status = start_step(box, wf_bytes(letter->body, letter->body ? letter->head.size : 0))))
        deliver(box, status);
    else
        wf_request_then(box->step, body_came, box);
}

static void start(struct wf_mailbox *box)
{
    if (box->comm->rank != box->root) wf_letter_reset(&box->letter, WF_LETTER_FAILURE);
    wf_status status = start_step(box, wf_bytes(&box->letter.head, sizeof box->letter.head));
    if (status)
        deliver(box, status);
    else
        wf_request_then(box->step, head_came, box);
}

void wf_mailbox_receive(struct wf_mailbox *box, struct wf_comm *line, enum wf_line_tag tag, wf_mailbox_hook *arrived)
{
    *box = (struct wf_mailbox){box->letter, line, tag, ON_A_LINE, .arrived = arrived};
    start(box);
}

void wf_mailbox_spread(struct wf_mailbox *box, struct wf_comm *comm, int root, wf_mailbox_hook *arrived)
{
    *box = (struct wf_mailbox){box->letter, comm, .root = root, .arrived = arrived};
    if (comm->local->size == 1)
        arrived(box);
    else
        start(box);
}
