/* The variables and calls that only MPICH's ABI has. */
#include <string.h>

#include "api/mpi/call.h"
#include "api/mpi/recipe.h"

#ifdef WEFT_MPICH_ABI

/* Only the addresses matter. */
static int unweighted, weights_empty;
static char all_handles;

int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;
const MPI_T_pvar_handle MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)&all_handles;

/* A Fortran binding sets these when it is loaded. */
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_Status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

int MPIR_Dup_fn(WF_UNUSED MPI_Comm comm, WF_UNUSED int key, WF_UNUSED void *extra_state, void *value, void *copy,
                int *is_copied)
{
    *(void **)copy = value;
    *is_copied = true;
    return MPI_SUCCESS;
}

#define NAMED(NAME)                                                                                                    \
    .name = #NAME, .recipe = &(struct wf_mpi_recipe){.permanent = (NAME)}, .predefined = true, .committed = true,      \
    .compiled = true, .dense = true

#define TWO_BYTES                                                                                                      \
    .size = 2, .extent = 2, .true_extent = 2, .alignment = 2, .external_size = 2, .basic_elements = 1,                 \
    .plan = {.count = 1, .size = 2}, .endless = {.size = PTRDIFF_MAX}

struct wf_datatype wf_mpi_lb_marker = {NAMED(MPI_LB), .alignment = 1};
struct wf_datatype wf_mpi_ub_marker = {NAMED(MPI_UB), .alignment = 1};
struct wf_datatype wf_mpi_float16 = {NAMED(MPIX_C_FLOAT16), TWO_BYTES, .made_of = &wf_mpi_float16,
                                     .family = WF_FAMILY_REAL, .scalar = WF_SCALAR_HALF};
struct wf_datatype wf_mpi_bfloat16 = {NAMED(MPIX_BFLOAT16), TWO_BYTES, .made_of = &wf_mpi_bfloat16,
                                      .family = WF_FAMILY_OPAQUE, .scalar = WF_SCALAR_UINT16};

wf_status wf_mpi_apply_markers(struct wf_datatype **type)
{
    struct wf_datatype *plain = *type;
    ptrdiff_t lb = plain->lb, ub = plain->lb + plain->extent, extent;
    bool has_lb = false, has_ub = false;
    for (size_t i = 0; i < plain->blocks.count; i++) {
        struct wf_block block = wf_block_at(&plain->blocks, i);
        if (block.length > 0 && block.type == &wf_mpi_lb_marker) {
            lb = has_lb || plain->resized ? WF_MIN(lb, block.offset) : block.offset;
            has_lb = true;
        } else if (block.length > 0 && block.type == &wf_mpi_ub_marker) {
            ub = has_ub || plain->resized ? WF_MAX(ub, block.offset) : block.offset;
            has_ub = true;
        }
    }
    if (!has_lb && !has_ub) return WF_OK;
    wf_status status = __builtin_sub_overflow(ub, lb, &extent)
                           ? wf_fail(WF_ERR_COUNT, "the distance from MPI_LB to MPI_UB overflows 64 bits")
                           : wf_datatype_new_resized(&plain->blocks, lb, extent, type);
    wf_datatype_release(plain);
    return status;
}

wf_status wf_mpi_type_extent(MPI_Datatype datatype, MPI_Count *extent)
{
    return wf_mpi_type_get_extent(datatype, &(MPI_Count){0}, extent);
}

wf_status wf_mpi_type_lb(MPI_Datatype datatype, MPI_Count *lb)
{
    return wf_mpi_type_get_extent(datatype, lb, &(MPI_Count){0});
}

wf_status wf_mpi_type_ub(MPI_Datatype datatype, MPI_Count *ub)
{
    MPI_Count lb = 0, extent = 0;
    wf_status status = wf_mpi_type_get_extent(datatype, &lb, &extent);
    *ub = lb + extent;
    return status;
}

static bool is_ignored(const void *status)
{
    return status == MPI_STATUS_IGNORE || status == MPI_F_STATUS_IGNORE || status == MPI_F_STATUSES_IGNORE;
}

/* A status has one layout in C and in both Fortran bindings. */
static wf_status copy_status(void *to, const void *from)
{
    if (is_ignored(to) || is_ignored(from)) return wf_fail(WF_ERR_ARG, "a status is MPI_STATUS_IGNORE");
    memmove(to, from, sizeof(MPI_Status));
    return WF_OK;
}

wf_status wf_mpi_status_c2f(const MPI_Status *c_status, MPI_Fint *f_status)
{
    return copy_status(f_status, c_status);
}

wf_status wf_mpi_status_c2f08(const MPI_Status *c_status, MPI_Status *f08_status)
{
    return copy_status(f08_status, c_status);
}

wf_status wf_mpi_status_f2c(const MPI_Fint f_status[], MPI_Status *c_status)
{
    return copy_status(c_status, f_status);
}

/* Weft takes no buffers that are in a GPU's memory. */

int wf_mpi_query_cuda_support(void)
{
    return false;
}

wf_status wf_mpi_gpu_query_support(WF_UNUSED int gpu_type, int *is_supported)
{
    *is_supported = false;
    return WF_OK;
}

#endif
