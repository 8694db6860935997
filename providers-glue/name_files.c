/* A file is named by a hash of the name, so any text will do, and holds the name, the port and the owner, each ending
 * in NUL. It is written once. Only the holder of its CLAIM lock writes or removes it, and that process takes the READY
 * lock when the text is complete. The locks belong to the open file, so a process sees its own like anybody's. */
#include "providers-glue/name_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "providers-glue/hash.h"
#include "providers-glue/list.h"

enum lock { CLAIM, READY }; /* The byte that each covers. */
enum { KEY_DIGITS = 32, OWNER_SIZE = 128, LONGEST_FILE = WF_LONGEST_NAME + WF_LONGEST_PUBLISHED_PORT + 2 + OWNER_SIZE };

#define CLAIM_PATIENCE (5 * WF_SECOND)

struct own_name {
    struct wf_list node;
    int file;
    char *path, *name, *port;
};

static pthread_mutex_t own_lock = PTHREAD_MUTEX_INITIALIZER;
static struct wf_list own_names = WF_LIST_EMPTY(own_names);

/* ---- The folder ---- */

static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    mkdir(path, S_IRWXU);
}

/* Leaves `path` absolute, so that the program may change directory; or empty, if the folder is not there to be read. */
static bool find_folder(const char *folder, bool create, char path[PATH_MAX])
{
    char given[PATH_MAX];
    struct stat about;
    const char *home = getenv("HOME");
    if (!folder && !(home && *home)) return wf_fail(false, "names need a folder: set HOME or WEFT_NAME_DIR");
    if (snprintf(given, sizeof given, "%s%s", folder ? folder : home, folder ? "" : "/.weft/names") >= PATH_MAX)
        return wf_fail(false, "the path of the folder for names is too long");
    if (create) make_folders(given);
    if (!realpath(given, path) || stat(path, &about)) {
        *path = '\0';
        return (errno == ENOENT && !create) ||
               wf_fail(false, "cannot use %s as the folder for names (WEFT_NAME_DIR): %m", given);
    }
    if (S_ISDIR(about.st_mode) && about.st_uid == geteuid() && !(about.st_mode & (S_IWGRP | S_IWOTH))) return true;
    return wf_fail(
        false, "cannot use %s for names (WEFT_NAME_DIR): it must be a folder that only this user can write to", given);
}

static char *path_of(const char *folder, const char *name)
{
    char *path;
    size_t length = strlen(name);
    return asprintf(&path, "%s/%016" PRIx64 "%016" PRIx64, folder, wf_hash(0, name, length), wf_hash(1, name, length)) <
                   0
               ? NULL
               : path;
}

/* ---- One file ---- */

static int open_file(const char *path, int flags)
{
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, S_IRUSR | S_IWUSR);
}

static bool take_lock(int file, enum lock lock)
{
    return fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = lock, .l_len = 1}) == 0;
}

static bool is_ready(int file)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = READY, .l_len = 1};
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* The previous holder of the claim may have removed the file since we opened it. */
static bool is_at(int file, const char *path)
{
    struct stat ours, there;
    return !fstat(file, &ours) && !lstat(path, &there) && ours.st_ino == there.st_ino;
}

/* Returns the text that `publication` points into, for free(); or NULL if no live process publishes this file. */
static char *read_file(int file, struct wf_publication *publication)
{
    char *text = file >= 0 && is_ready(file) ? calloc(LONGEST_FILE + 3, 1) : NULL;
    if (text && pread(file, text, LONGEST_FILE, 0) > 0) {
        publication->name = text;
        publication->port = strchr(publication->name, '\0') + 1;
        publication->owner = strchr(publication->port, '\0') + 1;
        return text;
    }
    free(text);
    return NULL;
}

/* ---- Publishing ---- */

static wf_status cannot_publish(const struct own_name *own)
{
    return wf_fail(WF_ERR_SERVICE, "cannot publish '%.200s' in %s: %m", own->name, own->path);
}

/* Sets *claimed if the file is ours and empty. Otherwise it was stale or somebody is at work on it: try again. */
static wf_status try_claim(struct own_name *own, bool *claimed)
{
    struct wf_publication rival;
    if ((own->file = open_file(own->path, O_RDWR | O_CREAT)) < 0) return cannot_publish(own);
    if (take_lock(own->file, CLAIM)) {
        if (!is_at(own->file, own->path)) return WF_OK;
        *claimed = lseek(own->file, 0, SEEK_END) == 0;
        return *claimed || unlink(own->path) == 0 ? WF_OK : cannot_publish(own);
    }
    if (errno != EAGAIN && errno != EACCES) return cannot_publish(own);
    char *text = read_file(own->file, &rival);
    if (!text) usleep(1000);
    wf_status status =
        text ? wf_fail(WF_ERR_SERVICE, "'%.200s' is published already, by %s", own->name, rival.owner) : WF_OK;
    free(text);
    return status;
}

static wf_status claim(struct own_name *own)
{
    for (int64_t deadline = wf_now() + CLAIM_PATIENCE; wf_now() < deadline;) {
        bool claimed = false;
        wf_status status = try_claim(own, &claimed);
        if (claimed) return WF_OK;
        if (own->file >= 0) close(own->file);
        own->file = -1;
        if (status) return status;
    }
    return wf_fail(WF_ERR_SERVICE, "another process has stalled while publishing '%.200s'", own->name);
}

