#include "api/tools/weft/checkpoint/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "api/tools/weft/commands.h"

enum { FORMAT_VERSION = 1 };

#define FIELDS "{s:i s:o s:i s:i s:i s:s s:O s:O s:O s:O}"

json_t *hash_to_json(uint64_t hash)
{
    return allocated(json_sprintf("%016" PRIx64, hash));
}

uint64_t hash_from_json(const json_t *value)
{
    return json_is_string(value) ? strtoull(json_string_value(value), NULL, 16) : 0;
}

/* As in a URL. */
json_t *path_to_json(const char *path)
{
    char *text = allocated(calloc(3 * strlen(path) + 1, 1)), *end = text;
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        end += sprintf(end, *at == '%' || *at > '~' ? "%%%02x" : "%c", *at);
    json_t *value = allocated(json_string(text));
    free(text);
    return value;
}

char *path_from_json(const json_t *value)
{
    char *path = allocated(strdup(json_is_string(value) ? json_string_value(value) : "")), *end = path;
    for (const char *at = path; *at; end++) {
        bool escaped = at[0] == '%' && at[1] && at[2];
        *end = (char)(escaped ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += escaped ? 3 : 1;
    }
    *end = '\0';
    return path;
}

/* Of the meaning, so that it does not matter how the text is laid out. */
static uint64_t checksum_of(const json_t *fields)
{
    char *text = allocated(json_dumps(fields, JSON_COMPACT | JSON_SORT_KEYS));
    uint64_t checksum = XXH3_64bits(text, strlen(text));
    free(text);
    return checksum;
}

wf_status manifest_write(const struct manifest *manifest, int file)
{
    json_t *fields = allocated(json_pack(
        FIELDS, "version", FORMAT_VERSION, "job", hash_to_json(manifest->job), "ranks", manifest->ranks, "root_pid",
        manifest->root_pid, "last_pid", manifest->last_pid, "images", manifest->images, "contents", manifest->contents,
        "streams", manifest->streams, "code", manifest->code, "outputs", manifest->outputs));
    json_object_set_new(fields, "written_by", json_string(PACKAGE_STRING));
    json_object_set_new(fields, "checksum", hash_to_json(checksum_of(fields)));
    char *text = allocated(json_dumps(fields, JSON_INDENT(1)));
    wf_status status =
        dprintf(file, "%s\n", text) < 0 ? wf_fail(WF_ERR_SYSTEM, "cannot write the manifest: %m") : WF_OK;
    free(text);
    json_decref(fields);
    return status;
}

static wf_status damaged(const char *how)
{
    return wf_fail(WF_ERR_ARG, "it is damaged: " MANIFEST_NAME " %s", how);
}

static wf_status read_fields(json_t *fields, struct manifest *manifest)
{
    json_int_t version = json_integer_value(json_object_get(fields, "version"));
    if (version > FORMAT_VERSION)
        return wf_fail(WF_ERR_UNSUPPORTED, "it has version %lld of the format, and this Weft reads up to version %d",
                       version, FORMAT_VERSION);
    uint64_t checksum = hash_from_json(json_object_get(fields, "checksum"));
    json_object_del(fields, "checksum");
    if (checksum != checksum_of(fields)) return damaged("does not match its checksum");

    json_t *job;
    const char *images;
    if (json_unpack(fields, FIELDS, "version", &(int){0}, "job", &job, "ranks", &manifest->ranks, "root_pid",
                    &manifest->root_pid, "last_pid", &manifest->last_pid, "images", &images, "contents",
                    &manifest->contents, "streams", &manifest->streams, "code", &manifest->code, "outputs",
                    &manifest->outputs))
        return damaged("lacks a field");
    manifest->job = hash_from_json(job);
    snprintf(manifest->images, sizeof manifest->images, "%s", images);
    return WF_OK;
}

wf_status manifest_read(int file, struct manifest *manifest)
{
    *manifest = (struct manifest){0};
    json_t *fields = json_loadfd(file, 0, NULL);
    wf_status status = json_is_object(fields) ? read_fields(fields, manifest) : damaged("is not a JSON object");
    json_decref(fields);
    return status;
}

void manifest_free(struct manifest *manifest)
{
    json_decref(manifest->contents);
    json_decref(manifest->streams);
    json_decref(manifest->code);
    json_decref(manifest->outputs);
}
