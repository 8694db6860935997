#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum { PAGE = 4096, LARGEST_WINDOW = 64, STREAM_BYTES = 64 * MIB };

void require(bool holds, const char *what)
{
    if (holds) return;
    fprintf(stderr, "weft-bench: rank %d: %s\n", run.rank, what);
    MPI_Abort(WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void *allocate(size_t bytes)
{
    size_t rounded = (bytes / PAGE + 1) * PAGE;
    void *memory = aligned_alloc(PAGE, rounded);
    require(memory, "out of memory");
    explicit_bzero(memory, rounded); /* Which no compiler turns into an untouched calloc. */
    return memory;
}

void write_lines(char *data, size_t bytes, char value)
{
    for (size_t at = 0; at < bytes; at += LINE) data[at] = value;
}

void check_lines(const char *data, size_t bytes, char value)
{
    int wrong = 0;
    for (size_t at = 0; at < bytes; at += LINE) wrong |= data[at] ^ value;
    require(!wrong, "a payload is wrong");
}

/* Through memcpy, since --offset may leave the numbers unaligned. */
void write_terms(char *data, size_t bytes)
{
    double term = run.stamp + run.rank;
    for (size_t at = 0; at + sizeof term <= bytes; at += LINE) memcpy(data + at, &term, sizeof term);
}

void check_sums(const char *data, size_t bytes, int ranks)
{
    double expected = ranks * (run.stamp + (ranks - 1) / 2.0), sum;
    int wrong = 0;
    for (size_t at = 0; at + sizeof sum <= bytes; at += LINE) {
        memcpy(&sum, data + at, sizeof sum);
        wrong |= sum != expected;
    }
    require(!wrong, "a sum is wrong");
}

size_t twice(void)
{
    return 2;
}

size_t once_per_rank(void)
{
    return (size_t)run.ranks;
}

size_t once_per_face(void)
{
    return FACES;
}

size_t column_blocks(void)
{
    return COLUMN_STRIDE;
}

size_t window(void)
{
    if (run.size <= STREAM_BYTES / LARGEST_WINDOW) return LARGEST_WINDOW;
    return run.size < STREAM_BYTES ? STREAM_BYTES / (size_t)run.size : 1;
}
