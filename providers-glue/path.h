/* Paths from this host to the addresses that others offer. */
#pragma once

#include "providers-glue/contact.h"

struct wf_paths {
    int count;
    union wf_socket_address best[WF_MOST_CONTACT_ADDRESSES];
};

/* Notes this host's addresses, so that choices and messages do not change while a link is down. */
wf_status wf_paths_start(void);
void wf_paths_stop(void);

/* Those of their addresses that may lead to them. If there are none, the cause says why. */
wf_status wf_paths_list(const struct wf_contact *ours, const struct wf_contact *theirs, struct wf_paths *paths);
wf_status wf_paths_list_among(const struct ifaddrs *own, const struct wf_contact *ours, const struct wf_contact *theirs,
                              struct wf_paths *paths);

bool wf_path_lacks_route(const union wf_socket_address *address);

enum { WF_PATH_TEXT_SIZE = WF_ADDRESS_TEXT_SIZE + 32 };

/* "by eth0 to 10.0.0.2:40000". Returns `text`. */
const char *wf_path_text(const union wf_socket_address *address, char text[WF_PATH_TEXT_SIZE]);
