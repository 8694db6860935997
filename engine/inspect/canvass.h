/* Putting one question to many processes at once. It blocks, and is done without the baton. */
#pragma once

#include "engine/inspect/ask.h"

struct wf_visit {
    int rank;
    const struct wf_control_name *local; /* Whom to ask: one of these two. */
    const struct wf_control_address *remote;
    int path;              /* Which of the paths to a remote process is tried, counting round. */
    int64_t pass_within;   /* As in the question's head. */
    struct wf_reply reply; /* The caller frees its body. */

    /* The canvass's own. */
    int socket;
    bool connected;
    int path_count, paths_failed;
    size_t head_sent, body_sent, head_received, body_received;
    struct wf_answer_head answer;
};

struct wf_canvass {
    struct wf_visit *visits;
    size_t count;
    struct wf_query query;
    int64_t deadline;
    bool one_will_do;                     /* It ends at the first answer. */
    const int *interruption;              /* A descriptor that ends it by becoming readable, or NULL. */
    const struct wf_contact *own_contact; /* If there are remote processes. */
};

wf_status wf_canvass(const struct wf_canvass *canvass);
