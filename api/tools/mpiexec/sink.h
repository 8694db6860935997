/* mpiexec's stdout and stderr, shared by many writers. One that stops in the middle of a line keeps the others out for
 * a while; after that the line is ended for it. */
#pragma once

#include "providers-glue/base.h"

struct writer {
    struct sink *sink;
    char tag[32]; /* Begins each of its lines. */
    bool binary;  /* It has written a NUL, so no newline is ever added to its output. */
};

void sinks_open(void);

/* The errno that stopped output there (EPIPE if the reader has gone), or 0. Any thread may ask. */
int sink_error(const struct sink *sink);
int sinks_error(void);

void writer_open(struct writer *writer, int descriptor, const char *tag);

/* The rest is for one thread. */
void writer_close(struct writer *writer);
bool writer_is_in_line(const struct writer *writer);

/* The time from which it may write. */
int64_t writer_next_turn(const struct writer *writer);

/* Blocks until the reader has taken it all. */
void writer_write(struct writer *writer, const char *bytes, size_t count);
