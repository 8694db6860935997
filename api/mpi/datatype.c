/* The handles of datatypes, and the checks of buffers. */
#include "api/mpi/datatype.h"

#include <stdlib.h>

/* No system maps memory here, so data in it means that a buffer was NULL by mistake. */
enum { LOWEST_ADDRESS = 4096 };

// clang-format off
#define EACH_NAMED(X) \
    X(BYTE) X(PACKED) X(CHAR) X(WCHAR) X(SIGNED_CHAR) X(UNSIGNED_CHAR) X(SHORT) X(UNSIGNED_SHORT) X(INT) X(UNSIGNED) \
    X(LONG) X(UNSIGNED_LONG) X(LONG_LONG_INT) X(UNSIGNED_LONG_LONG) X(INT8_T) X(UINT8_T) X(INT16_T) X(UINT16_T) \
    X(INT32_T) X(UINT32_T) X(INT64_T) X(UINT64_T) X(AINT) X(OFFSET) X(COUNT) X(FLOAT) X(DOUBLE) X(LONG_DOUBLE) \
    X(C_BOOL) X(C_COMPLEX) X(C_DOUBLE_COMPLEX) X(C_LONG_DOUBLE_COMPLEX) X(CXX_BOOL) X(CXX_FLOAT_COMPLEX) \
    X(CXX_DOUBLE_COMPLEX) X(CXX_LONG_DOUBLE_COMPLEX) X(CHARACTER) X(LOGICAL) X(INTEGER) X(REAL) X(DOUBLE_PRECISION) \
    X(COMPLEX) X(DOUBLE_COMPLEX) X(LOGICAL1) X(LOGICAL2) X(LOGICAL4) X(LOGICAL8) X(LOGICAL16) X(INTEGER1) \
    X(INTEGER2) X(INTEGER4) X(INTEGER8) X(INTEGER16) X(REAL2) X(REAL4) X(REAL8) X(REAL16) X(COMPLEX4) X(COMPLEX8) \
    X(COMPLEX16) X(COMPLEX32) X(FLOAT_INT) X(DOUBLE_INT) X(LONG_DOUBLE_INT) X(SHORT_INT) X(2INT) X(LONG_INT) \
    X(2INTEGER) X(2REAL) X(2DOUBLE_PRECISION)
// clang-format on

#define OBJECT(NAME) [WF_MPI_SLOT(MPI_##NAME)] = {.handle = MPI_##NAME, .type = WF_DATATYPE(NAME)},
struct wf_mpi_datatype wf_mpi_named_datatypes[] = {
#ifdef WEFT_MPICH_ABI
    [WF_MPI_SLOT(MPI_LB)] = {.handle = MPI_LB, .type = &wf_mpi_lb_marker},
    [WF_MPI_SLOT(MPI_UB)] = {.handle = MPI_UB, .type = &wf_mpi_ub_marker},
    [WF_MPI_SLOT(MPIX_C_FLOAT16)] = {.handle = MPIX_C_FLOAT16, .type = &wf_mpi_float16},
    [WF_MPI_SLOT(MPIX_BFLOAT16)] = {.handle = MPIX_BFLOAT16, .type = &wf_mpi_bfloat16},
#endif
    EACH_NAMED(OBJECT)};

#define HANDLE(NAME) [WF_TYPE_##NAME] = MPI_##NAME,
static const MPI_Datatype named_handles[WF_PREDEFINED_TYPES] = {EACH_NAMED(HANDLE)};

MPI_Datatype wf_mpi_named_handle(const struct wf_datatype *type)
{
    return named_handles[type - wf_predefined_types];
}

wf_status wf_mpi_datatype_export(struct wf_datatype *type, MPI_Datatype *handle)
{
    intptr_t value = 0;
    struct wf_mpi_datatype *object = malloc(sizeof *object);
    wf_status status = object ? wf_mpi_handle_new(WF_MPI_DATATYPE, object, &value) : wf_no_memory();
    if (status) {
        free(object);
        wf_datatype_release(type);
        return status;
    }
    *object = (struct wf_mpi_datatype){.handle = (MPI_Datatype)value, .type = type};
    *handle = object->handle;
    return WF_OK;
}

wf_status wf_mpi_datatype_retire(struct wf_mpi_datatype *object)
{
    wf_status status = wf_mpi_attributes_delete(&object->attributes, (intptr_t)object->handle);
    if (status) return status;
    wf_mpi_handle_free(WF_MPI_DATATYPE, (intptr_t)object->handle);
    wf_datatype_release(object->type);
    free(object->name);
    free(object);
    return WF_OK;
}

wf_status wf_mpi_check_elements(MPI_Count count, const struct wf_datatype *type, const char *argument)
{
    wf_status status = wf_mpi_check_count(count, argument);
    if (status || wf_datatype_fits(type, count)) return status;
    return wf_fail(WF_ERR_COUNT, "%s is %lld, and so many elements of size %zu and extent %td overflow 64 bits",
                   argument, (long long)count, type->size, type->extent);
}

wf_status wf_mpi_check_address(const void *buf, MPI_Count count, const struct wf_datatype *type, const char *argument)
{
    if (buf == MPI_IN_PLACE) return wf_fail(WF_ERR_BUFFER, "%s may not be MPI_IN_PLACE here", argument);
    if (buf || count == 0 || type->size == 0 || type->true_lb >= LOWEST_ADDRESS) return WF_OK;
    return wf_fail(WF_ERR_BUFFER, "%s is NULL, and its datatype holds no absolute addresses", argument);
}

wf_status wf_mpi_check_any_buffer(const void *buf, MPI_Count count, MPI_Datatype datatype,
                                  const struct wf_mpi_buffer_names *names, struct wf_buffer *buffer)
{
    if (count == 0 && datatype == MPI_DATATYPE_NULL)
        datatype = MPI_BYTE; /* MPICH allows it, and programs rely on it. */
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_committed(datatype, names->datatype, &type);
    if (!status) status = wf_mpi_check_elements(count, type, names->count);
    if (!status) status = wf_mpi_check_address(buf, count, type, names->buf);
    if (status) return status;
    /* A single element can be one run though its type is not dense, as a slab of an array is. */
    if (count == 1 && wf_loop_is_run(&type->plan))
        *buffer = wf_bytes((const void *)((uintptr_t)buf + type->true_lb), type->size);
    else
        *buffer = wf_buffer_of(buf, count, type);
    return WF_OK;
}
