/* The constructors that arrange blocks of older datatypes. */
#include "api/mpi/call.h"
#include "api/mpi/recipe.h"

/* Programs built for MPICH count on its extents, which are rounded up for alignment only in a struct. */
#ifdef WEFT_MPICH_ABI
enum { ONLY_STRUCTS_ARE_PADDED = true };
#else
enum { ONLY_STRUCTS_ARE_PADDED = false };
#endif

static enum wf_mpi_sort sort_of_addresses(bool large)
{
    return large ? WF_MPI_LARGE_COUNTS : WF_MPI_ADDRESSES;
}

static wf_status check_lengths(const struct wf_mpi_kept_argument *lengths)
{
    for (size_t i = 0; i < lengths->length; i++) {
        long long length = lengths->values[i];
        if (length >= 0) continue;
        if (!lengths->is_array) return wf_fail(WF_ERR_ARG, "blocklength is %lld, which is negative", length);
        return wf_fail(WF_ERR_ARG, "array_of_blocklengths[%zu] is %lld, which is negative", i, length);
    }
    return WF_OK;
}

/* The arguments are a count, one length or an array of them, and a stride or an array of displacements. */
static wf_status build_blocks(const struct wf_mpi_recipe *recipe, struct wf_datatype **type)
{
    const struct wf_mpi_kept_argument *lengths = &recipe->arguments[1], *places = &recipe->arguments[2];
    int combiner = recipe->combiner;
    struct wf_blocks blocks = {
        .count = wf_mpi_recipe_scalar(recipe, 0),
        .length = lengths->is_array ? 0 : lengths->values[0],
        .lengths = lengths->is_array ? lengths->values : NULL,
        .stride = places->is_array ? 0 : places->values[0],
        .offsets = places->is_array ? places->values : NULL,
        .type = combiner == MPI_COMBINER_STRUCT ? NULL : recipe->types[0],
        .types = combiner == MPI_COMBINER_STRUCT ? recipe->types : NULL,
        .in_extents = combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_INDEXED ||
                      combiner == MPI_COMBINER_INDEXED_BLOCK,
        .unpadded = ONLY_STRUCTS_ARE_PADDED && combiner != MPI_COMBINER_STRUCT,
    };
    wf_status status = check_lengths(lengths);
    if (!status) status = wf_datatype_new(&blocks, type);
#ifdef WEFT_MPICH_ABI
    if (!status && blocks.types) status = wf_mpi_apply_markers(type);
#endif
    return status;
}

static wf_status construct_blocks(int combiner, MPI_Count count, struct wf_mpi_argument lengths,
                                  struct wf_mpi_argument places, const MPI_Datatype *types, MPI_Datatype *newtype)
{
    struct wf_mpi_construction call = {combiner, build_blocks,
                                       types,    combiner == MPI_COMBINER_STRUCT,
                                       count,    WF_MPI_ARGUMENTS(wf_mpi_scalar(lengths.sort, count), lengths, places)};
    if (!places.is_array) call.array_length = 0;
    wf_status status = wf_mpi_check_count(count, "count");
    return status ? status : wf_mpi_construct(&call, newtype);
}

wf_status wf_mpi_type_vector(MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
                             MPI_Datatype *newtype, bool large)
{
    enum wf_mpi_sort sort = wf_mpi_sort_of_counts(large);
    return construct_blocks(MPI_COMBINER_VECTOR, count, wf_mpi_scalar(sort, blocklength), wf_mpi_scalar(sort, stride),
                            &oldtype, newtype);
}

wf_status wf_mpi_type_create_hvector(MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
                                     MPI_Datatype *newtype, bool large)
{
    return construct_blocks(MPI_COMBINER_HVECTOR, count, wf_mpi_scalar(wf_mpi_sort_of_counts(large), blocklength),
                            wf_mpi_scalar(sort_of_addresses(large), stride), &oldtype, newtype);
}

wf_status wf_mpi_type_indexed(MPI_Count count, struct wf_counts blocklengths, struct wf_counts displacements,
                              MPI_Datatype oldtype, MPI_Datatype *newtype, bool large)
{
    enum wf_mpi_sort sort = wf_mpi_sort_of_counts(large);
    return construct_blocks(MPI_COMBINER_INDEXED, count, wf_mpi_array(sort, blocklengths),
                            wf_mpi_array(sort, displacements), &oldtype, newtype);
}

