#include "engine/inspect/inspect.h"

#include "engine/engine.h"
#include "engine/inspect/aside.h"
#include "engine/inspect/meter.h"
#include "engine/inspect/report.h"
#include "engine/inspect/snapshot.h"
#include "engine/inspect/waits.h"
#include "engine/pause.h"
#include "providers-glue/rivals.h"

static void answer_ping(struct wf_question *question)
{
    wf_question_answer(question, &(bool){wf_pause_state() != WF_RUNNING}, sizeof(bool));
}

static wf_status watch_rivals(const struct wf_aside *aside)
{
    struct wf_rivals rivals;
    struct wf_rival_search *search = wf_rivals_begin();
    if (!search) return wf_no_memory();
    wf_aside_sleep(aside, aside->deadline - wf_now());
    wf_rivals_end(search, &rivals);
    fwrite(&rivals, sizeof rivals, 1, aside->answer);
    return WF_OK;
}

static void answer_rivals(struct wf_question *question)
{
    const int *rank = question->body, *end = rank + question->bytes / sizeof *rank;
    while (rank < end && *rank != wf_engine.job.rank) rank++;
    if (rank < end)
        wf_question_set_aside(question, watch_rivals, wf_now() + WF_RIVALS_WATCHED_FOR);
    else
        wf_question_answer(question, NULL, 0);
}

wf_status wf_inspect_start(void)
{
    wf_waits.meetings = 0;
    wf_waits.finishing = false;
    wf_meter_start();
    wf_control_serve(WF_TOPIC_PING, answer_ping);
    wf_control_serve(WF_TOPIC_RIVALS, answer_rivals);
    wf_control_serve(WF_TOPIC_WAITS, wf_snapshot_answer);
    wf_status status = wf_report_start();
    return status ? status : wf_control_start();
}

void wf_inspect_stop(void)
{
    wf_control_stop();
    wf_meter_stop();
}
