#include "engine/inspect/ask.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/group.h"
#include "engine/inspect/canvass.h"

#define LONGEST_PING (2 * WF_SECOND)
#define TIME_TO_PASS_BACK WF_SECOND

/* ---- Finding jobs ---- */

/* The letter keeps it from being taken for a pid. */
const char *wf_job_id_text(uint64_t id, char text[WF_JOB_ID_SIZE])
{
    snprintf(text, WF_JOB_ID_SIZE, "j%08" PRIx32, (uint32_t)(id >> 32));
    return text;
}

/* Anybody can make up a name, so only those count whose sockets the kernel says are this user's. */
static wf_status add_job(const struct wf_control_name *names, size_t count, struct wf_seen_job *job)
{
    *job = (struct wf_seen_job){.id = names->job, .local = calloc(count, sizeof *job->local)};
    if (!job->local) return wf_no_memory();
    for (const struct wf_control_name *name = names; name < names + count; name++) {
        int pid = 0, connection = wf_control_dial(name, &pid);
        if (connection < 0) continue;
        close(connection);
        if (!job->size && name->size <= WF_GROUP_MAX_SIZE) job->size = name->size;
        bool repeated = job->local_count && job->local[job->local_count - 1].name.rank == name->rank;
        if (name->size == job->size && !repeated) job->local[job->local_count++] = (struct wf_seen_rank){*name, pid};
    }
    if (!job->local_count) free(job->local);
    return WF_OK;
}

wf_status wf_jobs_find(uint64_t id, struct wf_seen_job **jobs, size_t *count)
{
    struct wf_control_name *names;
    size_t name_count, found = 0;
    wf_status status = wf_control_list(&names, &name_count);
    if (status) return status;
    struct wf_seen_job *all = calloc(name_count + 1, sizeof *all);
    if (!all) status = wf_no_memory();
    for (size_t first = 0, end = 0; first < name_count && !status; first = end) {
        while (end < name_count && names[end].job == names[first].job) end++;
        if (id && names[first].job != id) continue;
        status = add_job(names + first, end - first, &all[found]);
        found += all[found].local_count > 0;
    }
    free(names);
    if (status)
        wf_jobs_free(all, found);
    else
        *jobs = all, *count = found;
    return status;
}

void wf_jobs_free(struct wf_seen_job *jobs, size_t count)
{
    for (size_t i = 0; i < count; i++) free(jobs[i].local);
    free(jobs);
}

/* ---- Asking ---- */

static void address_local_visits(const struct wf_seen_job *job, struct wf_visit *visits)
{
    for (int i = 0; i < job->local_count; i++)
        visits[i] = (struct wf_visit){.rank = job->local[i].name.rank, .local = &job->local[i].name};
}

/* Any rank will do that is not stopped. NULL if all are. */
static const struct wf_control_name *choose_messenger(const struct wf_seen_job *job, struct wf_visit *visits,
                                                      int64_t patience)
{
    const struct wf_control_name *chosen = NULL;
    address_local_visits(job, visits);
    (void)wf_canvass(&(struct wf_canvass){.visits = visits,
                                          .count = (size_t)job->local_count,
                                          .query.topic = WF_TOPIC_PING,
                                          .deadline = wf_now() + WF_MIN(patience, LONGEST_PING),
                                          .one_will_do = true});
    for (int i = 0; i < job->local_count; i++) {
        if (!chosen && visits[i].reply.kind == WF_REPLY_ANSWERED) chosen = visits[i].local;
        free(visits[i].reply.body);
    }
    return chosen;
}

static wf_status take_passed_reply(const struct wf_passed_reply *passed, const char *body, struct wf_reply *reply)
{
    *reply = (struct wf_reply){.kind = (enum wf_reply_kind)passed->kind, .pid = passed->pid, .remote = true};
    memcpy(reply->host, passed->host, sizeof reply->host - 1);
    if (!(reply->body = calloc(1, passed->bytes + 1))) return wf_no_memory();
    memcpy(reply->body, body, reply->bytes = passed->bytes);
    return WF_OK;
}

