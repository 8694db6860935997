/* Lists of hosts, as people write them for Open MPI and MPICH, and dealing ranks to them. */
#pragma once

#include "providers-glue/status.h"

struct host {
    const char *name; /* Without the user. */
    const char *user; /* Or NULL. */
    bool is_this;
    int most;  /* The ranks that it may get, or 0 for any number. */
    int slots; /* In all lists. */
    int ranks; /* Dealt so far. */
    struct host *next;
};

/* A list may mention a host any number of times. */
struct host_list {
    struct mention {
        struct host *host;
        int slots;
    } * mentions;
    int count;
    int at, taken; /* Where dealing goes on: the mention, and how many of its slots are used. */
};

/* These add to the list. A failure says where the mistake is. */
wf_status hosts_parse(struct host_list *list, const char *text);
wf_status hosts_read(struct host_list *list, const char *path);

/* Every host that any list has mentioned, once. */
struct host *hosts_first(void);

int hosts_count_slots(const struct host_list *list);

/* Leaves one mention of each host: with `slots` slots, or if that is 0, with those that it had. */
void hosts_merge(struct host_list *list, int slots);

/* Makes the list deal a rank to each host in turn, for as long as the host has slots. */
void hosts_interleave(struct host_list *list);

/* The host of the next rank. When all slots are taken the list starts again. NULL if no host may take more. */
struct host *hosts_deal(struct host_list *list);
