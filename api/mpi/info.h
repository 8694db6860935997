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

/* Gives the program a copy. */
wf_status wf_mpi_info_export(const struct wf_mpi_info *info, MPI_Info *handle);

/* The same from a list: key, value, key, value, ..., NULL. A pair whose value is NULL is left out. */
wf_status wf_mpi_info_export_pairs(const char *const pairs[], MPI_Info *handle);
