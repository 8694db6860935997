#include "engine/roll_call.h"

#include "engine/alarm.h"
#include "engine/engine.h"
#include "engine/link.h"
#include "engine/rest.h"
#include "providers-glue/hash.h"

#define LOOK_AGAIN WF_MS /* At an obstacle that passes. */

enum { FAN_OUT = 16 };
enum note_kind { QUESTION, ANSWER, VERDICT };

/* The body of a frame whose `value` is the roll call's ticket. */
struct note {
    int64_t patience; /* Of a question. */
    int32_t leader;
    int32_t culprit; /* Who has the obstacle. */
    uint32_t obstacle;
    uint32_t at_work; /* Of an answer: some rank from here down is not yet in its last fence. */
};

_Static_assert(sizeof(struct note) <= sizeof(struct wf_answer), "a note can be queued as a control frame");

static const char *const obstacle_texts[] = {
    [WF_IS_STARTING] = "is still initialising",
    [WF_IS_RESUMING] = "is still in the last pause",
    [WF_IS_RECEIVING] = "is still receiving a long message",
    [WF_IS_SILENT] = "does not answer: it may be stopped, or not have initialised yet",
    [WF_HAS_PORT] = "has a port open, or is connecting or spawning, and the other job would lose its address",
    [WF_IS_CONNECTED] = "is connected to another job, which would lose its address",
    [WF_HAS_ENDED] = "has ended or cannot be reached",
    [WF_IS_TAKEN] = "is answering another request to pause",
    [WF_LACKS_THREAD] = "cannot start a thread",
    [WF_ALL_ARE_ENDING] = "and all the others are finalising",
    [WF_WITHDRAWN] = "has called it off",
};

static struct {
    uint64_t ticket; /* 0 while none is open. */
    int leader;
    int64_t deadline;
    uint32_t absent; /* A bit for each child that has not answered. */
    bool at_work, answered;
    struct wf_alarm alarm;
} call;

/* ---- The tree, in which places are counted from the leader ---- */

static int64_t place_of(int rank)
{
    return ((int64_t)rank - call.leader + wf_engine.job.size) % wf_engine.job.size;
}

static int rank_at(int64_t place)
{
    return (int)((place + call.leader) % wf_engine.job.size);
}

static int64_t first_child(void)
{
    return place_of(wf_this_process.rank) * FAN_OUT + 1;
}

static int child_count(void)
{
    return (int)WF_MAX(WF_MIN(wf_engine.job.size - first_child(), FAN_OUT), 0);
}

static bool leads(void)
{
    return call.leader == wf_this_process.rank;
}

static int parent(void)
{
    return rank_at((place_of(wf_this_process.rank) - 1) / FAN_OUT);
}

/* Without memory the note is not sent, which looks like silence. */
static void post(int rank, uint64_t ticket, enum note_kind kind, struct note note)
{
    struct wf_peer *peer = wf_peer_of(wf_engine.world, rank);
    struct wf_frame frame = {.value = ticket, .bytes = sizeof note, .kind = WF_FRAME_ROLL_CALL, .flags = kind};
    if (peer) wf_link_send_control(peer, frame, &note);
}

static void post_to_children(enum note_kind kind, struct note note)
{
    for (int i = 0; i < child_count(); i++) post(rank_at(first_child() + i), call.ticket, kind, note);
}

/* ---- Ending ---- */

static void conclude(enum wf_obstacle obstacle, int culprit)
{
    wf_status kind = obstacle <= WF_IS_SILENT ? WF_ERR_TIMEOUT : obstacle == WF_HAS_ENDED ? WF_ERR_PEER : WF_ERR_STATE;
    post_to_children(VERDICT, (struct note){.culprit = culprit, .obstacle = obstacle});
    wf_alarm_clear(&call.alarm);
    call.ticket = 0;
    wf_status status = obstacle ? wf_fail(kind, "rank %d %s", culprit, obstacle_texts[obstacle]) : WF_OK;
    wf_pause_decided(call.leader, status, obstacle == WF_IS_TAKEN);
}

static void refuse(enum wf_obstacle obstacle, int culprit)
{
    if (!leads()) post(parent(), call.ticket, ANSWER, (struct note){.culprit = culprit, .obstacle = obstacle});
    conclude(obstacle, culprit);
}

