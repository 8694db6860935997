/* Shows on stderr how far a checkpoint or restart has come: in place on a terminal, and in lines elsewhere. */
#pragma once

#include "providers-glue/base.h"

/* Ends the step before. `total` is in bytes, or 0 if it is not known. */
void progress_step(const char *what, int64_t total);
void progress_at(int64_t bytes);
void progress_end(void);
