#include "api/mpi/collective_blocks.h"

/* Below this, an offset from NULL is a mistake and not an absolute address. */
enum { FIRST_PAGE = 4096 };

static wf_status too_much(const struct wf_mpi_side *side, int count)
{
    return wf_fail(WF_ERR_COUNT, "with this %s, the size of all %d blocks overflows 64 bits", side->names->count,
                   count);
}

static wf_status check_equal_blocks(const struct wf_mpi_side *side, int count, struct wf_buffers *buffers)
{
    struct wf_datatype *type;
    MPI_Count total;
    wf_status status = wf_mpi_find_committed(side->datatype, side->names->datatype, &type);
    if (!status) status = wf_mpi_check_count(side->count, side->names->count);
    if (!status) status = wf_mpi_check_address(side->buf, side->count, type, side->names->buf);
    if (status) return status;
    if (__builtin_mul_overflow(side->count, count, &total) || !wf_datatype_fits(type, total))
        return too_much(side, count);
    *buffers = wf_buffers_of(side->buf, side->count, type);
    return WF_OK;
}

static wf_status check_arrays(const struct wf_mpi_side *side)
{
    if (!side->counts.values) return wf_mpi_null(side->names->count);
    if (!side->displacements.values) return wf_mpi_null(side->displacements_name);
    return side->kind == WF_MPI_W && !side->datatypes ? wf_mpi_null(side->names->datatype) : WF_OK;
}

/* `type` is NULL in the "w" forms. The displacement and datatype of an empty block are never looked at. */
static wf_status check_listed_block(const struct wf_mpi_side *side, int index, struct wf_datatype *type,
                                    struct wf_buffer *block)
{
    MPI_Count count = wf_counts_at(side->counts, index);
    *block = wf_bytes(NULL, 0);
    if (count == 0) return WF_OK;
    ptrdiff_t unit = type ? type->extent : 1, offset;
    wf_status status = type ? WF_OK : wf_mpi_find_committed(side->datatypes[index], side->names->datatype, &type);
    if (!status) status = wf_mpi_check_elements(count, type, side->names->count);
    if (status) return status;
    if (__builtin_mul_overflow(wf_counts_at(side->displacements, index), unit, &offset))
        return wf_fail(WF_ERR_ARG, "%s overflows 64 bits as a number of bytes", side->displacements_name);
    *block = wf_buffer_of((void *)((uintptr_t)side->buf + offset), count, type);
    return side->buf || offset < FIRST_PAGE ? wf_mpi_check_address(side->buf, count, type, side->names->buf) : WF_OK;
}

static wf_status check_listed_blocks(const struct wf_mpi_side *side, int count, struct wf_mpi_blocks *blocks)
{
    struct wf_datatype *type = NULL;
    wf_status status = count ? check_arrays(side) : WF_OK;
    if (!status && side->kind == WF_MPI_V) status = wf_mpi_find_committed(side->datatype, side->names->datatype, &type);
    if (status) return status;
    struct wf_buffer *list = blocks->few;
    if ((size_t)count > WF_LENGTH(blocks->few) && !(list = blocks->allocated = calloc(count, sizeof *list)))
        return wf_no_memory();
    ptrdiff_t total = 0;
    for (int i = 0; i < count; i++) {
        status = check_listed_block(side, i, type, &list[i]);
        if (status) return wf_fail(status, "in block %d, %s", i, wf_last_error());
        if (__builtin_add_overflow(total, list[i].bytes, &total)) return too_much(side, count);
    }
    blocks->buffers = wf_buffers_listed(list);
    return WF_OK;
}

wf_status wf_mpi_check_blocks(const struct wf_mpi_side *side, int count, struct wf_mpi_blocks *blocks)
{
    if (side->kind != WF_MPI_PLAIN) return check_listed_blocks(side, count, blocks);
    if (count) return check_equal_blocks(side, count, &blocks->buffers);
    blocks->buffers = wf_buffers_of_bytes(NULL, 0); /* A process with no neighbours needs no buffer. */
    return wf_mpi_check_count(side->count, side->names->count);
}

wf_status wf_mpi_check_apart_from_all(struct wf_buffer buffer, const struct wf_buffers *blocks, int count)
{
    if (!blocks->list) return wf_mpi_check_apart(buffer, wf_buffer_run(blocks, 0, count));
    wf_status status = WF_OK;
    for (int i = 0; i < count && !status; i++) status = wf_mpi_check_apart(buffer, blocks->list[i]);
    return status;
}