wf_status wf_mpi_type_create_hindexed(MPI_Count count, struct wf_counts blocklengths, struct wf_counts displacements,
                                      MPI_Datatype oldtype, MPI_Datatype *newtype, bool large)
{
    return construct_blocks(MPI_COMBINER_HINDEXED, count, wf_mpi_array(wf_mpi_sort_of_counts(large), blocklengths),
                            wf_mpi_array(sort_of_addresses(large), displacements), &oldtype, newtype);
}

wf_status wf_mpi_type_create_indexed_block(MPI_Count count, MPI_Count blocklength, struct wf_counts displacements,
                                           MPI_Datatype oldtype, MPI_Datatype *newtype, bool large)
{
    enum wf_mpi_sort sort = wf_mpi_sort_of_counts(large);
    return construct_blocks(MPI_COMBINER_INDEXED_BLOCK, count, wf_mpi_scalar(sort, blocklength),
                            wf_mpi_array(sort, displacements), &oldtype, newtype);
}

wf_status wf_mpi_type_create_hindexed_block(MPI_Count count, MPI_Count blocklength, struct wf_counts displacements,
                                            MPI_Datatype oldtype, MPI_Datatype *newtype, bool large)
{
    return construct_blocks(MPI_COMBINER_HINDEXED_BLOCK, count,
                            wf_mpi_scalar(wf_mpi_sort_of_counts(large), blocklength),
                            wf_mpi_array(sort_of_addresses(large), displacements), &oldtype, newtype);
}

wf_status wf_mpi_type_create_struct(MPI_Count count, struct wf_counts blocklengths, struct wf_counts displacements,
                                    const MPI_Datatype types[], MPI_Datatype *newtype, bool large)
{
    return construct_blocks(MPI_COMBINER_STRUCT, count, wf_mpi_array(wf_mpi_sort_of_counts(large), blocklengths),
                            wf_mpi_array(sort_of_addresses(large), displacements), types, newtype);
}

static wf_status build_contiguous(const struct wf_mpi_recipe *recipe, struct wf_datatype **type)
{
    struct wf_blocks block = {.count = 1,
                              .length = wf_mpi_recipe_scalar(recipe, 0),
                              .type = recipe->types[0],
                              .unpadded = ONLY_STRUCTS_ARE_PADDED};
    wf_status status = wf_mpi_check_count(block.length, "count");
    return status ? status : wf_datatype_new(&block, type);
}

wf_status wf_mpi_type_contiguous(MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype, bool large)
{
    struct wf_mpi_construction call = {MPI_COMBINER_CONTIGUOUS, build_contiguous, &oldtype,
                                       WF_MPI_ARGUMENTS(wf_mpi_scalar(wf_mpi_sort_of_counts(large), count))};
    return wf_mpi_construct(&call, newtype);
}

static wf_status build_resized(const struct wf_mpi_recipe *recipe, struct wf_datatype **type)
{
    struct wf_blocks block = {.count = 1, .length = 1, .type = recipe->types[0]};
    return wf_datatype_new_resized(&block, wf_mpi_recipe_scalar(recipe, 0), wf_mpi_recipe_scalar(recipe, 1), type);
}

wf_status wf_mpi_type_create_resized(MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent, MPI_Datatype *newtype,
                                     bool large)
{
    enum wf_mpi_sort sort = sort_of_addresses(large);
    struct wf_mpi_construction call = {MPI_COMBINER_RESIZED, build_resized, &oldtype,
                                       WF_MPI_ARGUMENTS(wf_mpi_scalar(sort, lb), wf_mpi_scalar(sort, extent))};
    return wf_mpi_construct(&call, newtype);
}

static wf_status build_dup(const struct wf_mpi_recipe *recipe, struct wf_datatype **type)
{
    return wf_datatype_dup(recipe->types[0], type);
}

wf_status wf_mpi_type_dup(MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    MPI_Datatype handle;
    wf_status status = wf_mpi_construct(
        &(struct wf_mpi_construction){.combiner = MPI_COMBINER_DUP, .build = build_dup, .types = &oldtype}, &handle);
    if (status) return status;

    struct wf_mpi_datatype *old = wf_mpi_datatype_or_null(oldtype), *copy = wf_mpi_datatype_or_null(handle);
    status = wf_mpi_attributes_copy(&old->attributes, (intptr_t)oldtype, &copy->attributes);
    if (status) {
        (void)wf_mpi_attributes_delete(&copy->attributes, (intptr_t)handle);
        wf_mpi_attributes_discard(&copy->attributes);
        (void)wf_mpi_datatype_retire(copy);
    }
    *newtype = status ? MPI_DATATYPE_NULL : handle;
    return status;
}
