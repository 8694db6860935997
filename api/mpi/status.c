/* The fields of MPI_Status, for those who cannot reach them. */
#include "api/mpi/status.h"

#include "api/mpi/call.h"

wf_status wf_mpi_status_get_source(const MPI_Status *status, int *source)
{
    *source = status->MPI_SOURCE;
    return WF_OK;
}

wf_status wf_mpi_status_set_source(MPI_Status *status, int source)
{
    status->MPI_SOURCE = source;
    return WF_OK;
}

wf_status wf_mpi_status_get_tag(const MPI_Status *status, int *tag)
{
    *tag = status->MPI_TAG;
    return WF_OK;
}

wf_status wf_mpi_status_set_tag(MPI_Status *status, int tag)
{
    status->MPI_TAG = tag;
    return WF_OK;
}

wf_status wf_mpi_status_get_error(const MPI_Status *status, int *error)
{
    *error = status->MPI_ERROR;
    return WF_OK;
}

wf_status wf_mpi_status_set_error(MPI_Status *status, int error)
{
    status->MPI_ERROR = error;
    return WF_OK;
}

wf_status wf_mpi_status_set_cancelled(MPI_Status *status, int flag)
{
    wf_mpi_status_store(status, wf_mpi_status_bytes(status), flag);
    return WF_OK;
}
