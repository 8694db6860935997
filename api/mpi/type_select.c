/* The calls that select a predefined datatype by its properties. */
#include <stdlib.h>

#include "api/mpi/call.h"
#include "api/mpi/recipe.h"

/* gfortran's kinds, in the order in which SELECTED_REAL_KIND and SELECTED_INT_KIND try them. */
static const struct {
    int precision, range;
    struct wf_datatype *real, *complex;
} real_kinds[] = {
    {6, 37, WF_DATATYPE(REAL4), WF_DATATYPE(COMPLEX8)},
    {15, 307, WF_DATATYPE(REAL8), WF_DATATYPE(COMPLEX16)},
    {LDBL_DIG, -LDBL_MIN_10_EXP, WF_DATATYPE(LONG_DOUBLE), WF_DATATYPE(C_LONG_DOUBLE_COMPLEX)},
    {33, 4931, WF_DATATYPE(REAL16), WF_DATATYPE(COMPLEX32)},
};

static const struct {
    int range;
    struct wf_datatype *type;
} integer_kinds[] = {
    {2, WF_DATATYPE(INTEGER1)},  {4, WF_DATATYPE(INTEGER2)},   {9, WF_DATATYPE(INTEGER4)},
    {18, WF_DATATYPE(INTEGER8)}, {38, WF_DATATYPE(INTEGER16)},
};

/* The same arguments must give the same handle, and nobody frees it. */
static struct selection {
    int combiner, precision, range;
    MPI_Datatype handle;
    struct selection *next;
} * selections;

static wf_status build_real(const struct wf_mpi_recipe *recipe, struct wf_datatype **type)
{
    int p = (int)wf_mpi_recipe_scalar(recipe, 0), r = (int)wf_mpi_recipe_scalar(recipe, 1);
    if (p == MPI_UNDEFINED && r == MPI_UNDEFINED) return wf_fail(WF_ERR_ARG, "p and r are both MPI_UNDEFINED");
    bool is_real = recipe->combiner == MPI_COMBINER_F90_REAL;
    for (size_t i = 0; i < WF_LENGTH(real_kinds); i++)
        if ((p == MPI_UNDEFINED || p <= real_kinds[i].precision) && (r == MPI_UNDEFINED || r <= real_kinds[i].range))
            return wf_datatype_dup(is_real ? real_kinds[i].real : real_kinds[i].complex, type);
    return wf_fail(WF_ERR_ARG, "no kind of REAL has precision %d and range %d", p, r);
}

static wf_status build_integer(const struct wf_mpi_recipe *recipe, struct wf_datatype **type)
{
    int r = (int)wf_mpi_recipe_scalar(recipe, 0);
    if (r == MPI_UNDEFINED) return wf_fail(WF_ERR_ARG, "r is MPI_UNDEFINED");
    for (size_t i = 0; i < WF_LENGTH(integer_kinds); i++)
        if (r <= integer_kinds[i].range) return wf_datatype_dup(integer_kinds[i].type, type);
    return wf_fail(WF_ERR_ARG, "no kind of INTEGER has range %d", r);
}

static wf_status select_kind(int combiner, int p, int r, MPI_Datatype *newtype)
{
    for (const struct selection *known = selections; known; known = known->next) {
        if (known->combiner != combiner || known->precision != p || known->range != r) continue;
        *newtype = known->handle;
        return WF_OK;
    }
    struct wf_mpi_argument precision = wf_mpi_scalar(WF_MPI_INTEGERS, p), range = wf_mpi_scalar(WF_MPI_INTEGERS, r);
    struct wf_mpi_construction real = {combiner, build_real, WF_MPI_ARGUMENTS(precision, range)};
    struct wf_mpi_construction integer = {combiner, build_integer, WF_MPI_ARGUMENTS(range)};
    struct selection *selection = malloc(sizeof *selection);
    if (!selection) return wf_no_memory();
    wf_status status = wf_mpi_construct(combiner == MPI_COMBINER_F90_INTEGER ? &integer : &real, newtype);
    if (status) {
        free(selection);
        return status;
    }
    struct wf_mpi_recipe *recipe = wf_mpi_datatype_or_null(*newtype)->type->recipe;
    recipe->permanent = *newtype;
    *selection = (struct selection){combiner, p, r, *newtype, selections};
    selections = selection;
    return WF_OK;
}

wf_status wf_mpi_type_create_f90_real(int p, int r, MPI_Datatype *newtype)
{
    return select_kind(MPI_COMBINER_F90_REAL, p, r, newtype);
}

wf_status wf_mpi_type_create_f90_complex(int p, int r, MPI_Datatype *newtype)
{
    return select_kind(MPI_COMBINER_F90_COMPLEX, p, r, newtype);
}

wf_status wf_mpi_type_create_f90_integer(int r, MPI_Datatype *newtype)
{
    return select_kind(MPI_COMBINER_F90_INTEGER, MPI_UNDEFINED, r, newtype);
}

static enum wf_family family_of_class(int typeclass)
{
    if (typeclass == MPI_TYPECLASS_INTEGER) return WF_FAMILY_FORTRAN_INTEGER;
    if (typeclass == MPI_TYPECLASS_REAL) return WF_FAMILY_REAL;
    return typeclass == MPI_TYPECLASS_COMPLEX ? WF_FAMILY_COMPLEX : WF_FAMILY_OPAQUE;
}

wf_status wf_mpi_type_match_size(int typeclass, int size, MPI_Datatype *datatype)
{
    enum wf_family family = family_of_class(typeclass);
    if (family == WF_FAMILY_OPAQUE) return wf_fail(WF_ERR_ARG, "typeclass is %d, which is no class of type", typeclass);
    for (const struct wf_datatype *type = WF_DATATYPE(INTEGER1); type <= WF_DATATYPE(COMPLEX32); type++) {
        if (type->family != family || type->size != (size_t)size) continue;
        *datatype = wf_mpi_named_handle(type);
        return WF_OK;
    }
    return wf_fail(WF_ERR_ARG, "size is %d, which no type of this class has", size);
}

/* There are only the named pairs, as the standard allows. An index must be an integer. */
wf_status wf_mpi_type_get_value_index(MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype *pair_type)
{
    struct wf_datatype *value, *index;
    wf_status status = wf_mpi_find_datatype(value_type, "value_type", &value);
    if (!status) status = wf_mpi_find_datatype(index_type, "index_type", &index);
    if (status) return status;
    *pair_type = MPI_DATATYPE_NULL;
    for (const struct wf_datatype *pair = WF_DATATYPE(FLOAT_INT); pair <= WF_DATATYPE(2INTEGER); pair++)
        if (pair->blocks.types[0] == value && pair->blocks.types[1] == index) *pair_type = wf_mpi_named_handle(pair);
    return WF_OK;
}
