/* Keeping the arguments of constructors, and giving them back. */
#include "api/mpi/recipe.h"

#include <stdlib.h>

#include "api/mpi/call.h"

static struct wf_mpi_recipe *new_recipe(const struct wf_mpi_construction *call)
{
    size_t array_length = call->array_length;
    size_t type_count = call->has_array_of_types ? array_length : call->types != NULL, words = type_count;
    if (array_length > PTRDIFF_MAX / sizeof(int64_t) / (WF_MPI_MAX_ARGUMENTS + 1)) return NULL;
    for (size_t i = 0; i < call->argument_count; i++) words += call->arguments[i].is_array ? array_length : 1;
    struct wf_mpi_recipe *recipe = malloc(sizeof *recipe + words * sizeof(int64_t));
    if (!recipe) return NULL;

    *recipe =
        (struct wf_mpi_recipe){.combiner = call->combiner, .permanent = MPI_DATATYPE_NULL, .type_count = type_count};
    int64_t *room = (int64_t *)(recipe + 1);
    for (size_t i = 0; i < call->argument_count; i++) {
        const struct wf_mpi_argument *given = &call->arguments[i];
        size_t length = given->is_array ? array_length : 1;
        recipe->arguments[i] = (struct wf_mpi_kept_argument){given->sort, given->is_array, length, room};
        recipe->lengths[given->sort] += length;
        for (size_t j = 0; j < length; j++) *room++ = given->is_array ? wf_counts_at(given->array, j) : given->value;
    }
    recipe->types = (struct wf_datatype **)room;
    return recipe;
}

static wf_status find_types(const struct wf_mpi_construction *call, struct wf_mpi_recipe *recipe)
{
    for (size_t i = 0; i < recipe->type_count; i++) {
        wf_status status =
            wf_mpi_find_datatype(call->types[i], call->has_array_of_types ? "it" : "oldtype", &recipe->types[i]);
        if (status && call->has_array_of_types) return wf_fail(status, "array_of_types[%zu]: %s", i, wf_last_error());
        if (status) return status;
    }
    return WF_OK;
}

wf_status wf_mpi_construct(const struct wf_mpi_construction *construction, MPI_Datatype *newtype)
{
    struct wf_mpi_recipe *recipe = new_recipe(construction);
    if (!recipe) return wf_no_memory();
    struct wf_datatype *type;
    wf_status status = find_types(construction, recipe);
    if (!status) status = construction->build(recipe, &type);
    if (status) {
        free(recipe);
        return status;
    }
    type->recipe = recipe;
    return wf_mpi_datatype_export(type, newtype);
}

MPI_Datatype wf_mpi_permanent_handle(struct wf_datatype *type)
{
    const struct wf_mpi_recipe *recipe = type->recipe;
    return recipe ? recipe->permanent : wf_mpi_named_handle(type);
}

/* A named type has an empty one. Calls that are not `large` cannot decode what large-count constructors made. */
static wf_status find_recipe(MPI_Datatype datatype, bool large, const struct wf_mpi_recipe **recipe)
{
    static const struct wf_mpi_recipe named = {.combiner = MPI_COMBINER_NAMED};
    struct wf_datatype *type;
    wf_status status = wf_mpi_find_datatype(datatype, "datatype", &type);
    if (status) return status;
    *recipe = type->predefined ? &named : type->recipe;
    if (large || ((*recipe)->lengths[WF_MPI_LARGE_COUNTS] == 0 && (*recipe)->lengths[WF_MPI_INTEGERS] <= INT_MAX))
        return WF_OK;
    return wf_fail(WF_ERR_TYPE, "datatype holds large counts, so only the _c form of this call can decode it");
}

wf_status wf_mpi_type_get_envelope_c(MPI_Datatype datatype, MPI_Count *num_integers, MPI_Count *num_addresses,
                                     MPI_Count *num_large_counts, MPI_Count *num_datatypes, int *combiner)
{
    const struct wf_mpi_recipe *recipe;
    wf_status status = find_recipe(datatype, true, &recipe);
    if (status) return status;
    *num_integers = recipe->lengths[WF_MPI_INTEGERS];
    *num_addresses = recipe->lengths[WF_MPI_ADDRESSES];
    *num_large_counts = recipe->lengths[WF_MPI_LARGE_COUNTS];
    *num_datatypes = recipe->type_count;
    *combiner = recipe->combiner;
    return WF_OK;
}

