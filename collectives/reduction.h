/* Reductions: operations, and what one of them does to the elements of one datatype. */
#pragma once

#include "engine/message.h"

enum wf_op_kind {
    WF_OP_SUM,
    WF_OP_PROD,
    WF_OP_MIN,
    WF_OP_MAX,
    WF_OP_LAND,
    WF_OP_LOR,
    WF_OP_LXOR,
    WF_OP_BAND,
    WF_OP_BOR,
    WF_OP_BXOR,
    WF_OP_MINLOC,
    WF_OP_MAXLOC,
    WF_OP_REPLACE, /* This and the next belong to one-sided calls; no reduction takes them. */
    WF_OP_NO_OP,
    WF_OP_USER
};

struct wf_reduction;

/* An interface's way to call its users' functions: inout[i] = in[i] op inout[i], for `count` elements laid out by
 * the reduction's datatype. Called without the baton. */
typedef void wf_op_caller(const struct wf_reduction *reduction, void *in, void *inout, size_t count);

struct wf_op {
    enum wf_op_kind kind;
    bool commutative;
    const char *name; /* Of a predefined operation. */
    int references;   /* Predefined operations count none. */
    wf_op_caller *caller;
    void (*function)(void); /* For `caller`, which knows its real type. */
};

extern struct wf_op wf_predefined_ops[WF_OP_USER];

/* WF_OP(SUM) */
#define WF_OP(name) (&wf_predefined_ops[WF_OP_##name])

/* A user's operation, with one reference. NULL, with the cause recorded, on failure. */
struct wf_op *wf_op_new(wf_op_caller *caller, void (*function)(void), bool commutative);
void wf_op_hold(struct wf_op *op);
void wf_op_release(struct wf_op *op);

/* A plain value that may be copied. It holds no references until wf_reduction_hold(). */
struct wf_reduction {
    wf_combine *combine; /* Works on packed data. NULL for a user's operation. */
    size_t element; /* Packed bytes of what `combine` or the user's function counts; never 0. Cut data only here. */
    bool commutative;
    bool foldable; /* `combine` and `element` suit a struct wf_fold. */
    struct wf_op *op;
    struct wf_datatype *type;
    uintptr_t type_handle; /* The user's name for `type`, which the interface sets for its `caller`. */
};

/* Fails with WF_ERR_OP if `op` is not defined on `type`. A predefined operation also takes derived types that are
 * built from one predefined type. Needs no baton. */
wf_status wf_reduction_resolve(struct wf_op *op, struct wf_datatype *type, struct wf_reduction *reduction);

/* Keep the operation and the datatype for a reduction that outlives its call. */
void wf_reduction_hold(const struct wf_reduction *reduction);
void wf_reduction_release(const struct wf_reduction *reduction);

/* out = left op right, over out->bytes, a multiple of `element`. Each buffer is either packed or laid out by the
 * reduction's datatype, and `out` may be either operand. The other operands are only read.
 *
 * With `combine` it cannot fail and needs no baton. Without, it calls user code, so the baton must NOT be held; it
 * is then cheapest when `out` is `right`, and can fail for want of memory. Packed buffers of a dense type go to the
 * user's function as they are, so they should be aligned for it. */
wf_status wf_reduction_apply(const struct wf_reduction *reduction, const struct wf_buffer *out,
                             const struct wf_buffer *left, const struct wf_buffer *right);
