/* weft-bench. All but native.c is standard MPI, so that it builds on any implementation. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define WORLD MPI_COMM_WORLD

enum { LINE = 64, KIB = 1024, MIB = 1024 * KIB };

/* What a benchmark's size stands for. */
enum size_kind { NO_SIZE, BYTES, COUNT };

struct benchmark {
    const char *name, *summary;
    enum size_kind kind;
    const char *sizes; /* The default, as --sizes takes it. NULL for the whole sweep. */
    bool paired;       /* Ranks 2i and 2i+1 work together, and an odd one out waits. */
    bool bare;         /* For two ranks on one host. */

    /* Either one step is repeated and timed, or a figure is measured in some other way. */
    void (*step)(void);
    double (*measure)(void);
    const char *unit; /* Of that figure, if not microseconds. */

    void (*prepare)(void), (*finish)(void); /* May be NULL. */
    size_t (*blocks)(void);                 /* How many times the size each buffer holds. NULL for once. */
    size_t (*operations)(void);             /* In one step. NULL for one. */
};

struct group {
    const char *name;
    const struct benchmark *members;
    size_t count;
};

#define GROUP(name, members)                                                                                           \
    {                                                                                                                  \
        name, members, LENGTH(members)                                                                                 \
    }

extern const struct group messages, collectives, datatypes, communicators, background, scaling, native, bare_memory,
    bare_socket;

/* The run under way. */
extern struct run {
    int rank, ranks;
    int peer; /* Of a paired benchmark. */
    int size;
    char *out, *in;
    char stamp; /* Changes with each step, so that old data cannot pass for new. */
    char *program;
} run;

/* ---- payload.c ---- */

void require(bool holds, const char *what);

/* Zeroed, touched and aligned to a page. */
void *allocate(size_t bytes);

/* One byte in each cache line, as a program that fills its buffer would touch. */
void write_lines(char *data, size_t bytes, char value);
void check_lines(const char *data, size_t bytes, char value);

/* The same for sums of doubles, to which each rank gives the stamp plus its rank. */
void write_terms(char *data, size_t bytes);
void check_sums(const char *data, size_t bytes, int ranks);

static inline char *block(char *buffer, size_t index)
{
    return buffer + index * (size_t)run.size;
}

size_t twice(void);
size_t once_per_rank(void);

/* How many messages a stream has under way. */
size_t window(void);

enum { FACES = 6, COLUMN_STRIDE = LINE / sizeof(double) };
size_t once_per_face(void);
size_t column_blocks(void);

/* ---- timing.c ---- */

double now(void);

/* Busy, and away from MPI, until now() reaches `end`. */
void compute_until(double end);

double median(double *values, size_t count);

/* Collective. Memory that both ranks share, or NULL unless there are just two, on one host. */
void *share_memory(size_t bytes);

enum { BATCHES = 7 };

struct batch {
    double figure;
    const char *cores; /* "near", "far", "moved", or "" if that cannot be told. */
};

/* Collective. Returns how many batches there are. The figures are rank 0's. */
size_t time_benchmark(const struct benchmark *benchmark, double batch_seconds, struct batch batches[BATCHES]);

/* ---- communicators.c ---- */

/* In a process that the spawn benchmark started, plays its part and returns true. */
bool serve_parent(void);
