/* Carries the ranks' output to mpiexec's own in whole lines. It has a thread to itself, so a slow reader holds up the
 * ranks that write but never their supervision. */
#pragma once

#include "providers-glue/status.h"

void output_start(bool tagged);

/* Makes the descriptors that a rank is to have as its stdout and stderr, for the caller to close.
 * The unfinished lines of a rank that `has_input` may be prompts, and are not held back for long. */
wf_status output_open(const char *tag, bool has_input, int ends[2]);

/* One line from mpiexec itself. It needs no output_start(). */
WF_PRINTF(1) void say(const char *format, ...);

/* To be called when no writer is left. Returns a descriptor that becomes readable once all has been passed on. */
int output_finish(void);
