#include "engine/inspect/pausing.h"

#include <stdlib.h>
#include <string.h>

#include "engine/card.h"
#include "engine/pause.h"
#include "providers-glue/process.h"

#define LOOK_FOR_KEEPER (100 * WF_MS)
#define TIME_TO_ANSWER WF_SECOND
#define LONGEST_PATIENCE (WF_NEVER / 4)

struct order {
    int64_t patience;
    int32_t resume, keeper;
};

/* ---- The keeper ---- */

/* It is polled, because a checkpoint can hold neither a connection to it nor a pidfd. */
static struct {
    struct wf_alarm alarm;
    int pid;
    uint16_t pause;
} keeper;

static void look_for_keeper(struct wf_alarm *alarm)
{
    if (keeper.pause != wf_own_card.pauses || wf_pause_state() != WF_PAUSED) return;
    if (wf_process_lives(keeper.pid))
        wf_alarm_set(alarm, wf_now() + LOOK_FOR_KEEPER, look_for_keeper);
    else
        wf_pause_let_go();
}

static void watch_keeper(int pid)
{
    keeper.pid = pid;
    keeper.pause = wf_own_card.pauses;
    wf_alarm_set(&keeper.alarm, pid ? wf_now() + LOOK_FOR_KEEPER : WF_NEVER, look_for_keeper);
}

/* ---- Answering ---- */

struct asker {
    struct wf_pause_waiter waiter;
    struct wf_question *question;
    struct order order;
    struct wf_pause_answer answer;
};

static void answer(struct wf_pause_waiter *waiter, wf_status status)
{
    struct asker *asker = WF_CONTAINER(waiter, struct asker, waiter);
    bool stays_as_it_was = asker->answer.was_paused && asker->order.keeper;
    if (!status && !stays_as_it_was) watch_keeper(asker->order.keeper);
    if (status)
        wf_question_refuse(asker->question);
    else
        wf_question_answer(asker->question, &asker->answer, sizeof asker->answer);
    free(asker);
}

static void abandon(struct wf_question *question)
{
    struct asker *asker = question->state;
    wf_pause_withdraw(&asker->waiter);
    free(asker);
}

static wf_status take_order(struct wf_question *question)
{
    const struct order *order = question->body;
    if (question->bytes != sizeof *order || order->patience < 0 || order->patience > LONGEST_PATIENCE)
        return wf_fail(WF_ERR_ARG, "the request is malformed");
    struct asker *asker = calloc(1, sizeof *asker);
    if (!asker) return wf_no_memory();
    asker->waiter.done = answer;
    asker->question = question;
    asker->order = *order;
    asker->answer.was_paused = wf_pause_state() == WF_PAUSED;
    asker->answer.launcher = wf_launcher_kind();
    question->abandoned = abandon;
    question->state = asker;
    (order->resume ? wf_resume : wf_pause)(&asker->waiter, wf_now() + order->patience);
    return WF_OK;
}

static void serve(struct wf_question *question)
{
    if (take_order(question)) wf_question_refuse(question);
}

void wf_pause_serve(void)
{
    wf_control_serve(WF_TOPIC_PAUSE, serve);
}

/* ---- Asking ---- */

static wf_status give_order(const struct wf_seen_job *job, struct order order, struct wf_reply **replies)
{
    order.patience = WF_MAX(WF_MIN(order.patience, LONGEST_PATIENCE), 0);
    struct wf_query query = {WF_TOPIC_PAUSE, &order, sizeof order, .this_host_only = !order.resume};
    return wf_job_ask(job, query, order.patience + TIME_TO_ANSWER, replies);
}

static wf_status read_reply(const struct wf_reply *replies, int rank, struct wf_pause_answer *answer)
{
    const struct wf_reply *reply = &replies[rank];
    char text[WF_ERROR_TEXT_SIZE];
    if (reply->kind == WF_REPLY_REFUSED) return wf_fail(WF_ERR_TIMEOUT, "%s", reply->body);
    if (reply->kind != WF_REPLY_ANSWERED || reply->bytes != sizeof *answer)
        return wf_fail(WF_ERR_PEER, "rank %d %s", rank, wf_reply_excuse(reply, text));
    memcpy(answer, reply->body, sizeof *answer);
    return WF_OK;
}

/* One rank is asked, and leads the pause. */
wf_status wf_job_pause(const struct wf_seen_job *job, int keeper_pid, int64_t patience, struct wf_pause_answer *answer)
{
    struct wf_seen_job leader = *job;
    struct wf_reply *replies;
    leader.local_count = 1;
    wf_status status = give_order(&leader, (struct order){.patience = patience, .keeper = keeper_pid}, &replies);
    if (status) return status;
    status = read_reply(replies, job->local->name.rank, answer);
    wf_replies_free(replies, job->size);
    return status;
}

/* All are asked, since any may be the leader. No rank runs before all have their endpoints, so one answer settles it,
 * and the others may have ended by then. */
wf_status wf_job_resume(const struct wf_seen_job *job, int64_t patience, bool *was_paused)
{
    struct wf_reply *replies;
    struct wf_pause_answer answer;
    wf_status status = give_order(job, (struct order){.patience = patience, .resume = true}, &replies);
    if (status) return status;
    int witness = job->local->name.rank;
    *was_paused = false;
    for (int rank = job->size; rank-- > 0;) {
        enum wf_reply_kind kind = replies[rank].kind;
        bool silent = kind == WF_REPLY_SILENT || kind == WF_REPLY_UNREACHABLE;
        if (kind == WF_REPLY_ANSWERED || (silent && replies[witness].kind != WF_REPLY_ANSWERED)) witness = rank;
        if (kind == WF_REPLY_ANSWERED && !read_reply(replies, rank, &answer)) *was_paused |= answer.was_paused;
    }
    status = read_reply(replies, witness, &answer);
    wf_replies_free(replies, job->size);
    return status;
}

wf_status wf_job_resume_by_id(uint64_t id, int64_t patience)
{
    struct wf_seen_job *jobs;
    size_t count;
    wf_status status = wf_jobs_find(id, &jobs, &count);
    if (status) return status;
    status = count ? wf_job_resume(jobs, patience, &(bool){false}) : wf_fail(WF_ERR_PEER, "no rank of the job answers");
    wf_jobs_free(jobs, count);
    return status;
}
