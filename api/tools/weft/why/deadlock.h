/* Proving that ranks can never go on. All are taken to be stuck, and each is then freed that has any hope: that did not
 * stand still, waits for something unknown or on its way, or waits for one who is free. Those that remain wait only for
 * each other. Whatever is in doubt frees a rank, so a slow job is never called deadlocked. */
#pragma once

#include "api/tools/weft/why/survey.h"

enum { NOT_STUCK = -1 };

/* For each rank, a stuck one that it waits for, or NOT_STUCK. With `ignore_threads` it is no proof, since threads that
 * are not waiting are then assumed to do nothing. */
const int *find_blockers(const struct survey *survey, bool ignore_threads);

/* Whether the rank has threads that are not waiting, and may still make calls. */
bool has_free_threads(const struct survey *survey, int rank);