static wf_status take_passed_replies(const struct wf_reply *bundle, int size, struct wf_reply *replies)
{
    wf_status status = WF_OK;
    struct wf_passed_reply passed;
    for (size_t at = 0; !status && bundle->bytes - at >= sizeof passed; at += passed.bytes) {
        memcpy(&passed, bundle->body + at, sizeof passed);
        at += sizeof passed;
        if (passed.rank < 0 || passed.rank >= size || passed.kind > WF_REPLY_ANSWERED ||
            passed.bytes > bundle->bytes - at || replies[passed.rank].remote)
            return wf_fail(WF_ERR_PEER, "the replies from other hosts are malformed");
        status = take_passed_reply(&passed, bundle->body + at, &replies[passed.rank]);
    }
    return status;
}

static wf_status take_replies(const struct wf_seen_job *job, struct wf_visit *visits, struct wf_reply *replies)
{
    const struct wf_reply *bundle = &visits[job->local_count].reply;
    wf_status status = WF_OK;
    if (bundle->kind == WF_REPLY_ANSWERED)
        status = take_passed_replies(bundle, job->size, replies);
    else
        for (int rank = 0; rank < job->size; rank++) replies[rank].kind = WF_REPLY_UNASKED;
    free(bundle->body);
    for (int i = 0; i < job->local_count; i++) {
        struct wf_reply *reply = &replies[visits[i].rank];
        free(reply->body);
        *reply = visits[i].reply;
        reply->pid = job->local[i].pid;
        gethostname(reply->host, sizeof reply->host - 1);
    }
    return status;
}

static wf_status ask_all(const struct wf_seen_job *job, struct wf_query query, int64_t patience,
                         struct wf_visit *visits, struct wf_reply *replies)
{
    const struct wf_control_name *messenger =
        job->local_count < job->size && !query.this_host_only ? choose_messenger(job, visits, patience) : NULL;
    address_local_visits(job, visits);
    visits[job->local_count] = (struct wf_visit){.local = messenger, .pass_within = patience};
    wf_status status =
        wf_canvass(&(struct wf_canvass){.visits = visits,
                                        .count = (size_t)job->local_count + (messenger != NULL),
                                        .query = query,
                                        .deadline = wf_now() + patience + (messenger ? TIME_TO_PASS_BACK : 0)});
    return status ? status : take_replies(job, visits, replies);
}

wf_status wf_job_ask(const struct wf_seen_job *job, struct wf_query query, int64_t patience, struct wf_reply **replies)
{
    struct wf_visit *visits = calloc((size_t)job->local_count + 1, sizeof *visits);
    struct wf_reply *all = calloc((size_t)job->size, sizeof *all);
    wf_status status = visits && all ? ask_all(job, query, WF_MAX(patience, 1), visits, all) : wf_no_memory();
    free(visits);
    if (status)
        wf_replies_free(all, job->size);
    else
        *replies = all;
    return status;
}

void wf_replies_free(struct wf_reply *replies, int count)
{
    for (int i = 0; replies && i < count; i++) free(replies[i].body);
    free(replies);
}

const char *wf_reply_excuse(const struct wf_reply *reply, char text[WF_ERROR_TEXT_SIZE])
{
    switch (reply->kind) {
    case WF_REPLY_ABSENT:
        if (!reply->remote) return "has not initialised yet, or has ended";
        snprintf(text, WF_ERROR_TEXT_SIZE, "has ended, or else the link to host %s is down: it refuses connections",
                 reply->host);
        return text;
    case WF_REPLY_UNASKED:
        return "cannot be asked, because no rank on this host answers";
    case WF_REPLY_UNREACHABLE:
        snprintf(text, WF_ERROR_TEXT_SIZE, "cannot be reached on host %s", reply->host);
        return text;
    case WF_REPLY_REFUSED:
        snprintf(text, WF_ERROR_TEXT_SIZE, "gives no answer: %.400s", reply->body);
        return text;
    default:
        return "does not answer";
    }
}
