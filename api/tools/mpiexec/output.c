#include "api/tools/mpiexec/output.h"

#include "api/tools/mpiexec/deadline.h"
#include "api/tools/mpiexec/fatal.h"
#include "api/tools/mpiexec/sink.h"
#include "providers-glue/list.h"
#include "providers-glue/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    MOST_HELD = WF_MIB, /* A longer line is passed on as it comes, while other streams wait. */
    STDIO_BLOCK = 4096,
};
#define PROMPT_DELAY (50 * WF_MS)

struct stream {
    struct wf_list waiting; /* Linked while it has bytes to pass on, or has ended. */
    struct writer writer;
    int source;
    bool may_prompt, paused, ended;
    char *held;
    size_t length, whole; /* `whole` bytes are finished lines. */
    int64_t show_rest_at;
};

static struct {
    bool tagged, finishing;
    int poller, finished;
    int notes; /* What say() writes to: a stream like the ranks', so that it breaks none of their lines. */
    struct stream *notes_stream;
    struct wf_list waiting;
} output = {.waiting = WF_LIST_EMPTY(output.waiting)};

static int watch(struct stream *stream, int operation)
{
    return epoll_ctl(output.poller, operation, stream->source, &(struct epoll_event){EPOLLIN, {.ptr = stream}});
}

static void hold(struct stream *stream, const char *bytes, size_t count)
{
    stream->held = need(realloc(stream->held, stream->length + count));
    memcpy(stream->held + stream->length, bytes, count);
    const char *newline = memrchr(bytes, '\n', count);
    if (newline) stream->whole = stream->length + (size_t)(newline - bytes) + 1;
    stream->length += count;

    /* A line that is cut at the end of a block is no prompt: the rest is in the rank's stdio buffer. */
    if (!stream->may_prompt || stream->whole == stream->length || count % STDIO_BLOCK == 0)
        stream->show_rest_at = WF_NEVER;
    else if (newline || stream->show_rest_at == WF_NEVER)
        stream->show_rest_at = wf_now() + PROMPT_DELAY;
}

/* When nobody reads our output, closing the stream tells the rank so, as a pipeline would. */
static void receive(struct stream *stream)
{
    static char bytes[64 * WF_KIB];
    bool is_notes = stream == output.notes_stream;
    ssize_t count = sink_error(stream->writer.sink) && !is_notes ? 0 : read(stream->source, bytes, sizeof bytes);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count > 0) hold(stream, bytes, (size_t)count);
    stream->ended = count <= 0;
    stream->paused = stream->ended || stream->length >= MOST_HELD;
    if (stream->paused) watch(stream, EPOLL_CTL_DEL);
    if (stream->ended && is_notes) output.finishing = true;
    if (wf_list_is_empty(&stream->waiting)) wf_list_append(&output.waiting, &stream->waiting);
}

static size_t bytes_due(const struct stream *stream, int64_t now)
{
    bool overlong = stream->length - stream->whole >= MOST_HELD;
    bool continues_line = stream->whole == 0 && writer_is_in_line(&stream->writer);
    return stream->ended || overlong || continues_line || now >= stream->show_rest_at ? stream->length : stream->whole;
}

static void pass_on(struct stream *stream, size_t count)
{
    writer_write(&stream->writer, stream->held, count);
    stream->length -= count;
    stream->whole = 0;
    memmove(stream->held, stream->held + count, stream->length);
    if (stream->length > 0) return;
    free(stream->held);
    stream->held = NULL;
    stream->show_rest_at = WF_NEVER;
}

/* Returns when the stream is next to be looked at. */
static int64_t advance(struct stream *stream, int64_t now)
{
    size_t due = bytes_due(stream, now);
    int64_t turn = writer_next_turn(&stream->writer);
    if (due > 0 && turn > now) return turn;
    bool had_line = writer_is_in_line(&stream->writer);
    if (due > 0) pass_on(stream, due);
    if (stream->length == 0) wf_list_remove(&stream->waiting);
    bool frees_line = had_line && (due > 0 || stream->ended); /* Others may be waiting for that. */
    int64_t next = frees_line ? now : stream->show_rest_at;

    if (stream->ended) {
        writer_close(&stream->writer);
        close(stream->source);
        if (stream == output.notes_stream) output.notes_stream = NULL;
        free(stream);
    } else if (stream->paused) {
        stream->paused = false;
        if (watch(stream, EPOLL_CTL_ADD) != 0) fatal("cannot watch a rank's output: %m");
    }
    return next;
}

