/* Nonblocking and persistent collectives: recorded steps, replayed by whichever thread makes progress. */
#include "collectives/recording.h"

#include <stdlib.h>

#include "engine/baton.h"
#include "engine/inspect/waits.h"
#include "engine/progress.h"

struct recording {
    struct wf_step *steps;
    size_t count, room;
    size_t next; /* The step to replay. */
    struct wf_request *request;
    const char *call;
    struct wf_reduction reduction; /* Held, if the schedule has one. */
    struct wf_errand errand;
    struct wf_schedule schedule;
};

static struct recording *recording_of(struct wf_schedule *s)
{
    return WF_CONTAINER(s, struct recording, schedule);
}

struct wf_schedule *wf_recording_new(void)
{
    struct recording *recording = malloc(sizeof *recording);
    if (!recording) return NULL;
    recording->call = wf_this_call;
    recording->steps = NULL;
    recording->count = recording->room = 0;
    return &recording->schedule;
}

static void for_each_type(const struct wf_step *step, void (*act)(struct wf_datatype *type))
{
    if (step->buffer.layout) act(step->buffer.layout);
    if (step->kind == WF_STEP_COPY && step->source.layout) act(step->source.layout);
}

void wf_record(struct wf_schedule *s, const struct wf_step *step)
{
    if (s->status) return;
    struct recording *recording = recording_of(s);
    if (recording->count == recording->room) {
        size_t room = WF_MAX(2 * recording->room, 8);
        struct wf_step *steps = reallocarray(recording->steps, room, sizeof *steps);
        if (!steps) {
            wf_schedule_fail(s, wf_no_memory());
            return;
        }
        recording->steps = steps;
        recording->room = room;
    }
    recording->steps[recording->count++] = *step;
    for_each_type(step, wf_datatype_hold);
}

static void free_recording(struct recording *recording)
{
    for (size_t i = 0; i < recording->count; i++) for_each_type(&recording->steps[i], wf_datatype_release);
    if (recording->schedule.reduction) wf_reduction_release(&recording->reduction);
    wf_schedule_clear(&recording->schedule);
    free(recording->steps);
    free(recording);
}

static bool replay(struct recording *recording);

static void on_transfer_done(struct wf_request *request)
{
    replay(request->listener);
}

/* Listens to one unfinished transfer at a time, so those that are done at once cause no recursion. */
static bool round_is_over(struct recording *recording)
{
    struct wf_schedule *s = &recording->schedule;
    while (s->transfer_count) {
        struct wf_request *request = s->transfers[s->transfer_count - 1].request;
        if (!request->done) {
            request->on_done = on_transfer_done;
            request->listener = recording;
            return false;
        }
        wf_schedule_finish_transfer(s);
    }
    return true;
}

static void reduce_for_user(struct wf_errand *errand)
{
    struct recording *recording = WF_CONTAINER(errand, struct recording, errand);
    const struct wf_step *step = &recording->steps[recording->next++];
    wf_status status = wf_schedule_apply(&recording->schedule, &step->buffer, step->left, step->right);
    wf_baton_take();
    if (status) wf_schedule_fail(&recording->schedule, status);
    if (!replay(recording)) wf_progress_leave_work();
    wf_baton_give();
}

/* Returns false if the step is not over, having arranged for the replay to go on later. */
static bool replay_step(struct recording *recording, const struct wf_step *step)
{
    struct wf_schedule *s = &recording->schedule;
    switch (step->kind) {
    case WF_STEP_SEND:
        wf_run_send(s, step->route, &step->buffer);
        break;
    case WF_STEP_OBJECTION:
        wf_run_objection(s, step->route);
        break;
    case WF_STEP_RECEIVE:
        wf_run_receive(s, step->route, &step->buffer);
        break;
    case WF_STEP_FOLD:
        wf_run_fold(s, step->route, &step->buffer, step->operand, step->arrival_is_left);
        break;
    case WF_STEP_COPY:
        wf_run_copy(s, &step->buffer, &step->source);
        break;
    case WF_STEP_REDUCE:
        if (!s->status && !s->reduction->combine) {
            recording->errand.run = reduce_for_user;
            wf_errand_post(&recording->errand);
            return false;
        }
        wf_run_reduce(s, &step->buffer, step->left, step->right);
        break;
    case WF_STEP_REQUIRE_ZERO:
        wf_run_require_zero(s, step->left);
        break;
    case WF_STEP_WAIT:
        return round_is_over(recording);
    case WF_STEP_IF_AGREED:
        if (s->status == WF_ERR_TRUNCATE)
            while (recording->steps[recording->next].kind != WF_STEP_END_IF) recording->next++;
        break;
    case WF_STEP_END_IF:
        break;
    }
    return true;
}

/* Returns whether it reached the end, in which case the recording may be gone. */
static bool replay(struct recording *recording)
{
    for (; recording->next < recording->count; recording->next++)
        if (!replay_step(recording, &recording->steps[recording->next])) return false;
    wf_request_complete(recording->request, wf_schedule_take_status(&recording->schedule));
    return true;
}

static wf_status start(struct wf_request *request)
{
    struct recording *recording = request->state;
    recording->next = 0;
    if (!replay(recording)) wf_progress_leave_work();
    return WF_OK;
}

static void destroy(struct wf_request *request)
{
    free_recording(request->state);
}

static void describe(const struct wf_request *request, struct wf_needs *needs)
{
    const struct recording *recording = request->state;
    wf_needs_name(needs, recording->call);
    for (unsigned i = 0; i < recording->schedule.transfer_count; i++)
        wf_needs_request(needs, recording->schedule.transfers[i].request);
}

wf_status wf_recording_end(struct wf_schedule *s, struct wf_later *later)
{
    static const struct wf_request_ops nonblocking = {.destroy = destroy, .describe = describe};
    static const struct wf_request_ops persistent = {.start = start, .destroy = destroy, .describe = describe};
    struct recording *recording = recording_of(s);
    s->recording = false;
    if (s->reduction) {
        recording->reduction = *s->reduction;
        s->reduction = &recording->reduction;
        wf_reduction_hold(s->reduction);
    }
    wf_status status = wf_schedule_take_status(s);
    later->request = status ? NULL : wf_request_new(s->comm, later->persistent ? &persistent : &nonblocking, recording);
    if (!later->request) {
        free_recording(recording);
        return status ? status : WF_ERR_NO_MEMORY;
    }
    recording->request = later->request;
    return later->persistent ? WF_OK : start(later->request);
}
