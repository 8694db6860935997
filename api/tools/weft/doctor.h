/* The parts of `weft doctor`. */
#pragma once

#include <stdio.h>

#include "api/include/weft.h"
#include "providers-glue/status.h"

enum { TAG_TRIP, TAG_REPORT, TAG_RECEIPT };

/* ---- doctor_plan.c ---- */

/* A link that this rank checks, together with the rank at its other end. */
struct link {
    int other;
    bool leads;    /* This end times it and reports it. */
    bool measured; /* Otherwise it is reported only if it fails. */
    bool failed;
};

/* The first rank of each host speaks for it, and rank 0 for all. */
struct plan {
    int hosts, local_ranks;
    int parent; /* -1 in rank 0. */
    int *children, child_count;
    struct link *links; /* In an order on which all ranks agree. */
    int link_count;
};

/* `host_of` gives a number below `size` for each rank. */
struct plan plan_make(const int *host_of, int size, int rank);
void plan_free(struct plan *plan);

/* ---- doctor_links.c ---- */

struct findings {
    FILE *text;
    int links, problems;
};

void links_check(weft_group *world, const struct plan *plan, struct findings *findings);

/* Both give the other rank up if it has not done its part by the deadline. */
bool send_by(weft_group *world, int to, int tag, const void *data, size_t bytes, int64_t deadline);
bool receive_by(weft_group *world, int from, int tag, void *buffer, size_t *bytes, int64_t deadline);

/* Lists "eth0 (10.0.0.1)" and so on: the interfaces that this process offers, or those that it does not. Returns how
 * many. */
int print_interfaces(FILE *to, bool offered);

double seconds_until(int64_t deadline);
