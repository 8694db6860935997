#include "engine/inspect/passing_on.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "engine/engine.h"
#include "engine/inspect/aside.h"
#include "engine/inspect/canvass.h"

static struct wf_contact own_contact;

/* ---- The other ranks' addresses, fetched when they are first needed ---- */

static struct {
    pthread_mutex_t lock;
    struct entry {
        enum { UNASKED, ASKED, KNOWN } state;
        struct wf_control_address address;
        _Atomic int path; /* On which it last answered. */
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

void wf_passing_on_start(const struct wf_contact *own)
{
    own_contact = *own;
}

void wf_passing_on_stop(void)
{
    pthread_mutex_lock(&directory.lock);
    free(directory.entries);
    directory.entries = NULL;
    directory.size = directory.awaited = 0;
    pthread_mutex_unlock(&directory.lock);
}

/* ---- In a thread of its own ---- */

/* A rank that has not initialised has no address yet, and must not use up the others' time. */
static size_t address_visits(const struct wf_aside *aside, struct wf_visit *visits)
{
    int64_t now = wf_now(), deadline = now + WF_MIN((aside->deadline - now) / 2, 2 * WF_SECOND);
    for (int rank = 0; rank < directory.size; rank++)
        if (!wf_launcher_is_local(rank)) ask_for_address(rank);
    while (addresses_are_awaited() && wf_now() < deadline)
        if (!wf_aside_sleep(aside, WF_MS)) return 0;

    size_t count = 0;
    pthread_mutex_lock(&directory.lock);
    for (const struct entry *entry = directory.entries; entry < directory.entries + directory.size; entry++)
        if (entry->state == KNOWN)
            visits[count++] = (struct wf_visit){
                .rank = (int)(entry - directory.entries), .remote = &entry->address, .path = entry->path};
    pthread_mutex_unlock(&directory.lock);
    return count;
}

static void write_reply(FILE *to, const struct wf_visit *visit)
{
    const struct wf_reply *reply = &visit->reply;
    struct wf_passed_reply passed = {visit->rank, visit->remote->pid, reply->kind, reply->bytes, ""};
    memcpy(passed.host, visit->remote->host, sizeof passed.host);
    fwrite(&passed, sizeof passed, 1, to);
    if (reply->bytes) fwrite(reply->body, reply->bytes, 1, to);
}

static wf_status gather(const struct wf_aside *aside)
{
    const struct wf_question *question = aside->question;
    struct wf_visit *visits = calloc((size_t)directory.size, sizeof *visits);
    if (!visits) return wf_no_memory();
    struct wf_canvass canvass = {.visits = visits,
                                 .count = address_visits(aside, visits),
                                 .query = {.topic = question->topic, .body = question->body, .bytes = question->bytes},
                                 .deadline = aside->deadline,
                                 .interruption = &aside->interruption,
                                 .own_contact = &own_contact};
    wf_status status = wf_canvass(&canvass);
    for (const struct wf_visit *visit = visits; visit < visits + canvass.count; visit++) {
        if (visit->reply.kind == WF_REPLY_ANSWERED) directory.entries[visit->rank].path = visit->path;
        write_reply(aside->answer, visit);
        free(visit->reply.body);
    }
    free(visits);
    return status;
}

void wf_pass_on(struct wf_question *question, int64_t patience)
{
    if (!wf_job_spans_hosts()) {
        wf_question_answer(question, NULL, 0);
    } else if (open_directory()) {
        wf_question_set_aside(question, gather, wf_deadline((double)patience / (double)WF_SECOND));
    } else {
        (void)wf_no_memory();
        wf_question_refuse(question);
    }
}
