/* Counts the calls that reach C's MPI_ names. */
#include <mpi.h>
#include <stdio.h>

static int broadcasts, barriers;

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    broadcasts++;
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

int MPI_Finalize(void)
{
    printf("%d broadcasts, %d barriers\n", broadcasts, barriers);
    return PMPI_Finalize();
}
