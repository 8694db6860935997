/* Writing reports. docs/inspecting.md has the format, every version of which must stay readable. These calls block, and
 * are made without the baton. */
#pragma once

#include <stdio.h>

#include "engine/inspect/ask.h"
#include "engine/inspect/meter.h"

enum { WF_REPORT_VERSION = 1 };

/* When a report was written. The first is at the start, and leaves a file that says why it has no counts. */
enum wf_ending { WF_ENDING_UNKNOWN, WF_ENDING_NONE_YET, WF_ENDING_FINISHED, WF_ENDING_FAILED, WF_ENDING_TIMEOUT };

/* As the file spells them. Each list ends in NULL. */
extern const char *const wf_ending_names[], *const wf_traffic_names[];

struct wf_report_file {
    FILE *stream;
    const char *path;
    int size;
    uint64_t sum;
};

/* Waits for other writers. The file stays as it is until wf_report_begin(). */
wf_status wf_report_open(const char *path, struct wf_report_file *file);
void wf_report_begin(struct wf_report_file *file, uint64_t job, int size, enum wf_ending ending);

/* Takes a wf_account, unchecked. Returns whether it was one. */
bool wf_report_add(struct wf_report_file *file, int rank, const void *account, size_t bytes);

/* Closes the file, also on failure. */
wf_status wf_report_end(struct wf_report_file *file);

/* Asks a running job for its counts, and writes them. A report of this job's end is kept, since the first who saw that
 * end found the most ranks alive. */
wf_status wf_report_save(const struct wf_seen_job *job, const char *path, enum wf_ending ending, int64_t patience);
