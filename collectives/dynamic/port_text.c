#include "collectives/dynamic/port_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/frame.h"
#include "providers-glue/hash.h"

#define PREFIX "weft"
#define SPACE " \t\r\n"

struct sealed {
    struct wf_port_address address;
    uint32_t checksum;
};

enum {
    SEALED_BYTES = sizeof(struct wf_port_address) + sizeof(uint32_t), /* Without padding. */
    DIGIT_BITS = 6,
    DIGITS = SEALED_BYTES * 8 / DIGIT_BITS,
    BASE = 1 << DIGIT_BITS,
};

_Static_assert(SEALED_BYTES % 3 == 0, "three bytes make four digits, and none is left over");
_Static_assert(sizeof PREFIX "65535." + DIGITS <= WF_PORT_TEXT_SIZE, "MPICH's binaries have room for no more");

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

static uint32_t checksum_of(const struct wf_port_address *address)
{
    return (uint32_t)wf_hash(0, address, sizeof *address);
}

void wf_port_write(const struct wf_port_address *address, char text[WF_PORT_TEXT_SIZE])
{
    struct sealed sealed = {*address, checksum_of(address)};
    text += snprintf(text, WF_PORT_TEXT_SIZE, PREFIX "%d.", WF_WIRE_VERSION);
    for (const uint8_t *at = (uint8_t *)&sealed; at < (uint8_t *)&sealed + SEALED_BYTES; at += 3) {
        uint32_t bits = (uint32_t)at[0] << 16 | (uint32_t)at[1] << 8 | at[2];
        for (int digit = 3; digit >= 0; digit--) *text++ = alphabet[(bits >> digit * DIGIT_BITS) % BASE];
    }
    *text = '\0';
}

static bool decode(const char *digits, struct sealed *sealed)
{
    static const uint8_t values[UINT8_MAX + 1] = {
        /* Each is one more than the digit's value, so that what is left out is no digit. */
        ['A'] = 1, 2,  3,  4,  5,          6,  7,  8,  9,  10, 11,         12, 13, 14, 15,         16,
        17,        18, 19, 20, 21,         22, 23, 24, 25, 26, ['a'] = 27, 28, 29, 30, 31,         32,
        33,        34, 35, 36, 37,         38, 39, 40, 41, 42, 43,         44, 45, 46, 47,         48,
        49,        50, 51, 52, ['0'] = 53, 54, 55, 56, 57, 58, 59,         60, 61, 62, ['-'] = 63, ['_'] = 64,
    };
    for (uint8_t *at = (uint8_t *)sealed; at < (uint8_t *)sealed + SEALED_BYTES; at += 3) {
        uint32_t bits = 0;
        for (int digit = 0; digit < 4; digit++) {
            unsigned value = values[(uint8_t)*digits++];
            if (!value) return false;
            bits = bits << DIGIT_BITS | (value - 1);
        }
        at[0] = (uint8_t)(bits >> 16), at[1] = (uint8_t)(bits >> 8), at[2] = (uint8_t)bits;
    }
    return digits[strspn(digits, SPACE)] == '\0';
}

/* Returns what follows the version, or NULL. */
static const char *read_version(const char *text, unsigned long *version)
{
    char *end;
    if (strncmp(text, PREFIX, strlen(PREFIX)) != 0) return NULL;
    text += strlen(PREFIX);
    if (*text < '0' || *text > '9') return NULL;
    *version = strtoul(text, &end, 10);
    return *end == '.' ? end + 1 : NULL;
}

wf_status wf_port_read(const char *text, struct wf_port_address *address)
{
    struct sealed sealed;
    unsigned long version;
    if (!text) return wf_fail(WF_ERR_PORT, "the port is NULL");
    text += strspn(text, SPACE);
    const char *digits = read_version(text, &version);
    if (!digits) return wf_fail(WF_ERR_PORT, "'%.40s' is not a port of Weft's", text);
    if (version != WF_WIRE_VERSION)
        return wf_fail(WF_ERR_PORT,
                       "the port's owner speaks version %lu of Weft's wire protocol, and this process version %d",
                       version, WF_WIRE_VERSION);
    if (!decode(digits, &sealed) || sealed.checksum != checksum_of(&sealed.address))
        return wf_fail(WF_ERR_PORT, "the port is garbled: %s",
                       strcspn(digits, SPACE) < DIGITS ? "it is cut short" : "it fails its checksum");
    address->number = sealed.address.number;
    return wf_card_read(&sealed.address.owner, sizeof address->owner, &address->owner) ? WF_ERR_PORT : WF_OK;
}
