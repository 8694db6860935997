/* Bulk: long data as tagged messages, straight between the program's buffers. A receive is always posted before its
 * send, and for exactly its length, so no provider buffers or truncates anything. */
#pragma once

#include "engine/endpoint.h"

/* Runs unless the peer has been lost. */
typedef void wf_bulk_done(void *owner);

/* Sets *tag for the sender. False if the provider cannot take it now, in which case frames must carry the data. */
bool wf_bulk_receive(struct wf_peer *peer, void *buffer, size_t bytes, wf_bulk_done *done, void *owner, uint64_t *tag);

/* While suspended, wf_bulk_receive() takes nothing. */
void wf_bulk_suspend(bool suspend);
bool wf_bulk_is_receiving(void);

/* False if the provider cannot take it now. */
bool wf_bulk_send(struct wf_peer *peer, const void *buffer, size_t bytes, uint64_t tag, wf_bulk_done *done,
                  void *owner);

/* The provider may never finish what it began with a lost peer. From now on the device cannot touch those buffers. */
void wf_bulk_abandon(const struct wf_peer *peer);
