/* Shared memory that has no name, and the sockets that it travels over. All return a negative errno on failure. */
#pragma once

#include <sys/types.h>

#include "providers-glue/base.h"

enum { WF_RING_GREETING_FILES = 2 }; /* The channel's segment and the sender's pool. */

/* Returns the descriptor. */
int wf_ring_segment_create(size_t bytes, void **memory);

/* NULL unless the file is sealed at this size: its owner could otherwise shrink it under us. */
void *wf_ring_segment_map(int descriptor, size_t bytes);

/* Each returns a socket. Both ends of a connection make sure that the other is the same user. */
int wf_ring_listen(uint64_t address);
int wf_ring_dial(uint64_t address, pid_t *pid);
int wf_ring_accept(int listener);

int wf_ring_send_greeting(int socket, const int files[WF_RING_GREETING_FILES]);
int wf_ring_receive_greeting(int socket, int files[WF_RING_GREETING_FILES]);
