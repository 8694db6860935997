#include "api/tools/weft/checkpoint/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "api/tools/weft/checkpoint/progress.h"
#include "api/tools/weft/commands.h"
#include "providers-glue/hash.h"

#define DRAFT_NAME "draft.json"

enum { FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

/* ---- Files ---- */

static int is_not_dots(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Stops at the first failure. */
static wf_status each_name(int folder, wf_status (*visit)(int folder, const char *name, void *argument), void *argument)
{
    struct dirent **entries;
    int count = scandirat(folder, ".", &entries, is_not_dots, alphasort);
    if (count < 0) return wf_fail(WF_ERR_SYSTEM, "cannot list a folder: %m");
    wf_status status = WF_OK;
    for (int i = 0; i < count; i++) {
        if (!status) status = visit(folder, entries[i]->d_name, argument);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static bool hash_from(int file, int64_t before, int64_t *bytes, uint64_t *hash)
{
    static char block[WF_MIB];
    XXH3_state_t state;
    ssize_t count;
    XXH3_64bits_reset(&state);
    for (*bytes = 0; (count = read(file, block, sizeof block)) > 0; *bytes += count) {
        XXH3_64bits_update(&state, block, (size_t)count);
        if (before >= 0) progress_at(before + *bytes);
    }
    *hash = XXH3_64bits_digest(&state);
    return count == 0;
}

/* Shows progress unless `before`, the bytes done earlier, is negative. */
static bool read_file(int folder, const char *name, bool sync, int64_t before, int64_t *bytes, uint64_t *hash)
{
    int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return false;
    bool whole = hash_from(file, before, bytes, hash) && (!sync || fsync(file) == 0);
    close(file);
    return whole;
}

bool hash_file(int folder, const char *name, int64_t *bytes, uint64_t *hash)
{
    return read_file(folder, name, false, -1, bytes, hash);
}

static wf_status add_size(int folder, const char *name, void *bytes)
{
    struct stat file;
    if (fstatat(folder, name, &file, 0) == 0) *(int64_t *)bytes += file.st_size;
    return WF_OK;
}

int64_t folder_bytes(const struct folder *folder)
{
    int64_t bytes = 0;
    (void)each_name(folder->images, add_size, &bytes);
    return bytes;
}

static wf_status read_manifest(int top, struct manifest *manifest)
{
    int file = openat(top, MANIFEST_NAME, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 && errno == ENOENT) return wf_fail(WF_ERR_ARG, "it is not a checkpoint: it has no " MANIFEST_NAME);
    if (file < 0) return wf_fail(WF_ERR_SYSTEM, "cannot read " MANIFEST_NAME ": %m");
    wf_status status = manifest_read(file, manifest);
    close(file);
    return status;
}

/* ---- Sweeping ---- */

static bool is_images(const char *name)
{
    return strncmp(name, IMAGES_PREFIX, strlen(IMAGES_PREFIX)) == 0;
}

static wf_status remove_file(int folder, const char *name, void *unused WF_UNUSED)
{
    unlinkat(folder, name, 0);
    return WF_OK;
}

static wf_status remove_images(int top, const char *name, void *kept)
{
    int images = is_images(name) && strcmp(name, kept) != 0 ? openat(top, name, FOLDER | O_NOFOLLOW) : -1;
    if (images < 0) return WF_OK;
    (void)each_name(images, remove_file, NULL);
    close(images);
    unlinkat(top, name, AT_REMOVEDIR);
    return WF_OK;
}

/* If the manifest cannot be read, only what this command made is known to be waste. */
void folder_sweep(const struct folder *folder)
{
    struct manifest current = {0};
    if (faccessat(folder->top, MANIFEST_NAME, F_OK, 0) || !read_manifest(folder->top, &current))
        (void)each_name(folder->top, remove_images, current.images);
    else
        (void)remove_images(folder->top, folder->manifest.images, current.images);
    manifest_free(&current);
}

/* ---- Writing ---- */

static wf_status refuse_strangers(int folder WF_UNUSED, const char *name, void *unused WF_UNUSED)
{
    if (is_images(name) || strcmp(name, "lost+found") == 0) return WF_OK;
    return wf_fail(WF_ERR_ARG, "it holds '%s' and is not a checkpoint; name a new or empty folder", name);
}

static wf_status claim(const struct folder *folder)
{
    struct stat top;
    if (fstat(folder->top, &top) || top.st_uid != geteuid()) return wf_fail(WF_ERR_ARG, "it belongs to another user");
    if (flock(folder->top, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return wf_fail(WF_ERR_STATE, "another checkpoint or restart is using it");
    bool is_checkpoint = faccessat(folder->top, MANIFEST_NAME, F_OK, 0) == 0;
    wf_status status = is_checkpoint ? WF_OK : each_name(folder->top, refuse_strangers, NULL);
    if (!status && fchmod(folder->top, S_IRWXU)) return wf_fail(WF_ERR_SYSTEM, "cannot make it private: %m");
    return status;
}

wf_status folder_begin(const char *path, struct folder *folder)
{
    umask(S_IRWXG | S_IRWXO);
    *folder = (struct folder){.path = path, .top = -1, .images = -1, .is_new = mkdir(path, S_IRWXU) == 0};
    if ((!folder->is_new && errno != EEXIST) || (folder->top = open(path, FOLDER)) < 0)
        return wf_fail(WF_ERR_SYSTEM, "%m");
    wf_status status = claim(folder);
    if (status) return status;
    char *images = folder->manifest.images;
    folder_sweep(folder);
    snprintf(images, sizeof folder->manifest.images, IMAGES_PREFIX "%08x", (unsigned)wf_random());
    if (mkdirat(folder->top, images, S_IRWXU) || (folder->images = openat(folder->top, images, FOLDER)) < 0)
        return wf_fail(WF_ERR_SYSTEM, "%m");
    return WF_OK;
}

struct listing {
    json_t *contents;
    int64_t bytes;
};

static wf_status list_file(int folder, const char *name, void *argument)
{
    struct listing *listing = argument;
    int64_t bytes;
    uint64_t hash;
    if (!read_file(folder, name, true, listing->bytes, &bytes, &hash))
        return wf_fail(WF_ERR_SYSTEM, "cannot put %s on the disk: %m", name);
    listing->bytes += bytes;
    json_object_set_new(listing->contents, name,
                        allocated(json_pack("{sI so}", "bytes", (json_int_t)bytes, "hash", hash_to_json(hash))));
    return WF_OK;
}

static wf_status write_draft(const struct folder *folder)
{
    int file = openat(folder->images, DRAFT_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    wf_status status = file < 0 ? WF_OK : manifest_write(&folder->manifest, file);
    if (!status && (file < 0 || fsync(file))) status = wf_fail(WF_ERR_SYSTEM, "cannot write the manifest: %m");
    if (file >= 0) close(file);
    return status;
}

wf_status folder_commit(struct folder *folder)
{
    struct listing listing = {.contents = folder->manifest.contents = allocated(json_object())};
    progress_step("Putting the checkpoint on the disk", folder_bytes(folder));
    wf_status status = each_name(folder->images, list_file, &listing);
    if (!status) status = write_draft(folder);
    if (status) return status;
    if (fsync(folder->images) || renameat(folder->images, DRAFT_NAME, folder->top, MANIFEST_NAME) || fsync(folder->top))
        return wf_fail(WF_ERR_SYSTEM, "cannot put the manifest in place: %m");
    return WF_OK;
}

/* ---- Reading ---- */

static wf_status verify(const struct folder *folder)
{
    const char *name;
    json_t *entry;
    int64_t done = 0, bytes;
    uint64_t hash;
    progress_step("Checking the checkpoint", folder_bytes(folder));
    json_object_foreach(folder->manifest.contents, name, entry)
    {
        json_int_t expected = json_integer_value(json_object_get(entry, "bytes"));
        if (!read_file(folder->images, name, false, done, &bytes, &hash))
            return wf_fail(WF_ERR_ARG, "it is damaged: cannot read %s: %m", name);
        if (bytes != expected)
            return wf_fail(WF_ERR_ARG, "it is damaged: %s has %lld bytes, not %lld", name, (json_int_t)bytes, expected);
        if (hash != hash_from_json(json_object_get(entry, "hash")))
            return wf_fail(WF_ERR_ARG, "it is damaged: %s does not match its checksum", name);
        done += bytes;
    }
    return WF_OK;
}

/* A restart runs whatever the images say, with all rights. */
wf_status folder_open(const char *path, struct folder *folder)
{
    struct stat top;
    *folder = (struct folder){.path = path, .top = open(path, FOLDER), .images = -1};
    if (folder->top < 0 || fstat(folder->top, &top)) return wf_fail(WF_ERR_SYSTEM, "%m");
    flock(folder->top, LOCK_SH);
    wf_status status = read_manifest(folder->top, &folder->manifest);
    if (status) return status;
    if (top.st_uid != geteuid()) return wf_fail(WF_ERR_ARG, "it belongs to another user");
    if (top.st_mode & (S_IWGRP | S_IWOTH)) return wf_fail(WF_ERR_ARG, "other users can write to it");
    if ((folder->images = openat(folder->top, folder->manifest.images, FOLDER)) < 0)
        return wf_fail(WF_ERR_ARG, "it is damaged: cannot open %s: %m", folder->manifest.images);
    return verify(folder);
}

/* Children may still have the descriptor, so closing would not unlock it. */
void folder_close(struct folder *folder)
{
    if (folder->images >= 0) close(folder->images);
    if (folder->top >= 0) flock(folder->top, LOCK_UN), close(folder->top);
    if (folder->is_new) rmdir(folder->path); /* If it has stayed empty. */
    manifest_free(&folder->manifest);
}
