/* libfabric 1.17's TCP provider never frees its description of a connection that it has accepted. */
#pragma once

#include <rdma/fi_domain.h>

/* Has the domain free most of each. That is harmless in a release that has been mended. */
void wf_tcp_plug_leak(struct fid_domain *domain, void (*freeinfo)(struct fi_info *info));
