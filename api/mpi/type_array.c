/* The constructors for subarrays and distributed arrays. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/mpi/call.h"
#include "api/mpi/recipe.h"
#include "engine/datatype/array.h"

/* The places of the arguments in a recipe. */
enum { SUBARRAY_NDIMS, SIZES, SUBSIZES, STARTS, SUBARRAY_ORDER };
enum { RANKS, RANK, DARRAY_NDIMS, GSIZES, DISTRIBS, DARGS, PSIZES, DARRAY_ORDER };

/* Fills in the dimensions in the order in which the program lists them. */
typedef wf_status describer(const struct wf_mpi_recipe *recipe, size_t ndims, struct wf_dimension *dimensions);

static wf_status build_array(const struct wf_mpi_recipe *recipe, size_t ndims, int64_t order, describer *describe,
                             struct wf_datatype **type)
{
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return wf_fail(WF_ERR_ARG, "order is %" PRId64 ", not MPI_ORDER_C or MPI_ORDER_FORTRAN", order);
    struct wf_dimension *dimensions = calloc(ndims, sizeof *dimensions);
    if (!dimensions) return wf_no_memory();
    wf_status status = describe(recipe, ndims, dimensions);
    for (size_t i = 0; order == MPI_ORDER_C && i < ndims / 2; i++) {
        struct wf_dimension slow = dimensions[i];
        dimensions[i] = dimensions[ndims - 1 - i];
        dimensions[ndims - 1 - i] = slow;
    }
    if (!status) status = wf_datatype_new_array(recipe->types[0], dimensions, ndims, type);
    free(dimensions);
    return status;
}

static wf_status construct_array(const struct wf_mpi_construction *call, MPI_Datatype *newtype)
{
    if (call->array_length >= 1 && call->array_length <= WF_DATATYPE_MAX_DEPTH) return wf_mpi_construct(call, newtype);
    return wf_fail(WF_ERR_ARG, "ndims is %d, but must be 1 to %d", (int)call->array_length, WF_DATATYPE_MAX_DEPTH);
}

static wf_status check_entry(const char *array, size_t i, int64_t value, int64_t least, int64_t most)
{
    if (value >= least && value <= most) return WF_OK;
    return wf_fail(WF_ERR_ARG, "array_of_%s[%zu] is %" PRId64 ", but must be at %s %" PRId64, array, i, value,
                   value < least ? "least" : "most", value < least ? least : most);
}

/* The standard asks for subsizes above 0, but programs pass 0 on ranks that own nothing. */
static wf_status describe_subarray(const struct wf_mpi_recipe *recipe, size_t ndims, struct wf_dimension *dimensions)
{
    for (size_t i = 0; i < ndims; i++) {
        int64_t size = recipe->arguments[SIZES].values[i], subsize = recipe->arguments[SUBSIZES].values[i];
        int64_t start = recipe->arguments[STARTS].values[i];
        wf_status status = check_entry("sizes", i, size, 1, INT64_MAX);
        if (!status) status = check_entry("subsizes", i, subsize, 0, size);
        if (!status) status = check_entry("starts", i, start, 0, size - subsize);
        if (status) return status;
        dimensions[i] = (struct wf_dimension){.size = size, .first = start, .length = subsize};
    }
    return WF_OK;
}

static wf_status build_subarray(const struct wf_mpi_recipe *recipe, struct wf_datatype **type)
{
    return build_array(recipe, wf_mpi_recipe_scalar(recipe, SUBARRAY_NDIMS),
                       wf_mpi_recipe_scalar(recipe, SUBARRAY_ORDER), describe_subarray, type);
}

wf_status wf_mpi_type_create_subarray(int ndims, struct wf_counts sizes, struct wf_counts subsizes,
                                      struct wf_counts starts, int order, MPI_Datatype oldtype, MPI_Datatype *newtype,
                                      bool large)
{
    enum wf_mpi_sort sort = wf_mpi_sort_of_counts(large);
    struct wf_mpi_construction call = {
        MPI_COMBINER_SUBARRAY, build_subarray, &oldtype, .array_length = ndims,
        WF_MPI_ARGUMENTS(wf_mpi_scalar(WF_MPI_INTEGERS, ndims), wf_mpi_array(sort, sizes), wf_mpi_array(sort, subsizes),
                         wf_mpi_array(sort, starts), wf_mpi_scalar(WF_MPI_INTEGERS, order))};
    return construct_array(&call, newtype);
}

