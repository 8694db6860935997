#include "api/tools/mpiexec/sink.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINE_PATIENCE WF_SECOND

/* The last line of a file. stdout and stderr share one if they are the same file. */
struct line {
    const struct writer *owner; /* Who has left it unfinished, while that writer lasts. */
    int64_t owned_until;
    bool needs_newline;
};

struct sink {
    int descriptor;
    atomic_int error;
    struct line *line;
};

static struct line lines[2];
static struct sink sinks[2] = {{STDOUT_FILENO, 0, &lines[0]}, {STDERR_FILENO, 0, &lines[1]}};

/* Gathers tags and lines into few writes. */
static struct {
    char bytes[64 * WF_KIB];
    size_t count;
} batch;

void sinks_open(void)
{
    struct stat out, err;
    if (fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
        out.st_ino == err.st_ino)
        sinks[1].line = sinks[0].line;
}

int sink_error(const struct sink *sink)
{
    return sink->error;
}

int sinks_error(void)
{
    return sinks[0].error ? sinks[0].error : sinks[1].error;
}

static void write_all(struct sink *sink, const char *bytes, size_t count)
{
    while (count > 0 && !sink->error) {
        ssize_t written = write(sink->descriptor, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = sink->descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            sink->error = errno;
        }
    }
}

static void flush(struct sink *sink)
{
    write_all(sink, batch.bytes, batch.count);
    batch.count = 0;
}

static void put(struct sink *sink, const char *bytes, size_t count)
{
    if (count > sizeof batch.bytes - batch.count) flush(sink);
    if (count > sizeof batch.bytes) {
        write_all(sink, bytes, count);
        return;
    }
    memcpy(batch.bytes + batch.count, bytes, count);
    batch.count += count;
}

static void put_tagged(const struct writer *writer, const char *bytes, size_t count)
{
    bool in_line = writer_is_in_line(writer);
    for (const char *end = bytes + count; bytes < end; in_line = false) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes)), *next = newline ? newline + 1 : end;
        if (!in_line) put(writer->sink, writer->tag, strlen(writer->tag));
        put(writer->sink, bytes, (size_t)(next - bytes));
        bytes = next;
    }
}

void writer_write(struct writer *writer, const char *bytes, size_t count)
{
    struct line *line = writer->sink->line;
    bool continues = writer_is_in_line(writer);
    if (line->needs_newline && !continues) put(writer->sink, "\n", 1);
    if (*writer->tag)
        put_tagged(writer, bytes, count);
    else
        put(writer->sink, bytes, count);
    flush(writer->sink);

    writer->binary = writer->binary || memchr(bytes, '\0', count);
    bool unfinished = bytes[count - 1] != '\n';
    line->owner = unfinished ? writer : NULL;
    line->needs_newline = unfinished && !writer->binary;
    /* A long line keeps its claim while it flows. A trickle of dots does not. */
    if (unfinished && (!continues || count >= PIPE_BUF)) line->owned_until = wf_now() + LINE_PATIENCE;
}

void writer_open(struct writer *writer, int descriptor, const char *tag)
{
    *writer = (struct writer){.sink = &sinks[descriptor == STDERR_FILENO]};
    snprintf(writer->tag, sizeof writer->tag, "%s", tag);
}

void writer_close(struct writer *writer)
{
    if (writer_is_in_line(writer)) writer->sink->line->owner = NULL;
}

bool writer_is_in_line(const struct writer *writer)
{
    return writer->sink->line->owner == writer;
}

int64_t writer_next_turn(const struct writer *writer)
{
    const struct line *line = writer->sink->line;
    return line->owner && line->owner != writer ? line->owned_until : 0;
}
