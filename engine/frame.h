/* What travels on a link, in the byte order of the hosts. A frame is a head, then a body of `bytes`. */
#pragma once

#include "engine/match.h"

enum { WF_WIRE_VERSION = 2, WF_MOST_PUSHED = WF_MIB };

enum wf_frame_kind {
    WF_FRAME_MESSAGE,   /* A whole message. */
    WF_FRAME_OFFER,     /* A message's envelope, and a wf_offer. */
    WF_FRAME_PUSH,      /* The next data of the latest offer, sent unasked. */
    WF_FRAME_ANSWER,    /* A wf_answer to the offer named in `value`. */
    WF_FRAME_STREAM,    /* The next data that an answer asked for, of the offer named in `value`. */
    WF_FRAME_CANCEL,    /* Withdraws the offer named in `value`, unless it is too late. */
    WF_FRAME_CREDIT,    /* Adds `value` to the sender's credit. */
    WF_FRAME_HELLO,     /* Opens a link: the receiver's secret in `value`, and the sender's card. */
    WF_FRAME_GOODBYE,   /* The last frame of a link. */
    WF_FRAME_ROLL_CALL, /* Before a pause: see roll_call.c. */
};

struct wf_frame {
    union {
        struct wf_envelope envelope;
        uint64_t value;
    };
    uint32_t bytes;
    uint16_t kind;
    uint16_t flags;
};

/* An offer's flags, beside the WF_FAILED_PEER and WF_FAILED_SIZE that it shares with a message. */
enum {
    WF_OFFER_SYNCHRONOUS = 1, /* It wants an answer even if all its data is pushed. */
    WF_OFFER_CONTIGUOUS = 2,  /* Its data can be sent as bulk. */
};

struct wf_offer {
    uint64_t id;
    uint64_t bytes;
    uint64_t pushed;  /* How many of them follow unasked, paid for with credit. */
    uint64_t address; /* Where a receiver on this host may read them if the sender is away, or 0. */
};

/* An empty message is offered only for want of credit. It waits too, or its sender could flood. */
static inline bool wf_offer_wants_answer(const struct wf_offer *offer, unsigned flags)
{
    return flags & WF_OFFER_SYNCHRONOUS || offer->pushed < offer->bytes || offer->bytes == 0;
}

enum {
    WF_ANSWER_MORE = 1, /* Another answer will follow, so the sender must keep its buffer. */
    WF_ANSWER_BULK = 2, /* Send the range as tagged messages, not as frames. */
    WF_ANSWER_CANCELLED = 4,
};

/* Replaces any range asked for earlier. An empty one only acknowledges. */
struct wf_answer {
    uint64_t offset, bytes;
    uint64_t tag, piece_bytes; /* Of bulk. Each piece has the next tag. */
};

/* Heads each send on a provider that does not tell who sent it. Frames follow, each but the last padded to 8 bytes. */
struct wf_packet_head {
    uint64_t secret; /* The receiver's. */
    uint64_t job;
    int32_t rank;
    uint32_t sequence;
};
