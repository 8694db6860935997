#include "collectives/reduction.h"

#include <stdlib.h>

#include "collectives/reduction_kernels.h"

#define PREDEFINED(NAME) [WF_OP_##NAME] = {.kind = WF_OP_##NAME, .commutative = true, .name = "MPI_" #NAME}

struct wf_op wf_predefined_ops[WF_OP_USER] = {
    PREDEFINED(SUM),
    PREDEFINED(PROD),
    PREDEFINED(MIN),
    PREDEFINED(MAX),
    PREDEFINED(LAND),
    PREDEFINED(LOR),
    PREDEFINED(LXOR),
    PREDEFINED(BAND),
    PREDEFINED(BOR),
    PREDEFINED(BXOR),
    PREDEFINED(MINLOC),
    PREDEFINED(MAXLOC),
    [WF_OP_REPLACE] = {.kind = WF_OP_REPLACE, .name = "MPI_REPLACE"},
    [WF_OP_NO_OP] = {.kind = WF_OP_NO_OP, .name = "MPI_NO_OP"},
};

struct wf_op *wf_op_new(wf_op_caller *caller, void (*function)(void), bool commutative)
{
    struct wf_op *op = malloc(sizeof *op);
    if (!op) {
        (void)wf_no_memory();
        return NULL;
    }
    *op = (struct wf_op){
        .kind = WF_OP_USER, .commutative = commutative, .references = 1, .caller = caller, .function = function};
    return op;
}

void wf_op_hold(struct wf_op *op)
{
    if (op->kind == WF_OP_USER) op->references++;
}

void wf_op_release(struct wf_op *op)
{
    if (op->kind == WF_OP_USER && --op->references == 0) free(op);
}

wf_status wf_reduction_resolve(struct wf_op *op, struct wf_datatype *type, struct wf_reduction *reduction)
{
    *reduction =
        (struct wf_reduction){.element = WF_MAX(type->size, 1), .commutative = op->commutative, .op = op, .type = type};
    if (op->kind == WF_OP_USER) return WF_OK;

    const struct wf_datatype *basis = type->made_of;
    if (!basis) return wf_fail(WF_ERR_OP, "op %s needs a datatype that is built from one predefined type", op->name);
    reduction->combine = wf_reduction_kernel(op->kind, basis, wf_best_instructions());
    if (!reduction->combine) return wf_fail(WF_ERR_OP, "op %s is not defined on %s", op->name, basis->name);
    reduction->element = basis->size;
    reduction->foldable = (basis->size & (basis->size - 1)) == 0;
    return WF_OK;
}

void wf_reduction_hold(const struct wf_reduction *reduction)
{
    wf_op_hold(reduction->op);
    wf_datatype_hold(reduction->type);
}

void wf_reduction_release(const struct wf_reduction *reduction)
{
    wf_op_release(reduction->op);
    wf_datatype_release(reduction->type);
}

/* Bytes [offset, offset + bytes) of the buffer's packed form: in place if it is packed, and else put in `room`. */
static const char *packed_piece(const struct wf_buffer *buffer, size_t offset, size_t bytes, char *room)
{
    if (!buffer->layout) return buffer->base + offset;
    wf_buffer_read(buffer, offset, room, bytes);
    return room;
}

static WF_NOINLINE void combine_in_pieces(const struct wf_reduction *reduction, const struct wf_buffer *out,
                                          const struct wf_buffer *left, const struct wf_buffer *right)
{
    _Alignas(WF_CACHE_LINE) char left_room[4 * WF_KIB], right_room[sizeof left_room];
    size_t piece = sizeof left_room - sizeof left_room % reduction->element;
    for (size_t offset = 0; offset < out->bytes; offset += piece) {
        size_t bytes = WF_MIN(piece, out->bytes - offset);
        reduction->combine(out->layout ? left_room : out->base + offset, packed_piece(left, offset, bytes, left_room),
                           packed_piece(right, offset, bytes, right_room), bytes / reduction->element);
        if (out->layout) wf_buffer_write(out, offset, left_room, bytes);
    }
}

/* Elements as a user's function expects them. */
struct operand {
    struct wf_buffer buffer;
    void *scratch;
};

static bool is_laid_out(const struct wf_buffer *buffer, const struct wf_datatype *type)
{
    return buffer->layout || type->dense;
}

static bool is_same(const struct wf_buffer *a, const struct wf_buffer *b)
{
    return a->base == b->base && a->layout == b->layout;
}

static void *origin(const struct wf_buffer *buffer, const struct wf_datatype *type)
{
    return buffer->layout ? buffer->base : (void *)((uintptr_t)buffer->base - type->true_lb);
}

/* Room for `count` elements with an aligned origin. It covers the bounds as well as the data, since functions copy
 * whole structs. */
static wf_status allocate_operand(struct wf_datatype *type, size_t count, struct operand *operand)
{
    wf_int128 last = (wf_int128)(count - 1) * type->extent;
    wf_int128 low = (WF_MIN(type->lb, type->true_lb) + WF_MIN(last, 0)) & -(wf_int128)WF_CACHE_LINE;
    wf_int128 high = WF_MAX(type->lb + type->extent, type->true_lb + type->true_extent) + WF_MAX(last, 0);
    if (high - low > PTRDIFF_MAX || posix_memalign(&operand->scratch, WF_CACHE_LINE, (size_t)(high - low)) != 0)
        return wf_fail(WF_ERR_NO_MEMORY, "no memory to lay out %zu elements of extent %td for a user's operation",
                       count, type->extent);
    operand->buffer = wf_buffer_of((void *)((uintptr_t)operand->scratch - (uintptr_t)low), count, type);
    return WF_OK;
}

/* The function sees the whole vector in one call: many programs count on that, though the standard does not. */
static WF_NOINLINE wf_status call_user(const struct wf_reduction *reduction, const struct wf_buffer *out,
                                       const struct wf_buffer *left, const struct wf_buffer *right)
{
    struct wf_datatype *type = reduction->type;
    size_t bytes = out->bytes, count = bytes / reduction->element;
    struct operand in = {.buffer = *left}, inout = {.buffer = *out};
    wf_status status = WF_OK;
    if (!is_laid_out(left, type) || is_same(left, out)) status = allocate_operand(type, count, &in);
    if (!status && !is_laid_out(out, type)) status = allocate_operand(type, count, &inout);
    if (!status) {
        if (in.scratch) wf_buffer_copy(&in.buffer, left, bytes);
        if (!is_same(&inout.buffer, right)) wf_buffer_copy(&inout.buffer, right, bytes);
        reduction->op->caller(reduction, origin(&in.buffer, type), origin(&inout.buffer, type), count);
        if (inout.scratch) wf_buffer_copy(out, &inout.buffer, bytes);
    }
    free(in.scratch);
    free(inout.scratch);
    return status;
}

wf_status wf_reduction_apply(const struct wf_reduction *reduction, const struct wf_buffer *out,
                             const struct wf_buffer *left, const struct wf_buffer *right)
{
    if (out->bytes == 0) return WF_OK;
    if (!reduction->combine) return call_user(reduction, out, left, right);
    if (out->layout || left->layout || right->layout)
        combine_in_pieces(reduction, out, left, right);
    else
        reduction->combine(out->base, left->base, right->base, out->bytes / reduction->element);
    return WF_OK;
}
