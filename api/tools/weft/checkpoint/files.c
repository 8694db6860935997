#include "api/tools/weft/checkpoint/files.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "api/tools/weft/commands.h"
#include "providers-glue/procfs.h"

/* Takes over `to`, and closes it on failure. */
static bool copy_file(int folder, const char *name, int to)
{
    int from = to < 0 ? -1 : openat(folder, name, O_RDONLY | O_CLOEXEC);
    ssize_t count = -1;
    while (from >= 0 && (count = sendfile(to, from, NULL, INT_MAX)) > 0) continue;
    if (from >= 0) close(from);
    if (count < 0 && to >= 0) close(to);
    return count == 0;
}

/* ---- Code: an object that maps each path to the name of its copy ---- */

static wf_status save_copy(const char *path, struct folder *folder)
{
    char name[32];
    struct stat file;
    json_t *key = path_to_json(path), *code = folder->manifest.code;
    wf_status status = WF_OK;
    /* CRIU saves those itself that have been deleted. */
    if (!json_object_get(code, json_string_value(key)) && stat(path, &file) == 0 && S_ISREG(file.st_mode)) {
        snprintf(name, sizeof name, "code-%zu", json_object_size(code));
        json_object_set_new(code, json_string_value(key), json_string(name));
        int copy = openat(folder->images, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (!copy_file(AT_FDCWD, path, copy) || close(copy))
            status = wf_fail(WF_ERR_SYSTEM, "cannot keep a copy of %s: %m", path);
    }
    json_decref(key);
    return status;
}

static wf_status save_code_of(pid_t pid, struct folder *folder)
{
    char name[32], *line = NULL;
    size_t size = 0;
    wf_status status = WF_OK;
    snprintf(name, sizeof name, "/proc/%d/maps", pid);
    FILE *maps = fopen(name, "re");
    while (maps && !status && getline(&line, &size, maps) > 0) {
        line[strcspn(line, "\n")] = '\0';
        const char *rights = strchr(line, ' '), *path = strchr(line, '/');
        if (rights && path && strncmp(rights, " r-xp", strlen(" r-xp")) == 0) status = save_copy(path, folder);
    }
    if (maps) fclose(maps);
    free(line);
    return status;
}

wf_status files_save_code(const struct tree *tree, struct folder *folder)
{
    wf_status status = WF_OK;
    folder->manifest.code = allocated(json_object());
    for (size_t i = 0; i < tree->count && !status; i++) status = save_code_of(tree->pids[i], folder);
    return status;
}

/* The substitute is in memory, so that the job does not depend on a checkpoint that may be replaced. */
static wf_status substitute_code(const struct folder *folder, const char *path, const char *name, struct criu *restore)
{
    int64_t bytes;
    uint64_t hash, saved = hash_from_json(json_object_get(json_object_get(folder->manifest.contents, name), "hash"));
    if (hash_file(AT_FDCWD, path, &bytes, &hash) && hash == saved) return WF_OK;
    int copy = memfd_create(basename(path), MFD_CLOEXEC);
    if (!copy_file(folder->images, name, copy)) return wf_fail(WF_ERR_SYSTEM, "cannot load the copy of %s: %m", path);
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", copy);
    int reader = open(link, O_RDONLY | O_CLOEXEC); /* A file that is open for writing cannot be a process's program. */
    close(copy);
    if (reader < 0) return wf_fail(WF_ERR_SYSTEM, "cannot load the copy of %s: %m", path);
    criu_substitute(restore, path, reader);
    return WF_OK;
}

/* ---- Outputs: an object that maps each path to its state, or to null if it was opened more than once ---- */

static json_int_t number_after(const char *text, const char *label, int base)
{
    const char *at = strstr(text, label);
    return at ? strtoll(at + strlen(label), NULL, base) : 0;
}

static bool is_same_opening(const json_t *noted, pid_t pid, int descriptor)
{
    int first_pid, first_descriptor;
    return json_unpack((json_t *)noted, "{si si}", "pid", &first_pid, "descriptor", &first_descriptor) == 0 &&
           syscall(SYS_kcmp, first_pid, pid, KCMP_FILE, first_descriptor, descriptor) == 0;
}

static void note_output(pid_t pid, const char *link, json_t *outputs)
{
    char path[PATH_MAX] = "", details[256];
    struct stat file;
    int descriptor = (int)strtol(basename(link), NULL, 10);
    if (stat(link, &file) || !S_ISREG(file.st_mode) || !file.st_nlink || readlink(link, path, sizeof path - 1) <= 0 ||
        !wf_proc_read(details, sizeof details, "/proc/%d/fdinfo/%d", pid, descriptor))
        return;
    json_int_t flags = number_after(details, "flags:", 8), position = number_after(details, "pos:", 10);
    json_t *key = path_to_json(path), *noted = json_object_get(outputs, json_string_value(key));
    if (!noted && (flags & O_ACCMODE) != O_RDONLY)
        json_object_set_new(outputs, json_string_value(key),
                            json_pack("{si si sI sI sI}", "pid", pid, "descriptor", descriptor, "flags", flags,
                                      "position", position, "bytes", (json_int_t)file.st_size));
    else if (!noted || !is_same_opening(noted, pid, descriptor))
        json_object_set_new(outputs, json_string_value(key), json_null());
    json_decref(key);
}

void files_note_outputs(const struct tree *tree, struct manifest *manifest)
{
    manifest->outputs = allocated(json_object());
    for (size_t i = 0; i < tree->count; i++) {
        glob_t links = list_descriptors(tree->pids[i]);
        for (size_t j = 0; j < links.gl_pathc; j++) note_output(tree->pids[i], links.gl_pathv[j], manifest->outputs);
        globfree(&links);
    }
    for (size_t i = 0; i < json_array_size(manifest->streams); i++) {
        const json_t *name = json_object_get(json_array_get(manifest->streams, i), "name");
        json_object_del(manifest->outputs, json_string_value(name));
    }
}

/* The job writes on from where it was, over what it wrote later. Its original may be writing at this moment. */
static wf_status substitute_output(const char *path, json_t *state, struct criu *restore)
{
    json_int_t position, bytes;
    int flags;
    struct stat file;
    if (json_unpack(state, "{si sI sI}", "flags", &flags, "position", &position, "bytes", &bytes) ||
        stat(path, &file) || file.st_size < bytes)
        return WF_OK;
    int output = open(path, flags & ~(O_CREAT | O_TRUNC));
    if (output < 0 || lseek(output, position, SEEK_SET) < 0) return wf_fail(WF_ERR_SYSTEM, "cannot open %s: %m", path);
    criu_substitute(restore, path, output);
    return WF_OK;
}

static char *path_of_key(const char *key)
{
    json_t *text = allocated(json_string(key));
    char *path = path_from_json(text);
    json_decref(text);
    return path;
}

wf_status files_substitute(const struct folder *folder, struct criu *restore)
{
    const char *key;
    json_t *value;
    wf_status status = WF_OK;
    json_object_foreach(folder->manifest.code, key, value)
    {
        char *path = path_of_key(key);
        if (!status && json_is_string(value)) status = substitute_code(folder, path, json_string_value(value), restore);
        free(path);
    }
    json_object_foreach(folder->manifest.outputs, key, value)
    {
        char *path = path_of_key(key);
        if (!status) status = substitute_output(path, value, restore);
        free(path);
    }
    return status;
}
