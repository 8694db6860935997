/* Datatypes for a part of a multidimensional array. Their extent is the whole array's. */
#pragma once

#include "engine/datatype/datatype.h"

/* Of the `size` indices along one dimension, blocks of `length` from `first` on, one every `period`, or only one
 * if that is 0. The end of the dimension may cut the last block short. None of these is negative. */
struct wf_dimension {
    int64_t size, first, length, period;
};

/* The share of process `rank` of `ranks`, if blocks of `length` indices are dealt out in turn. */
struct wf_dimension wf_dimension_dealt(int64_t size, int64_t length, int rank, int ranks);

/* There is at least one dimension, and the index of the first varies fastest. */
wf_status wf_datatype_new_array(struct wf_datatype *element, const struct wf_dimension *dimensions, size_t count,
                                struct wf_datatype **result);
