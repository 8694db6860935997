/* Recipes: the arguments of a datatype's constructor, from which the type is built and later decoded. */
#pragma once

#include "api/mpi/datatype.h"
#include "collectives/counts.h"

/* The array in which decoding returns an argument. */
enum wf_mpi_sort { WF_MPI_INTEGERS, WF_MPI_ADDRESSES, WF_MPI_LARGE_COUNTS, WF_MPI_SORTS };

enum { WF_MPI_MAX_ARGUMENTS = 8 };

/* One allocation. The type that owns it holds its `types`. */
struct wf_mpi_recipe {
    int combiner;
    MPI_Datatype permanent; /* The one handle of a type that counts as predefined, or MPI_DATATYPE_NULL. */
    size_t lengths[WF_MPI_SORTS], type_count;
    struct wf_datatype **types;
    struct wf_mpi_kept_argument {
        enum wf_mpi_sort sort;
        bool is_array;
        size_t length;
        const int64_t *values;
    } arguments[WF_MPI_MAX_ARGUMENTS]; /* In the order of the signature. */
};

/* A call of a constructor, as the program made it. */
struct wf_mpi_construction {
    int combiner;
    wf_status (*build)(const struct wf_mpi_recipe *recipe, struct wf_datatype **type);
    const MPI_Datatype *types;
    bool has_array_of_types;
    MPI_Count array_length; /* Of every array. Not negative. */
    size_t argument_count;
    const struct wf_mpi_argument {
        enum wf_mpi_sort sort;
        bool is_array;
        int64_t value;
        struct wf_counts array;
    } * arguments;
};

/* For the initialiser of a construction. */
#define WF_MPI_ARGUMENTS(...)                                                                                          \
    .arguments = (struct wf_mpi_argument[]){__VA_ARGS__},                                                              \
    .argument_count = WF_LENGTH(((struct wf_mpi_argument[]){__VA_ARGS__}))

static inline struct wf_mpi_argument wf_mpi_scalar(enum wf_mpi_sort sort, int64_t value)
{
    return (struct wf_mpi_argument){.sort = sort, .value = value};
}

static inline struct wf_mpi_argument wf_mpi_array(enum wf_mpi_sort sort, struct wf_counts array)
{
    return (struct wf_mpi_argument){.sort = sort, .is_array = true, .array = array};
}

static inline enum wf_mpi_sort wf_mpi_sort_of_counts(bool large)
{
    return large ? WF_MPI_LARGE_COUNTS : WF_MPI_INTEGERS;
}

static inline int64_t wf_mpi_recipe_scalar(const struct wf_mpi_recipe *recipe, size_t argument)
{
    return recipe->arguments[argument].values[0];
}

/* The program's handle for a type that it may not free, or MPI_DATATYPE_NULL for any other. */
MPI_Datatype wf_mpi_permanent_handle(struct wf_datatype *type);

wf_status wf_mpi_construct(const struct wf_mpi_construction *construction, MPI_Datatype *newtype);
