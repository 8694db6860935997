/* What the fuzzers share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/baton.h"
#include "engine/engine.h"
#include "engine/peer.h"
#include "engine/progress.h"
#include "engine/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition, __LINE__)

static inline void require(bool holds, const char *text, int line)
{
    if (holds) return;
    fprintf(stderr, "line %d: %s does not hold; the last error is: %s\n", line, text, wf_last_error());
    abort();
}

/* An input that has run out goes on with zeros. */
struct input {
    const uint8_t *data;
    size_t size;
};

static inline void take_bytes(struct input *input, void *to, size_t bytes)
{
    size_t there = WF_MIN(bytes, input->size);
    memset(to, 0, bytes);
    if (there) memcpy(to, input->data, there);
    input->data += there;
    input->size -= there;
}

static inline unsigned take_byte(struct input *input)
{
    uint8_t byte;
    take_bytes(input, &byte, 1);
    return byte;
}

/* The caller keeps the baton from then on, so the progress thread takes no part and a failure can be replayed. */
static inline void start_engine(void)
{
    if (wf_engine.world) return;
    setenv("WEFT_PROVIDER", "ring", true);
    REQUIRE(!wf_engine_open(WF_WHOLE_JOB));
    wf_baton_take();
}

/* A card that passes, of a process that does not exist. */
static inline struct wf_card stranger(uint64_t job, int rank)
{
    struct wf_card card = wf_own_card;
    card.job = job;
    card.rank = rank;
    memset(card.local_address, 0, sizeof card.local_address);
    return card;
}

/* A card travels as bytes, so those of its union count whichever member is in use. */
static inline bool same_card(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct wf_card)) == 0;
}
