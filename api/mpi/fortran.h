/* What the Fortran binding needs beyond mpi.h: attributes are addresses in C and integers in Fortran, and either
 * language may read the other's. Each of these follows the C call that did the work, so that profilers see that call.
 */
#pragma once

#include <mpi.h>
#include <stddef.h>

/* The key's callbacks are Fortran's, and its extra state is an integer. */
void weft_mpi_keyval_from_fortran(int key, size_t integer_size);

/* The value that has just been set is an integer. */
void weft_mpi_attribute_from_fortran(int object, int key);

/* What Fortran gets where C got `value`. */
MPI_Aint weft_mpi_attribute_to_fortran(int object, int key, void *value);
