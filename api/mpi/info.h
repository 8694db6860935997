/* Info objects. NULL stands for MPI_INFO_NULL, and reads as empty. */
#pragma once

#include "api/mpi/error.h"

struct wf_mpi_info;

wf_status wf_mpi_find_info(MPI_Info handle, const char *argument, struct wf_mpi_info **info);

/* NULL if the key is not set. The value lasts until the object is changed. */
const char *wf_mpi_info_value(const struct wf_mpi_info *info, const char *key);

/* These make *info if it is NULL. */
wf_status wf_mpi_info_put(struct wf_mpi_info **info, const char *key, const char *value);
wf_status wf_mpi_info_merge(struct wf_mpi_info **info, const struct wf_mpi_info *from);

void wf_mpi_info_destroy(struct wf_mpi_info *info);

/* Adds a key to MPI_INFO_ENV. */
wf_status wf_mpi_environment_put(const char *key, const char *value);

/* Gives the program a copy. */
wf_status wf_mpi_info_export(const struct wf_mpi_info *info, MPI_Info *handle);

/* The same from a list: key, value, key, value, ..., NULL. A pair whose value is NULL is left out. */
wf_status wf_mpi_info_export_pairs(const char *const list[], MPI_Info *handle);

/* A number as a value. The text lasts until the end of the enclosing block. */
#define WF_MPI_DECIMAL(number) wf_mpi_decimal((char[WF_MPI_DECIMAL_SIZE]){0}, (long long)(number))
enum { WF_MPI_DECIMAL_SIZE = 24 };
const char *wf_mpi_decimal(char text[WF_MPI_DECIMAL_SIZE], long long number);

/* Returns a string as MPI 4's calls do: *size is the room at `to`, which may be 0, and becomes the room needed. */
wf_status wf_mpi_return_string(const char *text, char *to, const char *to_name, int *size, const char *size_name);
