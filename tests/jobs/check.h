/* Assertions for programs that run as jobs. tests/run describes the comments that head such a program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected)                                                                                  \
    check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)

static inline void check_that(bool holds, const char *text, const char *file, int line)
{
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    _Exit(1);
}

static inline void check_equal(long long actual, long long expected, const char *text, const char *file, int line)
{
    if (actual == expected) return;
    fprintf(stderr, "%s:%d: %s is %lld, expected %lld\n", file, line, text, actual, expected);
    _Exit(1);
}

static inline void *allocate(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    CHECK(memory != NULL);
    return memory;
}

/* SplitMix64: the same sequence on every rank that starts from the same state. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

static inline int random_below(uint64_t *state, int bound)
{
    return (int)(random_next(state) % (uint64_t)bound);
}

static inline unsigned char pattern_byte(uint64_t seed, size_t index)
{
    return (unsigned char)(((seed << 32) + index + 1) * 0x9e3779b97f4a7c15U >> 56);
}

static inline void fill_pattern(void *buffer, size_t bytes, uint64_t seed)
{
    for (size_t i = 0; i < bytes; i++) ((unsigned char *)buffer)[i] = pattern_byte(seed, i);
}

static inline bool has_pattern(const void *buffer, size_t bytes, uint64_t seed)
{
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)buffer)[i] != pattern_byte(seed, i)) return false;
    return true;
}
