#include "api/tools/weft/checkpoint/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "api/tools/weft/checkpoint/manifest.h"
#include "api/tools/weft/commands.h"
#include "providers-glue/process.h"

enum { END_OF_FILE = 4 }; /* Control-D. */

/* ---- Saving ---- */

static bool is_terminal(const char *path)
{
    int device = open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    bool terminal = device >= 0 && isatty(device);
    if (device >= 0) close(device);
    return terminal;
}

/* A shell's >(filter) is a child of mpiexec, and is saved with it. A link's mode tells how its file was opened. */
static bool holds_other_end(const struct tree *tree, const struct stat *pipe, int descriptor)
{
    mode_t other_end = descriptor == STDIN_FILENO ? S_IWUSR : S_IRUSR;
    bool held = false;
    for (size_t i = 0; i < tree->count && !held; i++) {
        glob_t links = list_descriptors(tree->pids[i]);
        for (size_t j = 0; j < links.gl_pathc && !held; j++) {
            struct stat file, link;
            held = stat(links.gl_pathv[j], &file) == 0 && file.st_dev == pipe->st_dev && file.st_ino == pipe->st_ino &&
                   lstat(links.gl_pathv[j], &link) == 0 && (link.st_mode & (S_IRUSR | S_IWUSR)) == other_end;
        }
        globfree(&links);
    }
    return held;
}

static json_t *entry(const char *kind, const char *name)
{
    return json_pack("{ss so}", "kind", kind, "name", path_to_json(name));
}

/* CRIU itself reopens devices, and a file that is being read. */
static json_t *describe(const struct tree *tree, int descriptor, struct criu *dump)
{
    pid_t root = tree->pids[0];
    static const char deleted[] = " (deleted)";
    char link[48], name[PATH_MAX] = "";
    struct stat file;
    snprintf(link, sizeof link, "/proc/%d/fd/%d", root, descriptor);
    ssize_t length = readlink(link, name, sizeof name - 1);
    if (length <= 0 || stat(link, &file)) return json_null();
    if (*name == '/' && !file.st_nlink && (size_t)length > strlen(deleted)) name[length - strlen(deleted)] = '\0';

    if (S_ISFIFO(file.st_mode) && holds_other_end(tree, &file, descriptor)) return json_null();
    if (S_ISFIFO(file.st_mode) || (S_ISREG(file.st_mode) && descriptor != STDIN_FILENO)) return entry("pipe", name);
    if (S_ISSOCK(file.st_mode)) {
        criu_add(dump, "--external=unix[%ju]", (uintmax_t)file.st_ino);
        return entry("socket", name);
    }
    if (!S_ISCHR(file.st_mode) || !is_terminal(link)) return json_null();
    /* The terminal of a session that others lead has no name: CRIU puts its own in its place. */
    if (getsid(root) != root) return entry("terminal", "");
    snprintf(name, sizeof name, "tty[%jx:%jx]", (uintmax_t)file.st_rdev, (uintmax_t)file.st_dev);
    criu_add(dump, "--external=%s", name);
    return entry("terminal", name);
}

json_t *streams_describe(const struct tree *tree, struct criu *dump)
{
    json_t *streams = allocated(json_array());
    for (int i = 0; i < STREAM_COUNT; i++) json_array_append_new(streams, allocated(describe(tree, i, dump)));
    return streams;
}

/* ---- Stand-ins ---- */

static bool open_terminal(struct stand_in *stand_in)
{
    stand_in->is_terminal = true;
    stand_in->ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (stand_in->ours < 0 || unlockpt(stand_in->ours)) return false;
    stand_in->theirs = ioctl(stand_in->ours, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return stand_in->theirs >= 0;
}

static bool open_stand_in(const json_t *stream, bool is_input, struct stand_in *stand_in)
{
    const char *kind = json_string_value(json_object_get(stream, "kind"));
    int ends[2];
    if (kind && strcmp(kind, "terminal") == 0) return open_terminal(stand_in);
    bool is_socket = kind && strcmp(kind, "socket") == 0;
    if (is_socket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) : pipe2(ends, O_CLOEXEC)) return false;
    stand_in->ours = ends[is_input];
    stand_in->theirs = ends[!is_input];
    return true;
}

wf_status stand_ins_open(const json_t *streams, struct criu *restore, struct stand_in stand_ins[STREAM_COUNT])
{
    for (int i = 0; i < STREAM_COUNT; i++) stand_ins[i] = (struct stand_in){.ours = -1, .theirs = -1, .target = i};
    for (int i = 0; i < STREAM_COUNT; i++) {
        const json_t *stream = json_array_get(streams, (size_t)i);
        if (!json_is_object(stream) || (i == STDERR_FILENO && json_equal(stream, json_array_get(streams, 1)))) continue;
        if (i != STDIN_FILENO && json_equal(stream, json_array_get(streams, 0))) {
            stand_ins[i].ours = fcntl(stand_ins[0].ours, F_DUPFD_CLOEXEC, 0);
        } else if (open_stand_in(stream, i == STDIN_FILENO, &stand_ins[i])) {
            char *name = path_from_json(json_object_get(stream, "name"));
            stand_ins[i].is_inherited = stand_ins[i].is_terminal && !*name;
            if (*name) criu_substitute(restore, name, stand_ins[i].theirs);
            free(name);
        } else {
            return wf_fail(WF_ERR_SYSTEM, "cannot make the job's streams: %m");
        }
    }
    return WF_OK;
}