static void agree(void)
{
    call.at_work |= !wf_rest_is_fencing_ahead();
    call.answered = true;
    wf_alarm_clear(&call.alarm);
    wf_pause_promise();
    if (leads())
        conclude(call.at_work ? WF_NO_OBSTACLE : WF_ALL_ARE_ENDING, call.leader);
    else
        post(parent(), call.ticket, ANSWER, (struct note){.at_work = call.at_work});
}

/* ---- Answering ---- */

static enum wf_obstacle look_at_children(int *culprit)
{
    for (int i = child_count(); i-- > 0;) {
        if (!(call.absent >> i & 1)) continue;
        *culprit = rank_at(first_child() + i);
        const struct wf_peer *peer = wf_peer_find((struct wf_process){wf_this_process.job, *culprit});
        if (peer && peer->loss) return WF_HAS_ENDED;
    }
    return call.absent ? WF_IS_SILENT : WF_NO_OBSTACLE;
}

static void look_again(struct wf_alarm *alarm WF_UNUSED)
{
    wf_roll_call_consider();
}

void wf_roll_call_consider(void)
{
    if (!call.ticket || call.answered) return;
    int culprit = wf_this_process.rank;
    int64_t now = wf_now();
    enum wf_obstacle obstacle = wf_pause_obstacle();
    if (obstacle <= WF_IS_SILENT && call.absent) obstacle = look_at_children(&culprit);
    if (!obstacle)
        agree();
    else if (obstacle > WF_IS_SILENT || now >= call.deadline)
        refuse(obstacle, culprit);
    else
        wf_alarm_set(&call.alarm, WF_MIN(call.deadline, now + (call.absent ? 100 : 1) * LOOK_AGAIN), look_again);
}

/* Each level gives up a little sooner than the one above, so that the culprit's name comes through. */
static void open_call(uint64_t ticket, int leader, int64_t patience)
{
    patience = WF_MAX(WF_MIN(patience, WF_NEVER / 2), 0) / 10 * 9;
    call.ticket = ticket;
    call.leader = leader;
    call.deadline = wf_now() + patience;
    call.absent = (1U << child_count()) - 1;
    call.at_work = call.answered = false;
    wf_pause_changed();
    post_to_children(QUESTION, (struct note){.patience = patience, .leader = leader});
    wf_roll_call_consider();
}

void wf_roll_call(int64_t deadline)
{
    open_call(wf_random() | 1, wf_this_process.rank, deadline - wf_now());
}

bool wf_roll_call_is_open(void)
{
    return call.ticket != 0;
}

void wf_roll_call_withdraw(void)
{
    if (call.ticket && leads()) conclude(WF_WITHDRAWN, call.leader);
}

/* ---- Arrivals ---- */

static bool take_question(int from, uint64_t ticket, const struct note *note)
{
    if (note->leader < 0 || note->leader >= wf_engine.job.size || note->leader == wf_this_process.rank) return false;
    if (call.ticket)
        post(from, ticket, ANSWER, (struct note){.culprit = wf_this_process.rank, .obstacle = WF_IS_TAKEN});
    else
        open_call(ticket, note->leader, note->patience);
    return true;
}

static bool take_answer(int from, const struct note *note)
{
    int64_t child = place_of(from) - first_child();
    if (child < 0 || child >= child_count() || !(call.absent >> child & 1)) return false;
    call.absent &= ~(1U << child);
    call.at_work |= note->at_work != 0;
    if (note->obstacle)
        refuse((enum wf_obstacle)note->obstacle, note->culprit);
    else
        wf_roll_call_consider();
    return true;
}

static bool take_verdict(int from, const struct note *note)
{
    if (leads() || from != parent() || (!note->obstacle && !call.answered)) return false;
    conclude((enum wf_obstacle)note->obstacle, note->culprit);
    return true;
}

bool wf_roll_call_arrived(struct wf_peer *peer, const struct wf_frame *frame, const void *body)
{
    struct note note;
    int from = peer->process.rank;
    if (frame->bytes != sizeof note || !frame->value || wf_peer_is_foreign(peer) || from >= wf_engine.job.size)
        return false;
    memcpy(&note, body, sizeof note);
    if (note.obstacle > WF_WITHDRAWN || frame->flags > VERDICT) return false;
    if (frame->flags == QUESTION) return take_question(from, frame->value, &note);
    if (frame->value != call.ticket) return true; /* It is late for one that has ended. */
    return frame->flags == ANSWER ? take_answer(from, &note) : take_verdict(from, &note);
}
