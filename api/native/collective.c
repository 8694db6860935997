/* The collectives. */
#include "api/native/native.h"
#include "collectives/collectives.h"
#include "collectives/reduction.h"

/* One call's checked arguments. */
struct call {
    wf_status status;
    struct wf_comm *comm;
    int root;
    bool is_root, is_other; /* Whether this process has the root's data, and whether it has a member's. */
    struct wf_later later;
    weft_request **request;
};

static struct call enter(weft_group *group, weft_request **request)
{
    struct call call = {.request = request};
    call.status = wf_native_enter_group(group, &call.comm);
    return call;
}
#define enter(...) WF_NATIVE_NAMED(enter(__VA_ARGS__))

static struct call enter_rooted(weft_group *group, int root, weft_request **request)
{
    struct call call = enter(group, request);
    if (call.status) return call;
    bool bridge = wf_comm_is_inter(call.comm);
    call.is_other = !bridge || (root != WEFT_ROOT && root != WEFT_NOT_ROOT);
    call.is_root = root == (bridge ? WEFT_ROOT : call.comm->rank);
    call.root = call.is_other ? root : call.is_root ? WF_ROOT : WF_NOBODY;
    if (call.is_other) call.status = wf_native_check_rank(call.comm, root, "root");
    return call;
}

static struct wf_later *later(struct call *call)
{
    return call->request ? &call->later : NULL;
}

static wf_status conclude(const struct call *call, wf_status status)
{
    if (!status && call->request) *call->request = wf_native_export_request(call->later.request);
    return status;
}

static void check(struct call *call, const void *buffer, size_t count, size_t size, const char *argument)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
    if (!call->status) call->status = wf_native_check_buffer(buffer, bytes, argument);
}

static void check_blocks(struct call *call, const void *all, size_t length, const char *argument)
{
    if (!call->status) check(call, all, (size_t)call->comm->remote->size, length, argument);
}

/* NULL if `mine` is this rank's own block of `all`. */
static const struct wf_buffer *unless_in_place(const struct call *call, const struct wf_buffer *mine, const void *all)
{
    bool in_place = !wf_comm_is_inter(call->comm) &&
                    (uintptr_t)mine->base == (uintptr_t)all + (size_t)call->comm->rank * mine->bytes;
    return in_place ? NULL : mine;
}

weft_status weft_barrier(weft_group *group, weft_request **request)
{
    struct call call = enter(group, request);
    return wf_native_leave(call.status ? call.status : conclude(&call, wf_barrier(call.comm, later(&call))));
}

weft_status weft_broadcast(weft_group *group, int root, void *buffer, size_t length, weft_request **request)
{
    struct call call = enter_rooted(group, root, request);
    struct wf_buffer data = wf_bytes(buffer, length);
    if (call.is_root || call.is_other) check(&call, buffer, 1, length, "buffer");
    return wf_native_leave(call.status ? call.status
                                       : conclude(&call, wf_bcast(call.comm, &data, call.root, later(&call))));
}

static wf_status gather_or_scatter(__typeof__(wf_gather) *collective, weft_group *group, int root, const void *mine,
                                   const void *all, size_t length, weft_request **request)
{
    struct call call = enter_rooted(group, root, request);
    struct wf_buffer block = wf_bytes(mine, length);
    struct wf_buffers blocks = wf_buffers_of_bytes(all, length);
    if (call.is_other) check(&call, mine, 1, length, "mine");
    if (call.is_root) check_blocks(&call, all, length, "all");
    if (call.status) return call.status;
    return conclude(&call, collective(call.comm, call.is_root ? unless_in_place(&call, &block, all) : &block, &blocks,
                                      call.root, later(&call)));
}

weft_status weft_gather(weft_group *group, int root, const void *mine, void *all, size_t length, weft_request **request)
{
    return wf_native_leave(gather_or_scatter(wf_gather, group, root, mine, all, length, request));
}

weft_status weft_scatter(weft_group *group, int root, const void *all, void *mine, size_t length,
                         weft_request **request)
{
    return wf_native_leave(gather_or_scatter(wf_scatter, group, root, mine, all, length, request));
}

