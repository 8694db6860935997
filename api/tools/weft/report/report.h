/* A report that has been read from its file and checked. It is in scratch memory. */
#pragma once

#include "api/tools/weft/wording.h"
#include "engine/inspect/report_file.h"

struct rank_account {
    int rank;
    int64_t elapsed, waited, uncounted;
    const char *host, *program;
};

struct report {
    int version, size;
    uint64_t job;
    enum wf_ending ending;
    LIST(struct rank_account) ranks; /* In order. Those that gave no counts are left out. */
    LIST(struct wf_flow) flows;      /* By sender, receiver, kind and size class, once each. Their sums fit. */
};

/* Dies if the file is no whole report. */
struct report report_read(const char *path);

void report_write_page(const struct report *report, FILE *to);

static inline uint64_t smallest_of_class(unsigned size_class)
{
    return size_class ? UINT64_C(1) << (size_class - 1) : 0;
}
