#include "engine/inspect/meter.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/alarm.h"
#include "engine/engine.h"
#include "engine/inspect/control.h"
#include "engine/inspect/waits.h"
#include "engine/pause.h"
#include "engine/receive.h"
#include "providers-glue/procfs.h"

#define LONGEST_LEASE (7200 * WF_SECOND)

struct wf_meter wf_meter;

/* The last row is for the frames that come from the peer. */
enum { FRAMES_FROM = WF_TRAFFIC_KINDS, ROWS };
typedef struct wf_tally ledger[ROWS][WF_SIZE_CLASSES];

static struct {
    ledger **ledgers; /* By rank, and then one for all other jobs. Each is made at first use. */
    int64_t since, waited_before;
    uint64_t uncounted;
} recording;

static struct {
    struct wf_alarm lease;
    int64_t since;
    struct wf_tally sent;
} watching;

static void switch_meter(void)
{
    wf_meter.on = wf_meter.watched || recording.ledgers;
}

/* ---- Counting ---- */

static inline void add(struct wf_tally *tally, size_t bytes)
{
    wf_tally_add(tally, (struct wf_tally){1, bytes});
}

static inline unsigned size_class(size_t bytes)
{
    return bytes ? WF_MIN(64 - (unsigned)__builtin_clzl(bytes), WF_SIZE_CLASSES - 1U) : 0;
}

static WF_COLD void open_ledger(ledger **slot, unsigned row, size_t bytes)
{
    if ((*slot = calloc(1, sizeof **slot)))
        add(&(**slot)[row][size_class(bytes)], bytes);
    else
        recording.uncounted++;
}

static inline void record(const struct wf_peer *peer, unsigned row, size_t bytes)
{
    bool ours = !wf_peer_is_foreign(peer) && peer->process.rank < wf_engine.job.size;
    ledger **slot = &recording.ledgers[ours ? peer->process.rank : wf_engine.job.size];
    if (WF_LIKELY(*slot))
        add(&(**slot)[row][size_class(bytes)], bytes);
    else
        open_ledger(slot, row, bytes);
}

WF_NOINLINE void wf_meter_count_send(const struct wf_peer *to, unsigned flags, size_t bytes)
{
    if (wf_meter.watched) add(&watching.sent, bytes);
    if (!recording.ledgers) return;
    record(to,
           flags & WF_OWN_BUSINESS ? WF_TRAFFIC_CONTROL
           : flags & WF_COLLECTIVE ? WF_TRAFFIC_COLLECTIVE
                                   : WF_TRAFFIC_APPLICATION,
           bytes);
}

void wf_meter_control(const struct wf_peer *from, size_t bytes)
{
    if (WF_UNLIKELY(recording.ledgers)) record(from, FRAMES_FROM, bytes);
}

/* ---- Rates ---- */

static void stop_watching(struct wf_alarm *lease WF_UNUSED)
{
    wf_meter.watched = false;
    switch_meter();
}

static void watch(int64_t now, int64_t lease)
{
    if (!wf_meter.watched) watching.since = now;
    int64_t until = now + WF_MIN(WF_MAX(lease, 0), LONGEST_LEASE);
    if (!wf_meter.watched || until > watching.lease.due) wf_alarm_set(&watching.lease, until, stop_watching);
    wf_meter.watched = true;
    switch_meter();
}

static uint64_t unmatched_bytes(void)
{
    uint64_t bytes = 0;
    WF_LIST_EACH (node, wf_unmatched_messages())
        bytes += WF_CONTAINER(node, struct wf_message, match.entry.order)->bytes;
    return bytes;
}

static void answer_rates(struct wf_question *question)
{
    int64_t now = wf_now();
    struct timespec used;
    struct wf_task main_thread;
    watch(now, question->bytes == sizeof(int64_t) ? *(const int64_t *)question->body : 0);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    struct wf_reading reading = {.now = now,
                                 .watched_since = watching.since,
                                 .waited = wf_time_waited(now),
                                 .cpu_time = used.tv_sec * WF_SECOND + used.tv_nsec,
                                 .sent = watching.sent,
                                 .received = wf_meter.received,
                                 .unmatched_bytes = unmatched_bytes(),
                                 .core = wf_task_read(getpid(), getpid(), &main_thread) ? main_thread.cpu : -1,
                                 .paused = wf_pause_state() != WF_RUNNING};
    wf_question_answer(question, &reading, sizeof reading);
}

/* ---- Recording ---- */

wf_status wf_meter_record(void)
{
    recording.ledgers = calloc((size_t)wf_engine.job.size + 1, sizeof *recording.ledgers);
    recording.since = wf_now();
    recording.waited_before = wf_time_waited(recording.since);
    recording.uncounted = 0;
    switch_meter();
    return recording.ledgers ? WF_OK : wf_no_memory();
}

void wf_meter_end_recording(void)
{
    for (int i = 0; recording.ledgers && i <= wf_engine.job.size; i++) free(recording.ledgers[i]);
    free(recording.ledgers);
    recording.ledgers = NULL;
    switch_meter();
}

static void write_flows(FILE *to, int peer, ledger *tallies)
{
    int self = wf_engine.job.rank;
    for (unsigned row = 0; row < ROWS; row++) {
        for (unsigned sized = 0; sized < WF_SIZE_CLASSES; sized++) {
            struct wf_flow flow = {self, peer, row, sized, (*tallies)[row][sized]};
            if (row == FRAMES_FROM) flow.from = peer, flow.to = self, flow.kind = WF_TRAFFIC_CONTROL;
            if (flow.tally.messages) fwrite(&flow, sizeof flow, 1, to);
        }
    }
}

wf_status wf_meter_account(struct wf_account **account, size_t *bytes)
{
    if (!recording.ledgers) return wf_fail(WF_ERR_STATE, "it records no report, since WEFT_REPORT is not set");
    int64_t now = wf_now();
    struct wf_account head = {.elapsed = now - recording.since,
                              .waited = wf_time_waited(now) - recording.waited_before,
                              .uncounted = recording.uncounted};
    gethostname(head.host, sizeof head.host - 1);
    snprintf(head.program, sizeof head.program, "%s", program_invocation_short_name);
    char *memory = NULL;
    FILE *to = open_memstream(&memory, bytes);
    if (!to) return wf_no_memory();
    fwrite(&head, sizeof head, 1, to);
    for (int i = 0; i <= wf_engine.job.size; i++)
        if (recording.ledgers[i]) write_flows(to, i < wf_engine.job.size ? i : WF_OTHER_JOBS, recording.ledgers[i]);
    if (fclose(to)) {
        free(memory);
        return wf_no_memory();
    }
    *account = (struct wf_account *)(void *)memory;
    return WF_OK;
}

static void answer_traffic(struct wf_question *question)
{
    struct wf_account *account;
    size_t bytes;
    if (wf_meter_account(&account, &bytes)) {
        wf_question_refuse(question);
        return;
    }
    wf_question_answer(question, account, bytes);
    free(account);
}

/* ---- Start and stop ---- */

void wf_meter_start(void)
{
    wf_control_serve(WF_TOPIC_RATES, answer_rates);
    wf_control_serve(WF_TOPIC_TRAFFIC, answer_traffic);
}

void wf_meter_stop(void)
{
    wf_alarm_clear(&watching.lease);
    wf_meter.watched = false;
    wf_meter_end_recording();
}