weft_status weft_allgather(weft_group *group, const void *mine, void *all, size_t length, weft_request **request)
{
    struct call call = enter(group, request);
    struct wf_buffer block = wf_bytes(mine, length);
    struct wf_buffers blocks = wf_buffers_of_bytes(all, length);
    check(&call, mine, 1, length, "mine");
    check_blocks(&call, all, length, "all");
    if (call.status) return wf_native_leave(call.status);
    return wf_native_leave(
        conclude(&call, wf_allgather(call.comm, unless_in_place(&call, &block, all), &blocks, later(&call))));
}

static void refuse_in_place_on_bridge(struct call *call, const void *from, const void *to, size_t count)
{
    if (!call->status && from == to && count && wf_comm_is_inter(call->comm))
        call->status = wf_fail(WF_ERR_ARG, "on a bridge the two buffers must differ");
}

weft_status weft_alltoall(weft_group *group, const void *out, void *in, size_t length, weft_request **request)
{
    struct call call = enter(group, request);
    struct wf_buffers send = wf_buffers_of_bytes(out, length), receive = wf_buffers_of_bytes(in, length);
    check_blocks(&call, out, length, "out");
    check_blocks(&call, in, length, "in");
    refuse_in_place_on_bridge(&call, out, in, length);
    if (call.status) return wf_native_leave(call.status);
    return wf_native_leave(
        conclude(&call, wf_alltoall(call.comm, out == in && length ? NULL : &send, &receive, later(&call))));
}

static void resolve(struct call *call, weft_type type, weft_op op, struct wf_reduction *reduction)
{
    static const enum wf_predefined types[] = {
        [WEFT_INT32] = WF_TYPE_INT32_T,   [WEFT_UINT32] = WF_TYPE_UINT32_T, [WEFT_INT64] = WF_TYPE_INT64_T,
        [WEFT_UINT64] = WF_TYPE_UINT64_T, [WEFT_FLOAT] = WF_TYPE_FLOAT,     [WEFT_DOUBLE] = WF_TYPE_DOUBLE};
    static const enum wf_op_kind ops[] = {
        [WEFT_SUM] = WF_OP_SUM,      [WEFT_PRODUCT] = WF_OP_PROD, [WEFT_MIN] = WF_OP_MIN,     [WEFT_MAX] = WF_OP_MAX,
        [WEFT_BIT_AND] = WF_OP_BAND, [WEFT_BIT_OR] = WF_OP_BOR,   [WEFT_BIT_XOR] = WF_OP_BXOR};
    reduction->element = 0;
    if (call->status) return;
    if ((size_t)type >= WF_LENGTH(types))
        call->status = wf_fail(WF_ERR_ARG, "type is %d, which is no weft_type", type);
    else if ((size_t)op >= WF_LENGTH(ops))
        call->status = wf_fail(WF_ERR_ARG, "op is %d, which is no weft_op", op);
    else
        call->status = wf_reduction_resolve(&wf_predefined_ops[ops[op]], &wf_predefined_types[types[type]], reduction);
}

weft_status weft_reduce(weft_group *group, int root, const void *values, void *result, size_t count, weft_type type,
                        weft_op op, weft_request **request)
{
    struct call call = enter_rooted(group, root, request);
    struct wf_reduction reduction;
    resolve(&call, type, op, &reduction);
    if (call.is_other) check(&call, values, count, reduction.element, "values");
    if (call.is_root) check(&call, result, count, reduction.element, "result");
    if (call.status) return wf_native_leave(call.status);
    return wf_native_leave(
        conclude(&call, wf_reduce(call.comm, values, result, count, &reduction, call.root, later(&call))));
}

weft_status weft_allreduce(weft_group *group, const void *values, void *result, size_t count, weft_type type,
                           weft_op op, weft_request **request)
{
    struct call call = enter(group, request);
    struct wf_reduction reduction;
    resolve(&call, type, op, &reduction);
    check(&call, values, count, reduction.element, "values");
    check(&call, result, count, reduction.element, "result");
    refuse_in_place_on_bridge(&call, values, result, count);
    if (call.status) return wf_native_leave(call.status);
    return wf_native_leave(conclude(&call, wf_allreduce(call.comm, values, result, count, &reduction, later(&call))));
}
