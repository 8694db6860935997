#include "providers-glue/port_range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "providers-glue/hash.h"

/* Two processes that take a port at the same moment can both fail, and leave it free. */
enum { SWEEPS = 3 };

static struct {
    unsigned first, last;
} range;

/* 0 if there is none. */
static unsigned read_port(const char **text)
{
    char *end;
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text)) return 0;
    unsigned long port = strtoul(*text, &end, 10);
    *text = end + strspn(end, " ");
    return port <= UINT16_MAX ? (unsigned)port : 0;
}

wf_status wf_port_range_set(const char *text)
{
    const char *rest = text;
    unsigned first = text ? read_port(&rest) : 0, last = first;
    if (text && (*rest == '-' || *rest == ':')) {
        rest++;
        last = read_port(&rest);
    }
    if (text && (*rest || !first || last < first))
        return wf_fail(WF_ERR_SETTING,
                       "WEFT_PORT_RANGE is '%.100s', but takes two ports from 1 to 65535, the lower first, as in "
                       "50000-50999",
                       text);
    range.first = first;
    range.last = last;
    return WF_OK;
}

int wf_port_range_size(void)
{
    return range.first ? (int)(range.last - range.first + 1) : INT32_MAX;
}

/* Each process starts at a random place, so that ranks seldom try the same ports. */
wf_status wf_port_range_try(wf_port_attempt *attempt, void *argument)
{
    bool taken = false;
    if (!range.first) return attempt(0, argument, &taken);
    unsigned count = range.last - range.first + 1, start = (unsigned)(wf_random() % count);
    for (unsigned i = 0; i < SWEEPS * count; i++) {
        taken = false;
        wf_status status = attempt((uint16_t)(range.first + (start + i) % count), argument, &taken);
        if (!taken) return status;
    }
    return wf_fail(WF_ERR_SETTING,
                   "no port of WEFT_PORT_RANGE=%u-%u is free on this host: allow three for each of its ranks",
                   range.first, range.last);
}
