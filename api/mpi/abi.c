/* What the binary interface is, and what a Fortran binding built on top of it has said about its compiler. */
#include <string.h>

#include "api/mpi/call.h"

enum { LARGEST_LOGICAL = 16 };

static struct wf_mpi_info *fortran_info;
static bool has_fortran_info;

static struct booleans {
    bool is_set;
    char true_bits[LARGEST_LOGICAL], false_bits[LARGEST_LOGICAL];
} booleans_by_size[LARGEST_LOGICAL + 1];

wf_status wf_mpi_abi_get_version(int *major, int *minor)
{
#ifdef MPI_ABI_VERSION
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
#else
    *major = *minor = -1;
#endif
    return WF_OK;
}

wf_status wf_mpi_abi_get_info(MPI_Info *info)
{
    const char *const pairs[] = {
        "mpi_aint_size",
        WF_MPI_DECIMAL(sizeof(MPI_Aint)), //
        "mpi_count_size",
        WF_MPI_DECIMAL(sizeof(MPI_Count)), //
        "mpi_offset_size",
        WF_MPI_DECIMAL(sizeof(MPI_Offset)), //
        NULL,
    };
    return wf_mpi_info_export_pairs(pairs, info);
}

wf_status wf_mpi_abi_get_fortran_info(MPI_Info *info)
{
    *info = MPI_INFO_NULL;
    return has_fortran_info ? wf_mpi_info_export(fortran_info, info) : WF_OK;
}

/* The predefined Fortran datatypes have these sizes, and cannot be given others. */
static wf_status check_fortran_sizes(const struct wf_mpi_info *info)
{
    static const struct {
        const char *key, *size;
    } sizes[] = {
        {"mpi_logical_size", "4"},
        {"mpi_integer_size", "4"},
        {"mpi_real_size", "4"},
        {"mpi_double_precision_size", "8"},
    };
    for (size_t i = 0; i < WF_LENGTH(sizes); i++) {
        const char *size = wf_mpi_info_value(info, sizes[i].key);
        if (size && strcmp(size, sizes[i].size) != 0)
            return wf_mpi_fail(MPI_ERR_ABI, "%s is %s, and only %s is supported", sizes[i].key, size, sizes[i].size);
    }
    return WF_OK;
}

wf_status wf_mpi_abi_set_fortran_info(struct wf_mpi_info *info)
{
    if (!info) return wf_mpi_fail(MPI_ERR_INFO, "info is MPI_INFO_NULL");
    if (has_fortran_info) return wf_mpi_fail(MPI_ERR_ABI, "the Fortran info has been set already");
    wf_status status = check_fortran_sizes(info);
    if (!status) status = wf_mpi_info_merge(&fortran_info, info);
    has_fortran_info = !status;
    return status;
}

static wf_status check_booleans(int size, const void *true_bits, const void *false_bits)
{
    if (size < 1 || size > LARGEST_LOGICAL || (size & (size - 1)))
        return wf_fail(WF_ERR_ARG, "logical_size is %d, not 1, 2, 4, 8 or 16", size);
    return true_bits && false_bits ? WF_OK : wf_mpi_null(true_bits ? "logical_false" : "logical_true");
}

wf_status wf_mpi_abi_get_fortran_booleans(int size, void *true_bits, void *false_bits, int *is_set)
{
    wf_status status = check_booleans(size, true_bits, false_bits);
    if (status) return status;
    const struct booleans *booleans = &booleans_by_size[size];
    *is_set = booleans->is_set;
    if (!booleans->is_set) return WF_OK;
    memcpy(true_bits, booleans->true_bits, size);
    memcpy(false_bits, booleans->false_bits, size);
    return WF_OK;
}

wf_status wf_mpi_abi_set_fortran_booleans(int size, void *true_bits, void *false_bits)
{
    wf_status status = check_booleans(size, true_bits, false_bits);
    if (status) return status;
    struct booleans *booleans = &booleans_by_size[size];
    if (booleans->is_set) return wf_mpi_fail(MPI_ERR_ABI, "the booleans of size %d have been set already", size);
    memcpy(booleans->true_bits, true_bits, size);
    memcpy(booleans->false_bits, false_bits, size);
    booleans->is_set = true;
    return WF_OK;
}
