/* The text of a port: "weft", the wire version, a dot, and then in URL-safe base 64 its owner's card, its number and a
 * checksum. No baton is needed. */
#pragma once

#include "engine/card.h"

enum { WF_PORT_TEXT_SIZE = 256 };

struct wf_port_address {
    struct wf_card owner;
    uint64_t number;
};

void wf_port_write(const struct wf_port_address *address, char text[WF_PORT_TEXT_SIZE]);

/* Takes any text, or NULL, and ignores white space around it. Fails with WF_ERR_PORT. */
wf_status wf_port_read(const char *text, struct wf_port_address *address);
