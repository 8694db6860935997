/* A job's stdin, stdout and stderr, whose other ends are outside its checkpoint. A restarted job gets stand-ins of the
 * same kinds, and `weft restart` copies between those and its own. */
#pragma once

#include <jansson.h>
#include <pthread.h>

#include "api/tools/weft/checkpoint/criu.h"
#include "api/tools/weft/checkpoint/tree.h"

enum { STREAM_COUNT = 3 };

/* For the manifest. Also tells CRIU not to look for their other ends. */
json_t *streams_describe(const struct tree *tree, struct criu *dump);

struct stand_in {
    int ours, theirs; /* -1 if the stream needs none, or is written to the same one as an earlier. */
    bool is_terminal, is_inherited;
    int target, error; /* Of the copying. */
    pthread_t copier;
};

wf_status stand_ins_open(const json_t *streams, struct criu *restore, struct stand_in stand_ins[STREAM_COUNT]);
void stand_ins_close(struct stand_in stand_ins[STREAM_COUNT]);

/* In the leader of the job's new session: CRIU's stdin, which is the session's terminal if the job needs one. */
int stand_ins_open_input(const struct stand_in stand_ins[STREAM_COUNT]);

/* After CRIU has restored a terminal's modes, and before the job runs: has it pass bytes unchanged. */
void stand_ins_clear(const struct stand_in stand_ins[STREAM_COUNT]);

/* Once the job has its ends. */
wf_status stand_ins_start(struct stand_in stand_ins[STREAM_COUNT]);

/* Once the job has ended: waits for the last of its output, and fails if some could not be written. */
wf_status stand_ins_finish(struct stand_in stand_ins[STREAM_COUNT]);
