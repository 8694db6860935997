/* Between Fortran's arguments and C's.
 *
 * Most need nothing: an INTEGER or LOGICAL is an int, a status has C's layout, and a handle is C's cut to 32 bits. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>

#include <fortran-entries.h> /* Generated for each ABI. */

/* A reduction or error handler in Fortran is called like one in C, and reads the low half of the handle. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the address of an integer is that of its low half");
_Static_assert(sizeof(MPI_Aint) == 8, "MPI_ADDRESS_KIND is 8");

/* Outside .bss, a block takes the place of those in what is linked to it. Otherwise each library that is opened with
 * RTLD_LOCAL would have an MPI_IN_PLACE of its own. Compilers expect the alignment of their widest vectors. */
#define WF_FORTRAN_COMMON __attribute__((section(".data"), aligned(64)))

#define WF_FORTRAN_ALIAS(name, original) extern typeof(original)(name) __attribute__((alias(#original)))

/* Begins a routine that Fortran alone has, and gives it its twin for profilers. */
#define WF_FORTRAN_ROUTINE(name, ...)                                                                                  \
    void p##name(__VA_ARGS__);                                                                                         \
    WF_FORTRAN_ALIAS(name, p##name);                                                                                   \
    void p##name(__VA_ARGS__)

/* Raises the error on `comm`, and returns it. */
int wf_fortran_no_memory(int comm);

static inline void wf_fortran_free(void *variable)
{
    free(*(void **)variable);
}

/* Of a pointer that is freed at the end of its scope. */
#define WF_FORTRAN_FREED __attribute__((cleanup(wf_fortran_free)))

/* ---- Constants that are known by their address ---- */

static inline void *wf_fortran_buffer(void *buffer)
{
    if (buffer == WF_FORTRAN_BOTTOM) return MPI_BOTTOM;
    if (buffer == WF_FORTRAN_IN_PLACE) return MPI_IN_PLACE;
    return buffer == WF_FORTRAN_BUFFER_AUTOMATIC ? MPI_BUFFER_AUTOMATIC : buffer;
}

/* Programs confuse the two constants, which are the same in C. */
static inline MPI_Status *wf_fortran_status(int *status)
{
    bool is_ignored = status == WF_FORTRAN_STATUS_IGNORE || status == WF_FORTRAN_STATUSES_IGNORE;
    return is_ignored ? MPI_STATUS_IGNORE : (MPI_Status *)status;
}

static inline int *wf_fortran_weights(int *weights)
{
    if (weights == WF_FORTRAN_UNWEIGHTED) return MPI_UNWEIGHTED;
    return weights == WF_FORTRAN_WEIGHTS_EMPTY ? MPI_WEIGHTS_EMPTY : weights;
}

/* ---- Handles ---- */

#define wf_fortran_handle(type, integer) ((type)(intptr_t)(integer))
#define wf_fortran_integer(handle) ((int)(intptr_t)(handle))

/* A copy of an array of handles, for an ABI in which they are pointers. */
struct wf_fortran_handles {
    intptr_t *at;
    intptr_t few[512];
};

static inline void wf_fortran_handles_free(struct wf_fortran_handles *handles)
{
    if (handles->at != handles->few) free(handles->at);
}

/* wf_fortran_widen() must follow at once. */
#define WF_FORTRAN_HANDLES(name) __attribute__((cleanup(wf_fortran_handles_free))) struct wf_fortran_handles name

static inline bool wf_fortran_widen(struct wf_fortran_handles *handles, const int *integers, int count)
{
    bool fits = count <= (int)(sizeof handles->few / sizeof *handles->few);
    handles->at = fits ? handles->few : malloc(count * sizeof *handles->at);
    if (!handles->at) return false;
    for (int i = 0; i < count; i++) handles->at[i] = integers[i];
    return true;
}

static inline void wf_fortran_narrow(const struct wf_fortran_handles *handles, int *integers, int count)
{
    for (int i = 0; i < count; i++) integers[i] = (int)handles->at[i];
}

/* The lengths of an all-to-all's arrays. These return an error code. */
int wf_fortran_count_peers(int comm, int *count);
int wf_fortran_count_sources(int comm, int *count);
int wf_fortran_count_destinations(int comm, int *count);

static inline void wf_fortran_count_from_one(int *indices, int count)
{
    for (int i = 0; i < count; i++) indices[i] += indices[i] != MPI_UNDEFINED;
}

/* ---- Strings, which Fortran pads with blanks ---- */

enum { WF_FORTRAN_LONGEST_STRING = MPI_MAX_LIBRARY_VERSION_STRING };

/* A copy without the blanks at its end, or at both ends. NULL if memory is short. */
char *wf_fortran_trim_end(const char *text, size_t length);
char *wf_fortran_trim(const char *text, size_t length);

/* Returns how many characters of `text` fitted. */
int wf_fortran_pad(char *padded, size_t length, const char *text);