static int64_t advance_all(int64_t now)
{
    int64_t next = WF_NEVER;
    WF_LIST_EACH (node, &output.waiting) {
        int64_t due = advance(WF_CONTAINER(node, struct stream, waiting), now);
        next = WF_MIN(next, due);
    }
    return next;
}

static void *relay(WF_UNUSED void *argument)
{
    for (int64_t next = WF_NEVER;;) {
        struct epoll_event events[256];
        bool last = output.finishing && next == WF_NEVER;
        int count = epoll_wait(output.poller, events, WF_LENGTH(events), last ? 0 : milliseconds_until(next));
        if (count == 0 && last) break;
        for (int i = 0; i < count; i++) receive(events[i].data.ptr);
        next = advance_all(wf_now());
    }
    advance_all(WF_NEVER); /* What is left is from pipes that a process outside the job keeps open. */
    eventfd_write(output.finished, 1);
    return NULL;
}

/* stdio buffers by line when it writes to a terminal, so a rank gets one if mpiexec has one. */
static bool open_terminal(int like, int ends[2])
{
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0) return false;
    ends[1] = unlockpt(ends[0]) == 0 ? ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (ends[1] < 0) {
        close(ends[0]);
        return false;
    }
    struct termios modes;
    if (tcgetattr(ends[1], &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(ends[1], TCSANOW, &modes);
    }
    struct winsize size;
    if (ioctl(like, TIOCGWINSZ, &size) == 0) ioctl(ends[1], TIOCSWINSZ, &size);
    return true;
}

/* `descriptor` is where the stream leads, and *end what its writer gets. */
static struct stream *open_stream(int descriptor, const char *tag, bool has_input, int *end)
{
    int ends[2];
    bool terminal = isatty(descriptor);
    if (!(terminal && descriptor == STDOUT_FILENO && open_terminal(descriptor, ends)) && pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);

    struct stream *stream = need(malloc(sizeof *stream));
    *stream = (struct stream){.source = ends[0], .may_prompt = has_input || terminal, .show_rest_at = WF_NEVER};
    wf_list_init(&stream->waiting);
    writer_open(&stream->writer, descriptor, tag);
    if (watch(stream, EPOLL_CTL_ADD) != 0) fatal("cannot watch a rank's output: %m");
    *end = ends[1];
    return stream;
}

void output_start(bool tagged)
{
    sinks_open();
    output.tagged = tagged;
    output.poller = epoll_create1(EPOLL_CLOEXEC);
    output.finished = eventfd(0, EFD_CLOEXEC);
    if (output.poller < 0 || output.finished < 0 ||
        !(output.notes_stream = open_stream(STDERR_FILENO, "mpiexec: ", false, &output.notes)))
        fatal("cannot prepare for output: %m");
    fcntl(output.notes, F_SETFL, O_NONBLOCK);
    pthread_t thread;
    if (wf_thread_start(&thread, "output", relay) != WF_OK) die();
    pthread_detach(thread);
}

wf_status output_open(const char *tag, bool has_input, int ends[2])
{
    if (!output.tagged) tag = "";
    if (open_stream(STDOUT_FILENO, tag, has_input, &ends[0])) {
        if (open_stream(STDERR_FILENO, tag, has_input, &ends[1])) return WF_OK;
        close(ends[0]);
    }
    return wf_fail(WF_ERR_SPAWN, "cannot make a pipe for its output: %m");
}

/* If the reader is so far behind that the pipe is full, the line is dropped. */
void say(const char *format, ...)
{
    char line[PIPE_BUF - 1];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    if (output.notes)
        dprintf(output.notes, "%s\n", line);
    else
        dprintf(STDERR_FILENO, "mpiexec: %s\n", line);
}

int output_finish(void)
{
    close(output.notes);
    output.notes = -1;
    return output.finished;
}
