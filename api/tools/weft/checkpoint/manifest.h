/* A checkpoint's manifest: what a restart must know besides CRIU's images. It is a JSON file, and every later release
 * must read each version of it that was ever written. tests/checkpoint/version-1 holds one. */
#pragma once

#include <jansson.h>

#include "providers-glue/status.h"

#define MANIFEST_NAME "weft-manifest.json"
#define IMAGES_PREFIX "weft-images-"

struct manifest {
    uint64_t job;
    int ranks;
    int root_pid, last_pid; /* As the job sees them. */
    char images[32];        /* The folder, beside the manifest, that holds all else. */
    json_t *contents;       /* Its files: see folder.c. */
    json_t *streams;        /* See streams.c. */
    json_t *code, *outputs; /* See files.c. */
};

wf_status manifest_write(const struct manifest *manifest, int file);
wf_status manifest_read(int file, struct manifest *manifest);
void manifest_free(struct manifest *manifest);

/* JSON's integers are too short for a hash, and its strings cannot hold every path. */
json_t *hash_to_json(uint64_t hash);
uint64_t hash_from_json(const json_t *value);
json_t *path_to_json(const char *path);
char *path_from_json(const json_t *value);
