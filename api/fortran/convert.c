#include "api/fortran/convert.h"

#include <string.h>

int wf_fortran_no_memory(int comm)
{
    PMPI_Comm_call_errhandler(wf_fortran_handle(MPI_Comm, comm), MPI_ERR_NO_MEM);
    return MPI_ERR_NO_MEM;
}

int wf_fortran_count_peers(int comm, int *count)
{
    int is_inter, error = PMPI_Comm_test_inter(wf_fortran_handle(MPI_Comm, comm), &is_inter);
    if (error) return error;
    return (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(wf_fortran_handle(MPI_Comm, comm), count);
}

/* Without a topology there are none, and the collective itself will complain. */
static int count_neighbours(MPI_Comm comm, int *sources, int *destinations)
{
    int topology, rank, error = PMPI_Topo_test(comm, &topology);
    *sources = *destinations = 0;
    if (error || topology == MPI_UNDEFINED) return error;
    if (topology == MPI_DIST_GRAPH) return PMPI_Dist_graph_neighbors_count(comm, sources, destinations, &(int){0});
    if (topology == MPI_CART) {
        error = PMPI_Cartdim_get(comm, sources);
        *sources *= 2;
    } else if (!(error = PMPI_Comm_rank(comm, &rank))) {
        error = PMPI_Graph_neighbors_count(comm, rank, sources);
    }
    *destinations = *sources;
    return error;
}

int wf_fortran_count_sources(int comm, int *count)
{
    return count_neighbours(wf_fortran_handle(MPI_Comm, comm), count, &(int){0});
}

int wf_fortran_count_destinations(int comm, int *count)
{
    return count_neighbours(wf_fortran_handle(MPI_Comm, comm), &(int){0}, count);
}

char *wf_fortran_trim_end(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ') length--;
    return strndup(length ? text : "", length);
}

char *wf_fortran_trim(const char *text, size_t length)
{
    while (length > 0 && *text == ' ') text++, length--;
    return wf_fortran_trim_end(text, length);
}

int wf_fortran_pad(char *padded, size_t length, const char *text)
{
    size_t used = strnlen(text, length);
    memset(mempcpy(padded, text, used), ' ', length - used);
    return (int)used;
}
