/* The endpoint on an RDMA device. It opens beside the stock one, and takes over from it with each peer that has one
 * too. */
#pragma once

#include "engine/peer.h"

/* Leaves `fabric` closed if there is no device to use and the settings do not insist on one. Needs no baton. */
wf_status wf_rdma_open(struct wf_fabric *fabric);

/* For this process's card. */
struct wf_rdma_address wf_rdma_own_address(void);

/* The endpoint for a peer that the stock one reaches. NULL, and the peer is lost, if one of the two insists on RDMA in
 * vain. */
struct wf_fabric *wf_rdma_or_stock(struct wf_peer *peer);

/* Whether this pass should poll the stock endpoint too, which costs a system call. */
bool wf_rdma_stock_is_due(void);

/* The provider takes nothing for the peer. Gives it up if that lasts for WEFT_TIMEOUT although it is running. */
void wf_rdma_stuck(struct wf_peer *peer, int64_t now);
