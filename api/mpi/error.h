/* Failures, on their way from an implementation to the program. */
#pragma once

#include <mpi.h>

#include "api/mpi/handle.h"
#include "engine/comm.h"

/* Marks a wf_status that holds an MPI error code, for the errors that the engine has no name for. */
#define WF_MPI_CODE_MARK 0x80000000U

/* Like wf_fail(), with an MPI error class: return wf_mpi_fail(MPI_ERR_DIMS, "ndims is %d", ndims); */
#define wf_mpi_fail(class, ...) wf_fail((wf_status)(WF_MPI_CODE_MARK | (unsigned)(class)), __VA_ARGS__)

#define wf_mpi_null(argument) wf_fail(WF_ERR_ARG, "%s is NULL", argument)

#define wf_mpi_bad_handle(class, kind, handle, argument)                                                               \
    (wf_mpi_describe_bad_handle(kind, (intptr_t)(handle), argument), (wf_status)(WF_MPI_CODE_MARK | (class)))

/* What the program's `callback` returned, as a status. */
static inline wf_status wf_mpi_callback_status(int code, const char *callback)
{
    if (code == MPI_SUCCESS) return WF_OK;
    return wf_mpi_fail(code < 0 ? MPI_ERR_OTHER : code, "the %s returned %d", callback, code);
}

/* The code that a program sees, as in MPI_Status. Its text is wf_last_error(). */
int wf_mpi_code_of(wf_status status);

/* MPI_ERR_UNKNOWN for what is no error code. */
int wf_mpi_class_of(int code);

/* Empty for a code of the program's own that it gave no text. NULL for what is no error code. */
const char *wf_mpi_text_of(int code);

/* The value of the attribute MPI_LASTUSEDCODE. */
extern int wf_mpi_last_class;

/* Has the failure that the caller is about to return raised on `comm`, whatever the call's arguments are. `comm` may
 * be released afterwards, and NULL withdraws the blame. */
WF_COLD void wf_mpi_blame(const struct wf_comm *comm);

/* The communicator that hears of failures which concern no object, or NULL. */
struct wf_comm *wf_mpi_default_comm(void);

/* The rest serves the entry points. It is called without the baton, and gives the code to return. */

/* Calls the error handler of a communicator or session, or with WF_MPI_ERRHANDLER that handler itself. */
WF_COLD int wf_mpi_raise(wf_status status, const char *call, enum wf_mpi_kind kind, intptr_t handle);
WF_COLD int wf_mpi_unsupported(const char *call, enum wf_mpi_kind kind, intptr_t handle);

/* For a call made while MPI is not initialised. */
WF_COLD int wf_mpi_refuse(const char *call);
