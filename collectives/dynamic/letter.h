/* Letters: what the parties to a connection tell each other. Like parcels they have any size and can carry a failure,
 * but nobody waits for them: they travel as two messages, a head and a body, and a hook runs when they have come. */
#pragma once

#include "engine/cards.h"
#include "engine/request.h"

enum wf_letter_kind {
    WF_LETTER_SIDE,         /* A wf_side, and then its group. */
    WF_LETTER_QUEUED,       /* The port is open, but no accept is waiting. */
    WF_LETTER_NEED_NETWORK, /* All members are to open their network endpoints and try again. */
    WF_LETTER_FAILURE,      /* The body is the cause. */
    WF_LETTER_CANCELLED,
    WF_LETTER_FAREWELL, /* A client's last: it has its verdict, or no longer wants one. */
};

struct wf_letter {
    struct wf_letter_head {
        uint32_t kind, status;
        uint64_t size;
    } head;
    void *body; /* From malloc(). */
};

struct wf_side {
    uint64_t context; /* The client draws it, and the server sends it back. */
    struct wf_reach reach;
    uint64_t tried_network;
};

/* These replace what the letter held. A failure's cause is wf_last_error(). */
void wf_letter_move(struct wf_letter *letter, struct wf_letter *from);
void wf_letter_reset(struct wf_letter *letter, enum wf_letter_kind kind);
void wf_letter_fail(struct wf_letter *letter, wf_status status);

/* WF_OK unless the letter is a failure, whose cause then becomes wf_last_error(). */
wf_status wf_letter_status(const struct wf_letter *letter);

/* The letter's wf_side, or NULL if it has none. */
static inline struct wf_side *wf_letter_side(const struct wf_letter *letter)
{
    return letter->head.kind == WF_LETTER_SIDE && letter->head.size >= sizeof(struct wf_side) ? letter->body : NULL;
}

/* Imports the cards of the group that follows it. */
wf_status wf_letter_group(const struct wf_letter *letter, struct wf_group **group);

/* A line is an intercommunicator between this process and one other, which may be this one. */
wf_status wf_line_open(uint64_t context, struct wf_process other, struct wf_comm **line);

enum wf_line_tag { WF_TO_SERVER, WF_TO_CLIENT };

/* Both send a copy. They fail only if the other end is known to be lost, or memory runs out. */
wf_status wf_line_post(struct wf_comm *line, enum wf_line_tag tag, const void *data, size_t size);
wf_status wf_letter_post(struct wf_comm *line, enum wf_line_tag tag, const struct wf_letter *letter);

struct wf_mailbox;
typedef void wf_mailbox_hook(struct wf_mailbox *box);

/* It starts zeroed. Whatever goes wrong on the way arrives as a letter that tells of it. */
struct wf_mailbox {
    struct wf_letter letter;
    struct wf_comm *comm;
    int tag, root;
    struct wf_request *step; /* Under way. */
    wf_mailbox_hook *arrived;
};

/* `arrived` may run before these return. The second is collective, and passes on the letter in the root's box. */
void wf_mailbox_receive(struct wf_mailbox *box, struct wf_comm *line, enum wf_line_tag tag, wf_mailbox_hook *arrived);
void wf_mailbox_spread(struct wf_mailbox *box, struct wf_comm *comm, int root, wf_mailbox_hook *arrived);