/* Taking a lock also sends the text to a network file system's server. */
static wf_status fill(struct own_name *own)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    bool written = dprintf(own->file, "%s%c%s%cprocess %d on %s", own->name, 0, own->port, 0, getpid(), host) > 0;
    return written && take_lock(own->file, READY) ? WF_OK : cannot_publish(own);
}

static void discard(struct own_name *own)
{
    if (own->file >= 0 && is_at(own->file, own->path)) unlink(own->path);
    if (own->file >= 0) close(own->file);
    free(own->path);
    free(own->name);
    free(own->port);
    free(own);
}

wf_status wf_name_file_create(const char *folder, const char *name, const char *port)
{
    char found[PATH_MAX];
    if (strlen(name) > WF_LONGEST_NAME)
        return wf_fail(WF_ERR_SERVICE, "a name can have at most %d bytes", WF_LONGEST_NAME);
    if (strlen(port) > WF_LONGEST_PUBLISHED_PORT)
        return wf_fail(WF_ERR_PORT, "a port can have at most %d bytes", WF_LONGEST_PUBLISHED_PORT);
    if (!find_folder(folder, true, found)) return WF_ERR_SERVICE;
    struct own_name *own = malloc(sizeof *own);
    if (!own) return wf_no_memory();
    *own = (struct own_name){.file = -1, .path = path_of(found, name), .name = strdup(name), .port = strdup(port)};
    wf_status status = own->path && own->name && own->port ? claim(own) : wf_no_memory();
    if (!status) status = fill(own);
    if (status) {
        discard(own);
        return status;
    }
    pthread_mutex_lock(&own_lock);
    wf_list_append(&own_names, &own->node);
    pthread_mutex_unlock(&own_lock);
    return WF_OK;
}

static wf_status remove_own(const char *name, const char *port)
{
    WF_LIST_EACH (node, &own_names) {
        struct own_name *own = WF_CONTAINER(node, struct own_name, node);
        if (strcmp(own->name, name) != 0) continue;
        if (port && strcmp(own->port, port) != 0)
            return wf_fail(WF_ERR_SERVICE, "'%.200s' is published with another port", name);
        wf_list_remove(node);
        discard(own);
        return WF_OK;
    }
    return wf_fail(WF_ERR_SERVICE, "this process has not published '%.200s'", name);
}

wf_status wf_name_file_remove(const char *name, const char *port)
{
    pthread_mutex_lock(&own_lock);
    wf_status status = remove_own(name, port);
    pthread_mutex_unlock(&own_lock);
    return status;
}

void wf_name_files_remove_all(void)
{
    pthread_mutex_lock(&own_lock);
    WF_LIST_EACH (node, &own_names) discard(WF_CONTAINER(node, struct own_name, node));
    wf_list_init(&own_names);
    pthread_mutex_unlock(&own_lock);
}

/* ---- Reading ---- */

static wf_status read_port(const char *path, bool *found, char *port, size_t capacity)
{
    struct wf_publication publication;
    int file = open_file(path, O_RDONLY);
    if (file < 0) return errno == ENOENT ? WF_OK : wf_fail(WF_ERR_NAME, "cannot read %s: %m", path);
    char *text = read_file(file, &publication);
    close(file);
    *found = text != NULL;
    bool fits = !text || (size_t)snprintf(port, capacity, "%s", publication.port) < capacity;
    free(text);
    return fits ? WF_OK : wf_fail(WF_ERR_NAME, "the published port is longer than %zu bytes", capacity - 1);
}

wf_status wf_name_file_read(const char *folder, const char *name, bool *found, char *port, size_t capacity)
{
    char place[PATH_MAX];
    *found = false;
    if (!find_folder(folder, false, place)) return WF_ERR_NAME;
    if (!*place) return WF_OK;
    char *path = path_of(place, name);
    wf_status status = path ? read_port(path, found, port, capacity) : wf_no_memory();
    free(path);
    return status;
}

static bool is_key(const char *entry)
{
    return strlen(entry) == KEY_DIGITS && strspn(entry, "0123456789abcdef") == KEY_DIGITS;
}

wf_status wf_name_files_list(const char *folder, void (*visit)(const struct wf_publication *publication))
{
    char place[PATH_MAX], path[PATH_MAX + NAME_MAX + 1];
    if (!find_folder(folder, false, place)) return WF_ERR_NAME;
    if (!*place) return WF_OK;
    DIR *entries = opendir(place);
    if (!entries) return wf_fail(WF_ERR_NAME, "cannot read %s: %m", place);
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct wf_publication publication;
        snprintf(path, sizeof path, "%s/%s", place, entry->d_name);
        int file = is_key(entry->d_name) ? open_file(path, O_RDWR) : -1;
        if (file < 0) continue;
        char *text = read_file(file, &publication);
        if (text)
            visit(&publication);
        else if (take_lock(file, CLAIM) && is_at(file, path))
            unlink(path);
        free(text);
        close(file);
    }
    closedir(entries);
    return WF_OK;
}
