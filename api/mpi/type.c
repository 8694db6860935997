/* Committing, freeing and asking about datatypes. */
#include "api/mpi/call.h"
#include "api/mpi/name.h"
#include "api/mpi/recipe.h"

wf_status wf_mpi_type_commit(MPI_Datatype *datatype)
{
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_datatype(*datatype, "datatype", &type);
    return status ? status : wf_datatype_commit(type);
}

wf_status wf_mpi_type_free(MPI_Datatype *datatype)
{
    struct wf_mpi_datatype *object;
    wf_status status = wf_mpi_find_datatype_object(*datatype, "datatype", &object);
    if (status) return status;
    if (wf_mpi_permanent_handle(object->type) != MPI_DATATYPE_NULL)
        return wf_fail(WF_ERR_TYPE, "datatype is predefined, and cannot be freed");
    status = wf_mpi_datatype_retire(object);
    if (!status) *datatype = MPI_DATATYPE_NULL;
    return status;
}

wf_status wf_mpi_type_size(MPI_Datatype datatype, MPI_Count *size)
{
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_datatype(datatype, "datatype", &type);
    if (!status) *size = type->size;
    return status;
}

wf_status wf_mpi_type_get_extent(MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_datatype(datatype, "datatype", &type);
    if (status) return status;
    *lb = type->lb;
    *extent = type->extent;
    return WF_OK;
}

wf_status wf_mpi_type_get_true_extent(MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent)
{
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_datatype(datatype, "datatype", &type);
    if (status) return status;
    *true_lb = type->true_lb;
    *true_extent = type->true_extent;
    return WF_OK;
}

wf_status wf_mpi_type_set_name(MPI_Datatype datatype, const char *type_name)
{
    struct wf_mpi_datatype *object;
    wf_status status = wf_mpi_find_datatype_object(datatype, "datatype", &object);
    return status ? status : wf_mpi_name_set(&object->name, type_name);
}

wf_status wf_mpi_type_get_name(MPI_Datatype datatype, char *type_name, int *resultlen)
{
    const char *name = "MPI_DATATYPE_NULL";
    if (datatype != MPI_DATATYPE_NULL) {
        struct wf_mpi_datatype *object;
        wf_status status = wf_mpi_find_datatype_object(datatype, "datatype", &object);
        if (status) return status;
        name = object->name ? object->name : object->type->name;
    }
    *resultlen = wf_mpi_name_get(name, type_name);
    return WF_OK;
}

wf_status wf_mpi_get_count(const MPI_Status *received, MPI_Datatype datatype, MPI_Count *count)
{
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_datatype(datatype, "datatype", &type);
    if (status) return status;
    size_t bytes = wf_mpi_status_bytes(received), whole = type->size ? bytes / type->size : 0;
    *count = whole * type->size == bytes ? (MPI_Count)whole : MPI_UNDEFINED;
    return WF_OK;
}

wf_status wf_mpi_get_elements(const MPI_Status *received, MPI_Datatype datatype, MPI_Count *count)
{
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_datatype(datatype, "datatype", &type);
    if (status) return status;
    size_t elements;
    bool is_whole = wf_datatype_count_elements(type, wf_mpi_status_bytes(received), &elements);
    *count = is_whole ? (MPI_Count)elements : MPI_UNDEFINED;
    return WF_OK;
}

wf_status wf_mpi_status_set_elements(MPI_Status *target, MPI_Datatype datatype, MPI_Count count)
{
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_datatype(datatype, "datatype", &type);
    if (!status) status = wf_mpi_check_count(count, "count");
    if (status) return status;
    size_t bytes;
    if (!wf_datatype_count_bytes(type, count, &bytes))
        return wf_fail(WF_ERR_COUNT, "count is %lld, more than any message of this datatype holds", (long long)count);
    wf_mpi_status_store(target, bytes, wf_mpi_status_is_cancelled(target));
    return WF_OK;
}

wf_status wf_mpi_get_address(const void *location, MPI_Aint *address)
{
    *address = (MPI_Aint)location;
    return WF_OK;
}
