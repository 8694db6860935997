#include "providers-glue/hash.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t wf_hash(uint64_t seed, const void *data, size_t bytes)
{
    return XXH3_64bits_withSeed(data, bytes, seed);
}

uint64_t wf_random(void)
{
    uint64_t bits;
    arc4random_buf(&bits, sizeof bits);
    return bits;
}
