/* The arguments that describe one side of a collective, sending or receiving, as a block for each peer. */
#pragma once

#include <stdlib.h>

#include "api/mpi/collective.h"

struct wf_mpi_side {
    const void *buf;
    enum { WF_MPI_PLAIN, WF_MPI_V, WF_MPI_W } kind;
    MPI_Count count;
    struct wf_counts counts, displacements;
    MPI_Datatype datatype;
    const MPI_Datatype *datatypes;
    const struct wf_mpi_buffer_names *names;
    const char *displacements_name;
};

/* These take the call's own parameters, whose names then appear in messages. */
#define WF_MPI_SIDE(buf_, count_, datatype_)                                                                           \
    (&(struct wf_mpi_side){                                                                                            \
        .buf = (buf_), .count = (count_), .datatype = (datatype_), .names = WF_MPI_NAMES(buf_, count_, datatype_)})
#define WF_MPI_LISTED_SIDE(kind_, buf_, counts_, displacements_, field, datatype_)                                     \
    (&(struct wf_mpi_side){.buf = (buf_),                                                                              \
                           .kind = (kind_),                                                                            \
                           .counts = (counts_),                                                                        \
                           .displacements = (displacements_),                                                          \
                           .field = (datatype_),                                                                       \
                           .names = WF_MPI_NAMES(buf_, counts_, datatype_),                                            \
                           .displacements_name = #displacements_})
#define WF_MPI_V_SIDE(buf, counts, displs, type) WF_MPI_LISTED_SIDE(WF_MPI_V, buf, counts, displs, datatype, type)
#define WF_MPI_W_SIDE(buf, counts, displs, types) WF_MPI_LISTED_SIDE(WF_MPI_W, buf, counts, displs, datatypes, types)

struct wf_mpi_blocks {
    struct wf_buffers buffers;
    struct wf_buffer *allocated;
    struct wf_buffer few[32];
};

/* Makes wf_mpi_blocks_free() safe. */
static inline void wf_mpi_blocks_init(struct wf_mpi_blocks *blocks)
{
    blocks->allocated = NULL;
}

static inline void wf_mpi_blocks_free(struct wf_mpi_blocks *blocks)
{
    if (WF_UNLIKELY(blocks->allocated)) free(blocks->allocated);
}

/* Checks a side of `count` blocks. */
wf_status wf_mpi_check_blocks(const struct wf_mpi_side *side, int count, struct wf_mpi_blocks *blocks);

/* Checks a plain side of one block. */
static inline wf_status wf_mpi_check_block(const struct wf_mpi_side *side, struct wf_buffer *block)
{
    return wf_mpi_check_buffer(side->buf, side->count, side->datatype, side->names, block);
}

/* wf_mpi_check_apart(), against each of `count` blocks. */
wf_status wf_mpi_check_apart_from_all(struct wf_buffer buffer, const struct wf_buffers *blocks, int count);
