/* Datatypes: where the bytes of one element lie in memory. */
#pragma once

#include "engine/datatype/predefined.h"
#include "providers-glue/status.h"

struct wf_datatype {
    size_t size; /* Bytes of data in one element. */
    ptrdiff_t lb, extent, true_lb, true_extent;
    bool committed;
    bool dense;      /* Any number of elements is one run of bytes in order, starting at true_lb. */
    bool predefined; /* Lives for ever, and counts no references. */
    int references;
};

extern struct wf_datatype wf_predefined_types[WF_PREDEFINED_TYPES];

/* WF_DATATYPE(DOUBLE) */
#define WF_DATATYPE(name) (&wf_predefined_types[WF_TYPE_##name])

void wf_datatype_hold(struct wf_datatype *type);
void wf_datatype_release(struct wf_datatype *type);

/* Move bytes [offset, offset + bytes) of the packed form of the elements at `base`. The range may start and end
 * anywhere. They need no baton. */
void wf_datatype_pack(const struct wf_datatype *type, const void *base, size_t offset, void *packed, size_t bytes);
void wf_datatype_unpack(const struct wf_datatype *type, void *base, size_t offset, const void *packed, size_t bytes);
