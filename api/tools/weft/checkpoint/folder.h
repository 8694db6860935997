/* A checkpoint's folder. It holds a manifest, which names a folder of images. A new checkpoint gets a new folder of
 * images, and takes the old one's place in the one step of renaming its manifest. */
#pragma once

#include "api/tools/weft/checkpoint/manifest.h"

struct folder {
    const char *path;
    int top, images; /* Descriptors. The first holds a lock. */
    bool is_new;
    struct manifest manifest;
};

/* Makes room for a new checkpoint. folder_close() must follow, whatever the result. */
wf_status folder_begin(const char *path, struct folder *folder);

/* Once the images are complete: puts them on the disk, and makes them the checkpoint. */
wf_status folder_commit(struct folder *folder);

/* Removes all images but those of the checkpoint. */
void folder_sweep(const struct folder *folder);

/* Opens a checkpoint, and makes sure that it is whole. */
wf_status folder_open(const char *path, struct folder *folder);
void folder_close(struct folder *folder);

int64_t folder_bytes(const struct folder *folder);

/* The length and hash of a file. False, with errno set, if it cannot be read. */
bool hash_file(int folder, const char *name, int64_t *bytes, uint64_t *hash);
