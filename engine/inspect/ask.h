/* Asking all ranks of a job, from the `weft` command or from a rank. These calls block, and are made without the baton.
 */
#pragma once

#include "engine/inspect/control.h"
#include "engine/inspect/control_wire.h"
#include "providers-glue/control_socket.h"

struct wf_query {
    enum wf_topic topic;
    const void *body;
    size_t bytes;
    bool this_host_only; /* The other ranks count as unasked. */
};

enum wf_reply_kind {
    WF_REPLY_ABSENT,      /* It has not initialised, or has ended. */
    WF_REPLY_UNASKED,     /* It is on another host, or absent, and no rank here could find out. */
    WF_REPLY_UNREACHABLE, /* Its host does not answer. The body says what was tried. */
    WF_REPLY_SILENT,      /* It is there, but did not answer in time. */
    WF_REPLY_REFUSED,     /* The body says why. */
    WF_REPLY_ANSWERED,
};

struct wf_reply {
    enum wf_reply_kind kind;
    int pid; /* On its own host, or 0 if that is not known. */
    bool remote;
    char host[WF_HOST_NAME_SIZE]; /* Empty if it is not known. */
    char *body;                   /* Aligned for any type, and followed by a NUL. NULL for the kinds that have none. */
    size_t bytes;
};

/* A job of this user's that has ranks on this host. */
struct wf_seen_job {
    uint64_t id;
    int size, local_count;
    struct wf_seen_rank {
        struct wf_control_name name;
        int pid;
    } * local; /* By rising rank. */
};

/* As `weft ps` shows it. */
enum { WF_JOB_ID_SIZE = 10 };
const char *wf_job_id_text(uint64_t id, char text[WF_JOB_ID_SIZE]);

/* All of them, or with an `id` that is not 0, that one if it is there. */
wf_status wf_jobs_find(uint64_t id, struct wf_seen_job **jobs, size_t *count);
void wf_jobs_free(struct wf_seen_job *jobs, size_t count);

/* Asks all ranks at once, and returns when each has replied or `patience` is over. One rank here passes the question
 * on to other hosts. *replies has an entry for each rank. Ranks that fail to answer are no failure of the call. */
wf_status wf_job_ask(const struct wf_seen_job *job, struct wf_query query, int64_t patience, struct wf_reply **replies);
void wf_replies_free(struct wf_reply *replies, int count);

/* For a reply that is no answer: what follows "rank 3 " in a sentence. */
const char *wf_reply_excuse(const struct wf_reply *reply, char text[WF_ERROR_TEXT_SIZE]);
