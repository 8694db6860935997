/* What travels on the control channel, in the byte order of the hosts. */
#pragma once

#include "providers-glue/contact.h"

enum {
    WF_CONTROL_VERSION = 0x57460001, /* Covers the bodies of all topics too. */
    WF_LONGEST_QUESTION = 64 * WF_MIB,
    WF_HOST_NAME_SIZE = 64,
};

struct wf_question_head {
    uint32_t version, topic;
    uint64_t secret;     /* The receiver's, if it comes over the network. */
    int64_t pass_within; /* If not 0, it is for the ranks on other hosts, which have this long to answer. */
    uint64_t bytes;
};

struct wf_answer_head {
    uint32_t version, refused;
    uint64_t bytes;
};

/* What each rank of a job that spans hosts leaves with the launcher. Unlike a card, it never reaches another job. */
struct wf_control_address {
    uint64_t secret;
    struct wf_contact contact; /* Its port is 0 if it has no listener. */
    int32_t pid;
    char host[WF_HOST_NAME_SIZE];
};

/* The answer to a question that was passed on has one of these for each rank, followed by its body. */
struct wf_passed_reply {
    int32_t rank, pid;
    uint64_t kind, bytes;
    char host[WF_HOST_NAME_SIZE];
};
