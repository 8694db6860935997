/* The control channel, on which a process answers its owner. The progress thread serves it, whatever the program is
 * doing. A connection carries one question and its answer. ask.h has the other end. */
#pragma once

#include "providers-glue/status.h"

enum wf_topic {
    WF_TOPIC_PING,  /* The answer is a bool: whether the job is paused. */
    WF_TOPIC_WAITS, /* See snapshot.h. */
    WF_TOPIC_RATES, /* See meter.h for these two. */
    WF_TOPIC_TRAFFIC,
    WF_TOPIC_RIVALS, /* See inspect.h. */
    WF_TOPIC_PAUSE,  /* See pausing.h. */
    WF_TOPIC_COUNT
};

struct wf_question {
    enum wf_topic topic;
    const void *body; /* Aligned for any type, and unchecked. It lasts until the answer. */
    size_t bytes;

    /* Whoever puts the answer off sets this. It runs if the asker goes or the engine stops; the question is then over.
     */
    void (*abandoned)(struct wf_question *question);
    void *state; /* For the same party. */
};

/* Runs in the progress thread, with the baton, and must not wait. */
typedef void wf_answerer(struct wf_question *question);
void wf_control_serve(enum wf_topic topic, wf_answerer *answerer);

/* One of these ends the question, at once or later, in any thread that has the baton. The body is copied. A refusal
 * carries wf_last_error(). */
void wf_question_answer(struct wf_question *question, const void *body, size_t bytes);
void wf_question_refuse(struct wf_question *question);

/* After the endpoints have opened, and before the card is published. */
wf_status wf_control_start(void);
void wf_control_stop(void);
