/* Hashes that all processes compute alike, and secret random bits. */
#pragma once

#include "providers-glue/base.h"

uint64_t wf_hash(uint64_t seed, const void *data, size_t bytes);
uint64_t wf_random(void);
