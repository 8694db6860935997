/* Packing and unpacking. The native packed form is the data with no gaps and no header, as messages carry it. */
#include "api/mpi/call.h"
#include "api/mpi/datatype.h"

/* One call. Of the `size` bytes at `packed`, it uses those from *position on. */
struct packing {
    bool unpack, external;
    const void *elements;
    MPI_Count count;
    MPI_Datatype datatype;
    const void *packed;
    MPI_Count size, *position;
};

static const struct argument_names {
    const char *elements, *count, *packed, *size;
} for_pack = {"inbuf", "incount", "outbuf", "outsize"}, for_unpack = {"outbuf", "outcount", "inbuf", "insize"};

static size_t packed_size(const struct wf_datatype *type, MPI_Count count, bool external)
{
    return count * (external ? type->external_size : type->size);
}

static wf_status check_packed(const struct packing *call, size_t bytes, const struct argument_names *names)
{
    long long size = call->size, position = *call->position;
    wf_status status = wf_mpi_check_count(size, names->size);
    if (status) return status;
    if (position < 0 || position > size)
        return wf_fail(WF_ERR_ARG, "position is %lld, but %s is %lld", position, names->size, size);
    if (bytes > (size_t)(size - position))
        return wf_fail(WF_ERR_TRUNCATE, "the data takes %zu bytes from position %lld, but %s is %lld", bytes, position,
                       names->size, size);
    return wf_mpi_check_address(call->packed, bytes, WF_DATATYPE(PACKED), names->packed);
}

static void convert(const struct packing *call, struct wf_datatype *type)
{
    char *packed = (char *)call->packed + *call->position;
    struct wf_buffer buffer = wf_buffer_of(call->elements, call->count, type);
    if (call->external && call->unpack)
        wf_datatype_import(type, (void *)call->elements, call->count, packed);
    else if (call->external)
        wf_datatype_export(type, call->elements, call->count, packed);
    else if (call->unpack)
        wf_buffer_write(&buffer, 0, packed, buffer.bytes);
    else
        wf_buffer_read(&buffer, 0, packed, buffer.bytes);
}

static wf_status run(const struct packing *call)
{
    const struct argument_names *names = call->unpack ? &for_unpack : &for_pack;
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_committed(call->datatype, "datatype", &type);
    if (!status) status = wf_mpi_check_elements(call->count, type, names->count);
    if (!status) status = wf_mpi_check_address(call->elements, call->count, type, names->elements);
    if (status) return status;
    size_t bytes = packed_size(type, call->count, call->external);
    status = check_packed(call, bytes, names);
    if (status || bytes == 0) return status;

    wf_datatype_hold(type);
    wf_baton_give();
    convert(call, type);
    wf_baton_take();
    wf_datatype_release(type);
    *call->position += bytes;
    return WF_OK;
}

static wf_status measure(MPI_Count incount, MPI_Datatype datatype, bool external, MPI_Count *size)
{
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_datatype(datatype, "datatype", &type);
    if (!status) status = wf_mpi_check_elements(incount, type, "incount");
    if (!status) *size = packed_size(type, incount, external);
    return status;
}

wf_status wf_mpi_pack(const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf, MPI_Count outsize,
                      MPI_Count *position, WF_UNUSED struct wf_comm *comm)
{
    return run(&(struct packing){.elements = inbuf, incount, datatype, outbuf, outsize, position});
}

wf_status wf_mpi_unpack(const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf, MPI_Count outcount,
                        MPI_Datatype datatype, WF_UNUSED struct wf_comm *comm)
{
    return run(&(struct packing){.unpack = true, .elements = outbuf, outcount, datatype, inbuf, insize, position});
}

wf_status wf_mpi_pack_size(MPI_Count incount, MPI_Datatype datatype, WF_UNUSED struct wf_comm *comm, MPI_Count *size)
{
    return measure(incount, datatype, false, size);
}

static wf_status check_datarep(const char *datarep)
{
    if (strcmp(datarep, "external32") == 0) return WF_OK;
    return wf_mpi_fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"%.64s\", not \"external32\"", datarep);
}

wf_status wf_mpi_pack_external(const char *datarep, const void *inbuf, MPI_Count incount, MPI_Datatype datatype,
                               void *outbuf, MPI_Count outsize, MPI_Count *position)
{
    wf_status status = check_datarep(datarep);
    if (status) return status;
    return run(&(struct packing){.external = true, inbuf, incount, datatype, outbuf, outsize, position});
}

wf_status wf_mpi_unpack_external(const char *datarep, const void *inbuf, MPI_Count insize, MPI_Count *position,
                                 void *outbuf, MPI_Count outcount, MPI_Datatype datatype)
{
    wf_status status = check_datarep(datarep);
    if (status) return status;
    return run(
        &(struct packing){.unpack = true, .external = true, outbuf, outcount, datatype, inbuf, insize, position});
}

wf_status wf_mpi_pack_external_size(const char *datarep, MPI_Count incount, MPI_Datatype datatype, MPI_Count *size)
{
    wf_status status = check_datarep(datarep);
    return status ? status : measure(incount, datatype, true, size);
}
