/* Beacons. An address on a card may lead to some other host, where another process may listen on the same port. So a
 * process that offers several has a listener which tells callers whether they have found it. */
#pragma once

#include "providers-glue/contact.h"

enum { WF_NO_INVITER = -1 };

struct wf_beacon_query {
    uint64_t job;
    int32_t rank;
    int32_t inviter; /* A rank of the same job that wants to be called, or WF_NO_INVITER. */
};

struct wf_beacon_reply {
    uint64_t job; /* The query's if it has found its process, and otherwise 0. */
    int32_t rank;
    union wf_socket_address caller; /* As the beacon saw it. */
};

/* Sets the contact's beacon_port. The descriptor is readable while callers wait. */
wf_status wf_beacon_open(struct wf_contact *contact, int *beacon);

/* Answers one caller in the name of this process, and returns the inviter or WF_NO_INVITER. */
int wf_beacon_answer(int beacon, uint64_t job, int rank);
