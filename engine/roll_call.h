/* The roll call before a pause: a question down a tree from the leader, answers up, and the verdict down. The job runs
 * on meanwhile, so a rank that is stopped or unwilling holds nobody up. */
#pragma once

#include "engine/frame.h"
#include "engine/peer.h"

enum wf_obstacle {
    WF_NO_OBSTACLE,
    /* These pass, and are waited for. */
    WF_IS_STARTING,
    WF_IS_RESUMING,
    WF_IS_RECEIVING,
    WF_IS_SILENT,
    /* These do not. */
    WF_HAS_PORT,
    WF_IS_CONNECTED,
    WF_HAS_ENDED,
    WF_IS_TAKEN,
    WF_LACKS_THREAD,
    WF_ALL_ARE_ENDING,
    WF_WITHDRAWN,
};

/* Begins one, with this rank as the leader. None is open. */
void wf_roll_call(int64_t deadline);
bool wf_roll_call_is_open(void);

/* Calls off the one that this rank leads, if it is still open. */
void wf_roll_call_withdraw(void);

/* Looks again whether this rank can answer. */
void wf_roll_call_consider(void);

/* A WF_FRAME_ROLL_CALL. False if it breaks the protocol. */
bool wf_roll_call_arrived(struct wf_peer *peer, const struct wf_frame *frame, const void *body);

/* ---- pause.c ---- */

enum wf_obstacle wf_pause_obstacle(void);

/* This rank is about to answer that it is ready, and must stay so. */
void wf_pause_promise(void);

/* The roll call has ended. WF_OK means that the job pauses. It `collided` if another was open. */
void wf_pause_decided(int leader, wf_status status, bool collided);
