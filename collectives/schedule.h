/* Schedules. An algorithm is straight-line code that emits steps. In a blocking call each step runs as it is emitted;
 * otherwise the steps are recorded, and replayed as progress is made.
 *
 * Steps report no errors. After the first failure a schedule still sends and receives all its messages, so that nobody
 * is left waiting, but its sends carry the failure in place of data and it touches no buffer. */
#pragma once

#include "collectives/collectives.h"
#include "collectives/reduction.h"
#include "collectives/scratch.h"

enum { WF_INLINE_TRANSFERS = 16, WF_INLINE_SCRATCH = WF_KIB };

/* The other end of a message. */
struct wf_route {
    struct wf_comm *comm;
    int tag, rank;
};

struct wf_pending {
    struct wf_request *request;
    size_t expected; /* Bytes, or SIZE_MAX for a send. */
};

struct wf_schedule {
    struct wf_comm *comm;
    int tag, side_tag;
    wf_status status;
    bool recording, on_heap;
    bool keeps_cpu; /* While it waits. */
    unsigned flags; /* Of its messages. */
    const struct wf_reduction *reduction;
    char *cause;            /* Of the first failure. */
    struct wf_hosts *hosts; /* Held, once an algorithm has asked for them. */

    struct wf_pending *transfers; /* Of this round. */
    unsigned transfer_count, transfer_room;

    struct wf_scratch_block *scratch_blocks;
    size_t inline_scratch_used;
    char *spare; /* For arrivals that cannot be folded. */
    size_t spare_bytes;

    struct wf_pending inline_transfers[WF_INLINE_TRANSFERS];
    _Alignas(max_align_t) char inline_scratch[WF_INLINE_SCRATCH];
};

/* Takes the collective's tag, and returns the schedule to emit to: `on_stack`, if the call blocks. */
struct wf_schedule *wf_schedule_begin(struct wf_schedule *on_stack, struct wf_comm *comm,
                                      const struct wf_reduction *reduction, const struct wf_later *later);

/* Waits for the last round, or makes the request. */
wf_status wf_schedule_end(struct wf_schedule *s, struct wf_later *later);

/* Keeps the first failure, and wf_last_error() as its cause. */
WF_COLD void wf_schedule_fail(struct wf_schedule *s, wf_status status);

/* Memory that lasts as long as the schedule. NULL, which steps will then ignore, if the schedule fails for want of it.
 */
void *wf_scratch(struct wf_schedule *s, size_t bytes);

/* What the steps do, and their recorded form. Algorithms use only the wf_step_ functions below. */

void wf_run_send(struct wf_schedule *s, struct wf_route to, const struct wf_buffer *buffer);
void wf_run_objection(struct wf_schedule *s, struct wf_route to);
void wf_run_receive(struct wf_schedule *s, struct wf_route from, const struct wf_buffer *buffer);
void wf_run_fold(struct wf_schedule *s, struct wf_route from, const struct wf_buffer *out, const char *operand,
                 bool arrival_is_left);
void wf_run_copy(struct wf_schedule *s, const struct wf_buffer *to, const struct wf_buffer *from);
void wf_run_reduce(struct wf_schedule *s, const struct wf_buffer *out, const char *left, const char *right);
void wf_run_require_zero(struct wf_schedule *s, const char *tally);
void wf_run_wait(struct wf_schedule *s);

enum wf_step_kind {
    WF_STEP_SEND,
    WF_STEP_OBJECTION,
    WF_STEP_RECEIVE,
    WF_STEP_FOLD,
    WF_STEP_COPY,
    WF_STEP_REDUCE,
    WF_STEP_REQUIRE_ZERO,
    WF_STEP_WAIT,
    WF_STEP_IF_AGREED,
    WF_STEP_END_IF,
};

struct wf_step {
    enum wf_step_kind kind;
    bool arrival_is_left;
    struct wf_buffer buffer;
    union {
        struct wf_buffer source; /* Of a copy. */
        struct {
            const char *left, *right;
        };
        struct {
            struct wf_route route;
            const char *operand;
        };
    };
};

void wf_record(struct wf_schedule *s, const struct wf_step *step);

/* Sends and receives are under way until the next wait. A receive must get exactly the bytes that it has room for. */
static inline void wf_step_send(struct wf_schedule *s, struct wf_route to, struct wf_buffer buffer)
{
    if (WF_UNLIKELY(s->recording))
        wf_record(s, &(struct wf_step){.kind = WF_STEP_SEND, .route = to, .buffer = buffer});
    else
        wf_run_send(s, to, &buffer);
}

static inline void wf_step_receive(struct wf_schedule *s, struct wf_route from, struct wf_buffer buffer)
{
    if (WF_UNLIKELY(s->recording))
        wf_record(s, &(struct wf_step){.kind = WF_STEP_RECEIVE, .route = from, .buffer = buffer});
    else
        wf_run_receive(s, from, &buffer);
}

/* Ends a round. */
static inline void wf_step_wait(struct wf_schedule *s)
{
    if (WF_UNLIKELY(s->recording))
        wf_record(s, &(struct wf_step){.kind = WF_STEP_WAIT});
    else
        wf_run_wait(s);
}

/* The buffers must have one size. They may be the same, but must not overlap otherwise. */
static inline void wf_step_copy(struct wf_schedule *s, struct wf_buffer to, struct wf_buffer from)
{
    if (WF_UNLIKELY(s->recording))
        wf_record(s, &(struct wf_step){.kind = WF_STEP_COPY, .buffer = to, .source = from});
    else
        wf_run_copy(s, &to, &from);
}

/* out = left op right, on packed data. `out` may be either operand. */
void wf_step_reduce(struct wf_schedule *s, struct wf_buffer out, const char *left, const char *right);

/* Receives packed data, reduces it with `operand` into `out`, and ends the round. `out` may be `operand`, but must not
 * be on its way to anybody. */
void wf_step_fold(struct wf_schedule *s, struct wf_route from, struct wf_buffer out, const char *operand,
                  bool arrival_is_left);

/* If members are known to disagree about the size, says so to one who may or may not be listening. */
void wf_step_objection(struct wf_schedule *s, struct wf_route to);

/* Members disagree about the size unless this 64-bit word is zero. */
void wf_step_require_zero(struct wf_schedule *s, const char *tally);

/* Guards steps that run only if no disagreement about the size is known by then. They are to be emitted if this returns
 * true, and reach to the next wf_step_end_if(). */
bool wf_step_if_agreed(struct wf_schedule *s);
void wf_step_end_if(struct wf_schedule *s);