wf_status wf_mpi_type_get_envelope(MPI_Datatype datatype, int *num_integers, int *num_addresses, int *num_datatypes,
                                   int *combiner)
{
    const struct wf_mpi_recipe *recipe;
    wf_status status = find_recipe(datatype, false, &recipe);
    if (status) return status;
    *num_integers = (int)recipe->lengths[WF_MPI_INTEGERS];
    *num_addresses = (int)recipe->lengths[WF_MPI_ADDRESSES];
    *num_datatypes = (int)recipe->type_count;
    *combiner = recipe->combiner;
    return WF_OK;
}

static wf_status check_room(MPI_Count room, size_t needed, const char *argument)
{
    if (room >= (MPI_Count)needed) return WF_OK;
    return wf_fail(WF_ERR_ARG, "%s is %lld, but datatype has %zu", argument, (long long)room, needed);
}

/* All of the handles, or none. */
static wf_status export_types(const struct wf_mpi_recipe *recipe, MPI_Datatype handles[])
{
    for (size_t i = 0; i < recipe->type_count; i++) {
        handles[i] = wf_mpi_permanent_handle(recipe->types[i]);
        if (handles[i] != MPI_DATATYPE_NULL) continue;
        wf_datatype_hold(recipe->types[i]);
        wf_status status = wf_mpi_datatype_export(recipe->types[i], &handles[i]);
        if (!status) continue;
        while (i-- > 0)
            if (wf_mpi_permanent_handle(recipe->types[i]) == MPI_DATATYPE_NULL)
                (void)wf_mpi_datatype_retire(wf_mpi_datatype_or_null(handles[i]));
        return status;
    }
    return WF_OK;
}

static void export_numbers(const struct wf_mpi_recipe *recipe, int *integers, MPI_Aint *addresses, MPI_Count *counts)
{
    for (size_t i = 0; i < WF_MPI_MAX_ARGUMENTS; i++) {
        const struct wf_mpi_kept_argument *argument = &recipe->arguments[i];
        for (size_t j = 0; j < argument->length; j++) {
            if (argument->sort == WF_MPI_INTEGERS) *integers++ = (int)argument->values[j];
            if (argument->sort == WF_MPI_ADDRESSES) *addresses++ = argument->values[j];
            if (argument->sort == WF_MPI_LARGE_COUNTS) *counts++ = argument->values[j];
        }
    }
}

wf_status wf_mpi_type_get_contents_c(MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                                     MPI_Count max_large_counts, MPI_Count max_datatypes, int integers[],
                                     MPI_Aint addresses[], MPI_Count large_counts[], MPI_Datatype datatypes[])
{
    const struct wf_mpi_recipe *recipe;
    wf_status status = find_recipe(datatype, true, &recipe);
    if (status) return status;
    if (recipe->combiner == MPI_COMBINER_NAMED) return wf_fail(WF_ERR_TYPE, "datatype is named, and has no contents");
    status = check_room(max_integers, recipe->lengths[WF_MPI_INTEGERS], "max_integers");
    if (!status) status = check_room(max_addresses, recipe->lengths[WF_MPI_ADDRESSES], "max_addresses");
    if (!status) status = check_room(max_large_counts, recipe->lengths[WF_MPI_LARGE_COUNTS], "max_large_counts");
    if (!status) status = check_room(max_datatypes, recipe->type_count, "max_datatypes");
    if (!status) status = export_types(recipe, datatypes);
    if (!status) export_numbers(recipe, integers, addresses, large_counts);
    return status;
}

wf_status wf_mpi_type_get_contents(MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
                                   int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[])
{
    const struct wf_mpi_recipe *recipe;
    MPI_Count unused;
    wf_status status = find_recipe(datatype, false, &recipe);
    if (status) return status;
    return wf_mpi_type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes, integers, addresses,
                                      &unused, datatypes);
}
