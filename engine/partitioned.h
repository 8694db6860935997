/* Partitioned messages: persistent sends whose parts leave one by one, as the program declares them ready.
 *
 * A send and a receive pair up once, in the order in which they were made with that communicator, peer and tag. They
 * may cut the message differently, and the receive may have room to spare. */
#pragma once

#include "engine/request.h"

struct wf_partitioning {
    struct wf_buffer whole; /* Its size is a multiple of `partitions`. */
    int partitions;         /* At least 1. */
    int peer, tag;          /* With a negative peer nothing moves, and the outcome has it as its source. */
};

/* Both make an inactive persistent request, and do not wait. */
wf_status wf_partitioned_send(struct wf_comm *comm, const struct wf_partitioning *message, struct wf_request **request);
wf_status wf_partitioned_receive(struct wf_comm *comm, const struct wf_partitioning *message,
                                 struct wf_request **request);

/* These check the request and the partitions. A failure to deliver is the request's to report. */
wf_status wf_partitions_ready(struct wf_request *request, int first, int last);
wf_status wf_partition_arrived(struct wf_request *request, int partition, bool *arrived);
