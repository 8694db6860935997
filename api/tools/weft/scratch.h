/* Memory for a command's lists and texts, which is freed all at once. Running out of it is fatal. */
#pragma once

#include <stdlib.h>

#include "providers-glue/base.h"

/* Zeroed. */
void *scratch(size_t count, size_t size);
void scratch_clear(void);

/* Like asprintf. */
WF_PRINTF(1) const char *phrase(const char *format, ...);

/* A list starts zeroed. Its items move as it grows. */
#define LIST(type)                                                                                                     \
    struct {                                                                                                           \
        type *at;                                                                                                      \
        size_t count;                                                                                                  \
    }
#define APPEND(list, ...)                                                                                              \
    ((list).at = make_room((list).at, (list).count, sizeof *(list).at), (list).at[(list).count++] = (__VA_ARGS__))
#define EACH(item, list) for (__auto_type item = (list).at; item < (list).at + (list).count; item++) // NOLINT
#define SORT(list, compare) ((list).count ? qsort((list).at, (list).count, sizeof *(list).at, compare) : (void)0)

__attribute__((returns_nonnull)) void *make_room(void *items, size_t count, size_t size);

/* -1, 0 or 1, for SORT. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
