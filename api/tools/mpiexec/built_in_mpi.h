/* An MPI that was linked statically cannot be replaced, and would run each rank as a job of its own. */
#pragma once

/* The name of the MPI that is part of an executable, or NULL. */
const char *built_in_mpi(const char *executable);
