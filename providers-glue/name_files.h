/* Published names as files in a private folder. A file counts only while its owner holds a lock on it, which the kernel
 * drops when that process ends. `folder` is NULL for ~/.weft/names. These calls are thread-safe, and may block. */
#pragma once

#include "providers-glue/status.h"

enum { WF_LONGEST_NAME = 64 * WF_KIB, WF_LONGEST_PUBLISHED_PORT = WF_KIB - 1 };

/* Of several processes that try at once, one succeeds. Both fail with WF_ERR_SERVICE. */
wf_status wf_name_file_create(const char *folder, const char *name, const char *port);
wf_status wf_name_file_remove(const char *name, const char *port); /* A NULL port stands for any. */
void wf_name_files_remove_all(void);

/* Fails with WF_ERR_NAME, but not because the name is unpublished. */
wf_status wf_name_file_read(const char *folder, const char *name, bool *found, char *port, size_t capacity);

struct wf_publication {
    const char *name, *port, *owner; /* The last is "process 123 on host". */
};

/* Visits the live ones, in no order, and removes the files of the dead. */
wf_status wf_name_files_list(const char *folder, void (*visit)(const struct wf_publication *publication));
