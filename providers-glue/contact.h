/* Contacts: the addresses at which a process may be called. It cannot know which of them a caller can reach, so it
 * offers all that it has room for, and listens on every address if there are several. */
#pragma once

#include "providers-glue/interface.h"

enum { WF_CONTACT_HOST_BYTES = 52, WF_MOST_CONTACT_ADDRESSES = WF_CONTACT_HOST_BYTES / 4 };

struct wf_contact {
    uint32_t stack;       /* From wf_network_stack_key(). */
    uint16_t port;        /* The provider's listener. */
    uint16_t beacon_port; /* If there are several addresses. */
    uint16_t is_v6;       /* A bit for each address. */
    uint8_t count;
    uint8_t unranked; /* Among this many at the start, a caller should prefer those on its own subnets. */
    uint8_t hosts[WF_CONTACT_HOST_BYTES]; /* Best first, 4 or 16 bytes each. */
};

/* `wanted` is WEFT_IFACE's value, or NULL. The ports are left 0. */
wf_status wf_contact_choose(const char *wanted, struct wf_contact *contact);
void wf_contact_fill(const struct wf_interfaces *list, struct wf_contact *contact);

/* Whether bytes from outside are safe for the calls below. */
bool wf_contact_is_valid(const struct wf_contact *contact);

static inline bool wf_contact_has_several(const struct wf_contact *contact)
{
    return contact->count > 1;
}

/* With the provider's port. */
union wf_socket_address wf_contact_address(const struct wf_contact *contact, int index);

/* The index of the address's host, or -1. */
int wf_contact_find(const struct wf_contact *contact, const union wf_socket_address *address);

/* What the contact's owner binds its listeners to, with port 0. */
union wf_socket_address wf_contact_binding(const struct wf_contact *contact);

/* Whether sockets with that binding can call the address. */
bool wf_contact_can_call(const struct wf_contact *contact, const union wf_socket_address *address);
