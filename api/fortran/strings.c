/* The calls that return a string up to a length of the program's choice. */
#include <sys/param.h>

#include "api/fortran/convert.h"

/* The size that C is told of, which counts a terminator. Zero asks for the length alone, and C refuses less. */
static int size_for(int length)
{
    return length <= 0 ? length : MIN(length, WF_FORTRAN_LONGEST_STRING - 1) + 1;
}

static void deliver(const char *text, int size, char *padded, size_t padded_length, int *length)
{
    if (*length > 0) wf_fortran_pad(padded, padded_length, text);
    *length = size - 1;
}

int wf_fortran_mpi_info_get(typeof(MPI_Info_get) *call, int *info, char *key, int *valuelen, char *value, int *flag,
                            size_t key_length, size_t value_length)
{
    WF_FORTRAN_FREED char *trimmed = wf_fortran_trim(key, key_length);
    if (!trimmed) return wf_fortran_no_memory(wf_fortran_integer(MPI_COMM_WORLD));
    char text[WF_FORTRAN_LONGEST_STRING];
    int error = call(wf_fortran_handle(MPI_Info, *info), trimmed, MIN(*valuelen, (int)sizeof text - 1), text, flag);
    if (!error && *flag) wf_fortran_pad(value, value_length, text);
    return error;
}

int wf_fortran_mpi_info_get_string(typeof(MPI_Info_get_string) *call, int *info, char *key, int *buflen, char *value,
                                   int *flag, size_t key_length, size_t value_length)
{
    WF_FORTRAN_FREED char *trimmed = wf_fortran_trim(key, key_length);
    if (!trimmed) return wf_fortran_no_memory(wf_fortran_integer(MPI_COMM_WORLD));
    char text[WF_FORTRAN_LONGEST_STRING];
    int size = size_for(*buflen), error = call(wf_fortran_handle(MPI_Info, *info), trimmed, &size, text, flag);
    if (!error && *flag) deliver(text, size, value, value_length, buflen);
    return error;
}

int wf_fortran_mpi_session_get_nth_pset(typeof(MPI_Session_get_nth_pset) *call, int *session, int *info, int *n,
                                        int *pset_len, char *pset_name, size_t pset_name_length)
{
    char text[WF_FORTRAN_LONGEST_STRING];
    int size = size_for(*pset_len);
    int error = call(wf_fortran_handle(MPI_Session, *session), wf_fortran_handle(MPI_Info, *info), *n, &size, text);
    if (!error) deliver(text, size, pset_name, pset_name_length, pset_len);
    return error;
}
