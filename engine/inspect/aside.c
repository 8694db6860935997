#include "engine/inspect/aside.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "engine/service.h"
#include "providers-glue/process.h"

struct task {
    struct wf_aside aside;
    struct wf_question *question;
    wf_aside_work *work;
    pthread_t thread;
    struct wf_service end; /* Either side makes it readable to tell the other. */
    wf_status status;
    char cause[WF_ERROR_TEXT_SIZE];
    char *answer;
    size_t bytes;
};

bool wf_aside_sleep(const struct wf_aside *aside, int64_t span)
{
    struct timespec timeout = wf_timespec(WF_MAX(span, 0));
    return ppoll(&(struct pollfd){aside->interruption, POLLIN, 0}, 1, &timeout, NULL) <= 0;
}

static void *run(void *argument)
{
    struct task *task = argument;
    FILE *answer = task->aside.answer = open_memstream(&task->answer, &task->bytes);
    task->status = answer ? task->work(&task->aside) : wf_no_memory();
    if (answer && fclose(answer)) task->status = wf_no_memory();
    if (task->status) snprintf(task->cause, sizeof task->cause, "%s", wf_last_error());
    eventfd_write(task->aside.interruption, 1);
    return NULL;
}

static void free_task(struct task *task)
{
    wf_service_close(&task->end);
    free(task->answer);
    free(task);
}

static void finish(struct wf_service *end)
{
    struct task *task = WF_CONTAINER(end, struct task, end);
    pthread_join(task->thread, NULL);
    if (task->status) {
        wf_set_last_error("%s", task->cause);
        wf_question_refuse(task->question);
    } else {
        wf_question_answer(task->question, task->answer, task->bytes);
    }
    free_task(task);
}

static void abandon(struct wf_question *question)
{
    struct task *task = question->state;
    eventfd_write(task->end.descriptor, 1);
    pthread_join(task->thread, NULL);
    free_task(task);
}

static wf_status begin(struct wf_question *question, wf_aside_work *work, int64_t deadline)
{
    struct task *task = malloc(sizeof *task);
    if (!task) return wf_no_memory();
    *task = (struct task){.question = question, .work = work, .end = {-1, finish}};
    wf_status status = wf_service_adopt(&task->end, eventfd(0, EFD_CLOEXEC));
    task->aside = (struct wf_aside){question, deadline, task->end.descriptor, NULL};
    if (!status) status = wf_thread_start_with(&task->thread, "weft-aside", run, task);
    if (status) {
        free_task(task);
        return status;
    }
    question->abandoned = abandon;
    question->state = task;
    return WF_OK;
}

void wf_question_set_aside(struct wf_question *question, wf_aside_work *work, int64_t deadline)
{
    if (begin(question, work, deadline)) wf_question_refuse(question);
}