static void close_end(int *end)
{
    if (*end >= 0) close(*end);
    *end = -1;
}

void stand_ins_close(struct stand_in stand_ins[STREAM_COUNT])
{
    for (int i = 0; i < STREAM_COUNT; i++) close_end(&stand_ins[i].ours), close_end(&stand_ins[i].theirs);
}

/* It is opened by name, so that a later checkpoint finds it among this namespace's mounts. */
int stand_ins_open_input(const struct stand_in stand_ins[STREAM_COUNT])
{
    char path[PATH_MAX] = "/dev/null";
    for (int i = 0; i < STREAM_COUNT; i++)
        if (stand_ins[i].is_inherited) ptsname_r(stand_ins[i].ours, path, sizeof path);
    return open(path, O_RDWR | O_CLOEXEC);
}

/* It still reads by lines, since that is the only way in which a terminal can tell of the end of its input. */
void stand_ins_clear(const struct stand_in stand_ins[STREAM_COUNT])
{
    struct termios modes;
    for (int i = 0; i < STREAM_COUNT; i++) {
        if (!stand_ins[i].is_terminal || tcgetattr(stand_ins[i].theirs, &modes)) continue;
        cfmakeraw(&modes);
        modes.c_lflag |= ICANON;
        modes.c_cc[VEOF] = END_OF_FILE;
        tcsetattr(stand_ins[i].theirs, TCSANOW, &modes);
    }
}

/* ---- Copying ---- */

static bool write_all(int to, const char *bytes, size_t count)
{
    while (count > 0) {
        ssize_t written = write(to, bytes, count);
        if (written < 0 && errno != EAGAIN) return false;
        if (written < 0) poll(&(struct pollfd){.fd = to, .events = POLLOUT}, 1, -1);
        if (written > 0) bytes += written, count -= (size_t)written;
    }
    return true;
}

static void *copy_output(void *argument)
{
    struct stand_in *stand_in = argument;
    char bytes[64 * WF_KIB];
    for (ssize_t count; !stand_in->error && (count = read(stand_in->ours, bytes, sizeof bytes)) > 0;)
        if (!write_all(stand_in->target, bytes, (size_t)count)) stand_in->error = errno;
    close(stand_in->ours); /* So that the job learns if its reader has gone. */
    return NULL;
}

/* This thread blocks SIGTTIN, so in the background it is refused what is typed, and the command is not stopped. */
static ssize_t read_input(char *bytes, size_t size)
{
    for (;;) {
        poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        ssize_t count = read(STDIN_FILENO, bytes, size);
        if (count >= 0 || (errno != EAGAIN && (errno != EIO || !isatty(STDIN_FILENO)))) return count;
        poll(NULL, 0, 200);
    }
}

static void *copy_input(void *argument)
{
    const struct stand_in *stand_in = argument;
    char bytes[4 * WF_KIB];
    for (ssize_t count; (count = read_input(bytes, sizeof bytes)) > 0;)
        if (!write_all(stand_in->ours, bytes, (size_t)count)) break;
    if (stand_in->is_terminal)
        write_all(stand_in->ours, (char[]){END_OF_FILE, END_OF_FILE}, 2); /* The first may only end a line. */
    else if (shutdown(stand_in->ours, SHUT_WR))
        close(stand_in->ours);
    return NULL;
}

wf_status stand_ins_start(struct stand_in stand_ins[STREAM_COUNT])
{
    wf_status status = WF_OK;
    for (int i = 0; i < STREAM_COUNT && !status; i++) {
        struct stand_in *stand_in = &stand_ins[i];
        close_end(&stand_in->theirs);
        if (stand_in->ours >= 0)
            status = wf_thread_start_with(&stand_in->copier, "copier", i ? copy_output : copy_input, stand_in);
    }
    return status;
}

wf_status stand_ins_finish(struct stand_in stand_ins[STREAM_COUNT])
{
    wf_status status = WF_OK;
    for (int i = STDOUT_FILENO; i < STREAM_COUNT; i++) {
        if (stand_ins[i].ours >= 0) pthread_join(stand_ins[i].copier, NULL);
        errno = stand_ins[i].error;
        if (errno && errno != EPIPE) status = wf_fail(WF_ERR_SYSTEM, "cannot write the job's output: %m");
    }
    return status;
}
