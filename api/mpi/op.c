/* Reduction operations, and MPI_Reduce_local. */
#include "api/mpi/op.h"

#include "api/mpi/call.h"

#define NAMED(NAME) [WF_OP_##NAME] = MPI_##NAME

static const MPI_Op named_handles[WF_OP_USER] = {
    NAMED(SUM),  NAMED(PROD), NAMED(MIN),  NAMED(MAX),    NAMED(LAND),   NAMED(LOR),     NAMED(LXOR),
    NAMED(BAND), NAMED(BOR),  NAMED(BXOR), NAMED(MINLOC), NAMED(MAXLOC), NAMED(REPLACE), NAMED(NO_OP),
};

wf_status wf_mpi_find_op(MPI_Op handle, struct wf_op **op)
{
    for (size_t kind = 0; kind < WF_LENGTH(named_handles); kind++) {
        *op = &wf_predefined_ops[kind];
        if (handle == named_handles[kind]) return WF_OK;
    }
    *op = wf_mpi_handle_find(WF_MPI_OP, (intptr_t)handle);
    return *op ? WF_OK : wf_mpi_bad_handle(MPI_ERR_OP, WF_MPI_OP, handle, "op");
}

wf_status wf_mpi_find_reduction(MPI_Op op, MPI_Datatype datatype, struct wf_reduction *reduction)
{
    struct wf_op *operation;
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_committed(datatype, "datatype", &type);
    if (!status) status = wf_mpi_find_op(op, &operation);
    if (!status) status = wf_reduction_resolve(operation, type, reduction);
    reduction->type_handle = (uintptr_t)datatype;
    return status;
}

/* A program may free a datatype while a reduction still uses it. Its function then gets a handle on loan. */
static struct wf_mpi_datatype *lend_handle_if_freed(struct wf_datatype *type, MPI_Datatype *handle)
{
    if (type->predefined) return NULL;
    wf_baton_take();
    struct wf_mpi_datatype *object = wf_mpi_datatype_or_null(*handle), *loan = NULL;
    if (!object || object->type != type) {
        wf_datatype_hold(type);
        if (wf_mpi_datatype_export(type, handle) == WF_OK) loan = wf_mpi_datatype_or_null(*handle);
    }
    wf_baton_give();
    return loan;
}

static void end_loan(struct wf_mpi_datatype *loan)
{
    if (!loan) return;
    wf_baton_take();
    (void)wf_mpi_datatype_retire(loan);
    wf_baton_give();
}

static void call_with_count(const struct wf_reduction *reduction, void *in, void *inout, size_t count)
{
    MPI_Datatype datatype = (MPI_Datatype)reduction->type_handle;
    struct wf_mpi_datatype *loan = lend_handle_if_freed(reduction->type, &datatype);
    ((MPI_User_function_c *)reduction->op->function)(in, inout, &(MPI_Count){count}, &datatype);
    end_loan(loan);
}

static void call_with_int(const struct wf_reduction *reduction, void *in, void *inout, size_t count)
{
    MPI_Datatype datatype = (MPI_Datatype)reduction->type_handle;
    struct wf_mpi_datatype *loan = lend_handle_if_freed(reduction->type, &datatype);
    for (size_t done = 0; done < count; done += INT_MAX) {
        size_t shift = done * reduction->type->extent;
        int length = (int)WF_MIN(count - done, INT_MAX);
        ((MPI_User_function *)reduction->op->function)((void *)((uintptr_t)in + shift),
                                                       (void *)((uintptr_t)inout + shift), &length, &datatype);
    }
    end_loan(loan);
}

static wf_status create(wf_op_caller *caller, void (*function)(void), int commute, MPI_Op *handle)
{
    struct wf_op *op = wf_op_new(caller, function, commute != 0);
    if (!op) return WF_ERR_NO_MEMORY;
    intptr_t value;
    wf_status status = wf_mpi_handle_new(WF_MPI_OP, op, &value);
    if (status)
        wf_op_release(op);
    else
        *handle = (MPI_Op)value;
    return status;
}

wf_status wf_mpi_op_create(MPI_User_function *function, int commute, MPI_Op *op)
{
    return create(call_with_int, (void (*)(void))function, commute, op);
}

wf_status wf_mpi_op_create_c(MPI_User_function_c *function, int commute, MPI_Op *op)
{
    return create(call_with_count, (void (*)(void))function, commute, op);
}

wf_status wf_mpi_op_free(MPI_Op *handle)
{
    struct wf_op *op;
    wf_status status = wf_mpi_find_op(*handle, &op);
    if (status) return status;
    if (op->kind != WF_OP_USER) return wf_fail(WF_ERR_OP, "op is %s, which cannot be freed", op->name);
    wf_mpi_handle_free(WF_MPI_OP, (intptr_t)*handle);
    wf_op_release(op);
    *handle = MPI_OP_NULL;
    return WF_OK;
}

wf_status wf_mpi_op_commutative(MPI_Op handle, int *commute)
{
    struct wf_op *op;
    wf_status status = wf_mpi_find_op(handle, &op);
    if (!status) *commute = op->commutative;
    return status;
}

wf_status wf_mpi_reduce_local(const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op)
{
    struct wf_reduction reduction;
    struct wf_buffer in, inout;
    wf_status status = wf_mpi_check_buffer(inbuf, count, datatype, WF_MPI_NAMES(inbuf, count, datatype), &in);
    if (!status)
        status = wf_mpi_check_buffer(inoutbuf, count, datatype, WF_MPI_NAMES(inoutbuf, count, datatype), &inout);
    if (!status) status = wf_mpi_find_reduction(op, datatype, &reduction);
    if (status || in.bytes == 0) return status;
    if (inbuf == inoutbuf) return wf_fail(WF_ERR_BUFFER, "inbuf and inoutbuf are the same buffer");

    wf_reduction_hold(&reduction);
    wf_baton_give();
    status = wf_reduction_apply(&reduction, &inout, &in, &inout);
    wf_baton_take();
    wf_reduction_release(&reduction);
    return status;
}
