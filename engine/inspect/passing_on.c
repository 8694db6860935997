/* Each such question gets a thread, which never takes the baton, so a large job or a dead host costs the engine
 * nothing.
 */
#include "engine/inspect/passing_on.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "engine/engine.h"
#include "engine/inspect/canvass.h"
#include "engine/service.h"
#include "providers-glue/process.h"

/* ---- The other ranks' addresses, fetched when they are first needed ---- */

static struct {
    pthread_mutex_t lock;
    struct entry {
        enum { UNASKED, ASKED, KNOWN } state;
        struct wf_control_address address;
    } * entries;
    int size, awaited;
} directory = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void address_fetched(int rank, const void *address, size_t bytes)
{
    pthread_mutex_lock(&directory.lock);
    struct entry *entry = rank < directory.size ? &directory.entries[rank] : NULL;
    if (entry && entry->state == ASKED) {
        entry->state = address && bytes == sizeof entry->address ? KNOWN : UNASKED;
        if (entry->state == KNOWN) memcpy(&entry->address, address, bytes);
        directory.awaited--;
    }
    pthread_mutex_unlock(&directory.lock);
}

static void ask_for_address(int rank)
{
    pthread_mutex_lock(&directory.lock);
    bool unasked = directory.entries[rank].state == UNASKED;
    if (unasked) directory.entries[rank].state = ASKED, directory.awaited++;
    pthread_mutex_unlock(&directory.lock);
    if (unasked) wf_launcher_fetch_control(rank, address_fetched);
}

static bool addresses_are_awaited(void)
{
    pthread_mutex_lock(&directory.lock);
    bool awaited = directory.awaited > 0;
    pthread_mutex_unlock(&directory.lock);
    return awaited;
}

static bool open_directory(void)
{
    pthread_mutex_lock(&directory.lock);
    if (!directory.entries && (directory.entries = calloc((size_t)wf_engine.job.size, sizeof *directory.entries)))
        directory.size = wf_engine.job.size;
    pthread_mutex_unlock(&directory.lock);
    return directory.entries != NULL;
}

void wf_passing_on_stop(void)
{
    pthread_mutex_lock(&directory.lock);
    free(directory.entries);
    directory.entries = NULL;
    directory.size = directory.awaited = 0;
    pthread_mutex_unlock(&directory.lock);
}

/* ---- The thread ---- */

struct passage {
    struct wf_question *question;
    pthread_t thread;
    struct wf_service end; /* Either side makes it readable to tell the other. */
    int64_t deadline;
    char *answer; /* NULL if memory ran out. */
    size_t bytes;
};

/* A rank that has not initialised has no address yet, and must not use up the others' time. */
static size_t address_calls(const struct passage *passage, struct wf_call *calls)
{
    int64_t now = wf_now(), deadline = now + WF_MIN((passage->deadline - now) / 3, WF_SECOND);
    for (int rank = 0; rank < directory.size; rank++)
        if (!wf_launcher_is_local(rank)) ask_for_address(rank);
    while (addresses_are_awaited() && wf_now() < deadline)
        if (poll(&(struct pollfd){passage->end.descriptor, POLLIN, 0}, 1, 1) > 0) return 0;

    size_t count = 0;
    pthread_mutex_lock(&directory.lock);
    for (int rank = 0; rank < directory.size; rank++)
        if (directory.entries[rank].state == KNOWN)
            calls[count++] = (struct wf_call){.rank = rank, .remote = &directory.entries[rank].address};
    pthread_mutex_unlock(&directory.lock);
    return count;
}

static void write_reply(FILE *to, const struct wf_call *call)
{
    const struct wf_reply *reply = &call->reply;
    struct wf_passed_reply passed = {call->rank, call->remote->pid, reply->kind, reply->bytes, ""};
    memcpy(passed.host, call->remote->host, sizeof passed.host);
    fwrite(&passed, sizeof passed, 1, to);
    if (reply->bytes) fwrite(reply->body, reply->bytes, 1, to);
}

static void gather(struct passage *passage, struct wf_call *calls, FILE *answer)
{
    const struct wf_question *question = passage->question;
    struct wf_canvass canvass = {.calls = calls,
                                 .count = address_calls(passage, calls),
                                 .query = {.topic = question->topic, .body = question->body, .bytes = question->bytes},
                                 .deadline = passage->deadline,
                                 .interruption = &passage->end.descriptor};
    (void)wf_canvass(&canvass); /* What it could not ask stays silent. */
    for (size_t i = 0; i < canvass.count; i++) {
        write_reply(answer, &calls[i]);
        free(calls[i].reply.body);
    }
}

static void *run(void *argument)
{
    struct passage *passage = argument;
    struct wf_call *calls = calloc((size_t)directory.size, sizeof *calls);
    FILE *answer = calls ? open_memstream(&passage->answer, &passage->bytes) : NULL;
    if (answer) gather(passage, calls, answer);
    if (answer && fclose(answer)) {
        free(passage->answer);
        passage->answer = NULL;
    }
    free(calls);
    eventfd_write(passage->end.descriptor, 1);
    return NULL;
}

/* ---- The engine's side ---- */

static void free_passage(struct passage *passage)
{
    wf_service_close(&passage->end);
    free(passage->answer);
    free(passage);
}

static void finish(struct wf_service *end)
{
    struct passage *passage = WF_CONTAINER(end, struct passage, end);
    pthread_join(passage->thread, NULL);
    if (passage->answer) {
        wf_question_answer(passage->question, passage->answer, passage->bytes);
    } else {
        (void)wf_no_memory();
        wf_question_refuse(passage->question);
    }
    free_passage(passage);
}

static void abandon(struct wf_question *question)
{
    struct passage *passage = question->state;
    eventfd_write(passage->end.descriptor, 1);
    pthread_join(passage->thread, NULL);
    free_passage(passage);
}

static wf_status begin(struct wf_question *question, int64_t patience)
{
    struct passage *passage = open_directory() ? malloc(sizeof *passage) : NULL;
    if (!passage) return wf_no_memory();
    *passage = (struct passage){
        .question = question, .end = {-1, finish}, .deadline = wf_deadline((double)patience / (double)WF_SECOND)};
    wf_status status = wf_service_adopt(&passage->end, eventfd(0, EFD_CLOEXEC));
    if (!status) status = wf_thread_start_with(&passage->thread, "weft-passing-on", run, passage);
    if (status) {
        free_passage(passage);
        return status;
    }
    question->abandoned = abandon;
    question->state = passage;
    return WF_OK;
}

void wf_pass_on(struct wf_question *question, int64_t patience)
{
    if (wf_engine.job.local_size == wf_engine.job.size)
        wf_question_answer(question, NULL, 0);
    else if (begin(question, patience))
        wf_question_refuse(question);
}