/* Every distribution is a cyclic one with some length of block. */
static wf_status find_block_length(const struct wf_mpi_recipe *recipe, size_t i, int64_t *length)
{
    int64_t size = recipe->arguments[GSIZES].values[i], distrib = recipe->arguments[DISTRIBS].values[i];
    int64_t darg = recipe->arguments[DARGS].values[i], ranks = recipe->arguments[PSIZES].values[i];
    if (distrib == MPI_DISTRIBUTE_NONE) {
        *length = size;
        return WF_OK;
    }
    if (distrib != MPI_DISTRIBUTE_BLOCK && distrib != MPI_DISTRIBUTE_CYCLIC)
        return wf_fail(WF_ERR_ARG, "array_of_distribs[%zu] is %" PRId64 ", which is no distribution", i, distrib);
    int64_t least = distrib == MPI_DISTRIBUTE_BLOCK ? (size - 1) / ranks + 1 : 1;
    *length = darg == MPI_DISTRIBUTE_DFLT_DARG ? least : darg;
    return check_entry("dargs", i, *length, least, INT64_MAX);
}

/* Ranks lie on their grid in row-major order, whatever the order of the array. */
static wf_status describe_darray(const struct wf_mpi_recipe *recipe, size_t ndims, struct wf_dimension *dimensions)
{
    int ranks = (int)wf_mpi_recipe_scalar(recipe, RANKS), rank = (int)wf_mpi_recipe_scalar(recipe, RANK);
    int64_t grid = 1;
    for (size_t i = ndims; i-- > 0 && grid <= ranks;) {
        int64_t size = recipe->arguments[GSIZES].values[i], length = 0;
        int across = (int)recipe->arguments[PSIZES].values[i];
        wf_status status = check_entry("gsizes", i, size, 1, INT64_MAX);
        if (!status) status = check_entry("psizes", i, across, 1, INT64_MAX);
        if (!status) status = find_block_length(recipe, i, &length);
        if (status) return status;
        dimensions[i] = wf_dimension_dealt(size, length, (int)(rank / grid % across), across);
        grid *= across;
    }
    return grid == ranks ? WF_OK
                         : wf_fail(WF_ERR_ARG, "the product of array_of_psizes is not size, which is %d", ranks);
}

static wf_status build_darray(const struct wf_mpi_recipe *recipe, struct wf_datatype **type)
{
    return build_array(recipe, wf_mpi_recipe_scalar(recipe, DARRAY_NDIMS), wf_mpi_recipe_scalar(recipe, DARRAY_ORDER),
                       describe_darray, type);
}

wf_status wf_mpi_type_create_darray(int size, int rank, int ndims, struct wf_counts gsizes, const int distribs[],
                                    const int dargs[], const int psizes[], int order, MPI_Datatype oldtype,
                                    MPI_Datatype *newtype, bool large)
{
    if (size < 1) return wf_fail(WF_ERR_ARG, "size is %d, but must be at least 1", size);
    if (rank < 0 || rank >= size) return wf_fail(WF_ERR_RANK, "rank is %d, but the ranks are 0 to %d", rank, size - 1);
    enum wf_mpi_sort plain = WF_MPI_INTEGERS;
    struct wf_mpi_construction call = {
        MPI_COMBINER_DARRAY, build_darray, &oldtype, .array_length = ndims,
        WF_MPI_ARGUMENTS(wf_mpi_scalar(plain, size), wf_mpi_scalar(plain, rank), wf_mpi_scalar(plain, ndims),
                         wf_mpi_array(wf_mpi_sort_of_counts(large), gsizes), wf_mpi_array(plain, WF_COUNTS(distribs)),
                         wf_mpi_array(plain, WF_COUNTS(dargs)), wf_mpi_array(plain, WF_COUNTS(psizes)),
                         wf_mpi_scalar(plain, order))};
    return construct_array(&call, newtype);
}
