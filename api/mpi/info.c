#include "api/mpi/info.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "api/mpi/call.h"

struct pair {
    const char *key; /* Points at `key_text`, but for a search. */
    char *value;
    char key_text[];
};

struct wf_mpi_info {
    struct pair **pairs; /* In the order of their arrival. */
    void *by_key;        /* For tsearch(). */
    int count, capacity;
};

static struct wf_mpi_info *environment;

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct pair *)left)->key, ((const struct pair *)right)->key);
}

static struct pair *find_pair(const struct wf_mpi_info *info, const char *key)
{
    struct pair **node = info ? tfind(&(struct pair){.key = key}, &info->by_key, compare_keys) : NULL;
    return node ? *node : NULL;
}

/* NULL when memory runs out. */
static struct pair *add_pair(struct wf_mpi_info *info, const char *key)
{
    if (info->count == info->capacity) {
        int capacity = WF_MAX(8, 2 * info->capacity);
        struct pair **grown = reallocarray(info->pairs, capacity, sizeof *grown);
        if (!grown) return NULL;
        info->pairs = grown;
        info->capacity = capacity;
    }
    size_t key_size = strlen(key) + 1;
    struct pair *pair = calloc(1, sizeof *pair + key_size);
    if (!pair) return NULL;
    pair->key = memcpy(pair->key_text, key, key_size);
    if (tsearch(pair, &info->by_key, compare_keys)) return info->pairs[info->count++] = pair;
    free(pair);
    return NULL;
}

static void free_pair(void *pair)
{
    free(((struct pair *)pair)->value);
    free(pair);
}

static wf_status ensure_made(struct wf_mpi_info **info)
{
    if (!*info) *info = calloc(1, sizeof **info);
    return *info ? WF_OK : wf_no_memory();
}

const char *wf_mpi_info_value(const struct wf_mpi_info *info, const char *key)
{
    const struct pair *pair = find_pair(info, key);
    return pair ? pair->value : NULL;
}

wf_status wf_mpi_info_put(struct wf_mpi_info **info, const char *key, const char *value)
{
    char *copy = ensure_made(info) ? NULL : strndup(value, MPI_MAX_INFO_VAL);
    struct pair *pair = find_pair(*info, key);
    if (!copy || (!pair && !(pair = add_pair(*info, key)))) {
        free(copy);
        return wf_no_memory();
    }
    free(pair->value);
    pair->value = copy;
    return WF_OK;
}

wf_status wf_mpi_info_merge(struct wf_mpi_info **info, const struct wf_mpi_info *from)
{
    wf_status status = WF_OK;
    for (int i = 0; from && i < from->count && !status; i++)
        status = wf_mpi_info_put(info, from->pairs[i]->key, from->pairs[i]->value);
    return status;
}

static wf_status put_pairs(struct wf_mpi_info **info, const char *const list[])
{
    wf_status status = WF_OK;
    for (; list[0] && !status; list += 2)
        if (list[1]) status = wf_mpi_info_put(info, list[0], list[1]);
    return status;
}

void wf_mpi_info_destroy(struct wf_mpi_info *info)
{
    if (!info) return;
    tdestroy(info->by_key, free_pair);
    free(info->pairs);
    free(info);
}

/* Gives `info` a handle if filling it went well, and destroys it otherwise. */
static wf_status hand_over(wf_status status, struct wf_mpi_info *info, MPI_Info *handle)
{
    intptr_t made = 0;
    if (!status) status = ensure_made(&info);
    if (!status) status = wf_mpi_handle_new(WF_MPI_INFO, info, &made);
    if (status)
        wf_mpi_info_destroy(info);
    else
        *handle = (MPI_Info)made;
    return status;
}

wf_status wf_mpi_info_export(const struct wf_mpi_info *info, MPI_Info *handle)
{
    struct wf_mpi_info *copy = NULL;
    wf_status status = wf_mpi_info_merge(&copy, info);
    return hand_over(status, copy, handle);
}

wf_status wf_mpi_info_export_pairs(const char *const list[], MPI_Info *handle)
{
    struct wf_mpi_info *info = NULL;
    wf_status status = put_pairs(&info, list);
    return hand_over(status, info, handle);
}

const char *wf_mpi_decimal(char text[WF_MPI_DECIMAL_SIZE], long long number)
{
    snprintf(text, WF_MPI_DECIMAL_SIZE, "%lld", number);
    return text;
}

wf_status wf_mpi_return_string(const char *text, char *to, const char *to_name, int *size, const char *size_name)
{
    if (*size < 0) return wf_fail(WF_ERR_ARG, "%s is %d, which is negative", size_name, *size);
    if (*size > 0 && !to) return wf_mpi_null(to_name);
    *size = snprintf(to, *size, "%s", text) + 1;
    return WF_OK;
}

/* What a process knows without its launcher. `argv` may be NULL. */
static wf_status describe_process(struct wf_mpi_info **info, int argc, char **argv)
{
    bool has_argv = argv && argc > 0;
    char arguments[MPI_MAX_INFO_VAL] = "", directory[MPI_MAX_INFO_VAL];
    size_t used = 0;
    for (int i = 1; has_argv && i < argc && argv[i] && used < sizeof arguments; i++)
        used += snprintf(arguments + used, sizeof arguments - used, "%s%s", i > 1 ? " " : "", argv[i]);
    struct utsname system;
    uname(&system);
    const char *const list[] = {
        "command", has_argv ? argv[0] : program_invocation_name, //
        "argv",    used > 0 ? arguments : NULL,                  //
        "host",    system.nodename,                              //
        "arch",    system.machine,                               //
        "wdir",    getcwd(directory, sizeof directory),          //
        NULL,
    };
    return put_pairs(info, list);
}

/* glibc passes main's arguments to constructors, also in a library that is loaded late. */
static int process_argc;
static char **process_argv;

static void remember_arguments(int argc, char **argv)
{
    process_argc = argc;
    process_argv = argv;
}
WF_CALL_AT_LOAD(remember_arguments);

static wf_status ensure_environment(void)
{
    return environment ? WF_OK : describe_process(&environment, process_argc, process_argv);
}

wf_status wf_mpi_environment_put(const char *key, const char *value)
{
    wf_status status = ensure_environment();
    return status ? status : wf_mpi_info_put(&environment, key, value);
}

wf_status wf_mpi_find_info(MPI_Info handle, const char *argument, struct wf_mpi_info **info)
{
    if (handle == MPI_INFO_ENV) {
        wf_status status = ensure_environment();
        *info = environment;
        return status;
    }
    *info = wf_mpi_handle_find(WF_MPI_INFO, (intptr_t)handle);
    return *info || handle == MPI_INFO_NULL ? WF_OK : wf_mpi_bad_handle(MPI_ERR_INFO, WF_MPI_INFO, handle, argument);
}

static wf_status check_object(const struct wf_mpi_info *info)
{
    return info ? WF_OK : wf_mpi_fail(MPI_ERR_INFO, "info is MPI_INFO_NULL");
}

/* Keys leave room for a terminator in MPI_MAX_INFO_KEY bytes, which is what programs give MPI_Info_get_nthkey. */
static wf_status check_key(const struct wf_mpi_info *info, const char *key)
{
    size_t length = strlen(key);
    if (!info || (length > 0 && length < MPI_MAX_INFO_KEY)) return check_object(info);
    return wf_mpi_fail(MPI_ERR_INFO_KEY, "key has %zu characters, not 1 to %d", length, MPI_MAX_INFO_KEY - 1);
}

wf_status wf_mpi_info_create(MPI_Info *handle)
{
    return wf_mpi_info_export(NULL, handle);
}

wf_status wf_mpi_info_create_env(int argc, char **argv, MPI_Info *handle)
{
    struct wf_mpi_info *info = NULL;
    wf_status status = argv ? describe_process(&info, argc, argv) : describe_process(&info, process_argc, process_argv);
    return hand_over(status, info, handle);
}

wf_status wf_mpi_info_dup(struct wf_mpi_info *info, MPI_Info *handle)
{
    wf_status status = check_object(info);
    return status ? status : wf_mpi_info_export(info, handle);
}

wf_status wf_mpi_info_free(MPI_Info *handle)
{
    if (*handle == MPI_INFO_ENV) return wf_mpi_fail(MPI_ERR_INFO, "info is MPI_INFO_ENV, which cannot be freed");
    struct wf_mpi_info *info = wf_mpi_handle_find(WF_MPI_INFO, (intptr_t)*handle);
    if (!info) return wf_mpi_bad_handle(MPI_ERR_INFO, WF_MPI_INFO, *handle, "info");
    wf_mpi_handle_free(WF_MPI_INFO, (intptr_t)*handle);
    wf_mpi_info_destroy(info);
    *handle = MPI_INFO_NULL;
    return WF_OK;
}

wf_status wf_mpi_info_set(struct wf_mpi_info *info, const char *key, const char *value)
{
    wf_status status = check_key(info, key);
    if (status) return status;
    if (strlen(value) > MPI_MAX_INFO_VAL)
        return wf_mpi_fail(MPI_ERR_INFO_VALUE, "value is longer than %d characters", MPI_MAX_INFO_VAL);
    return wf_mpi_info_put(&info, key, value);
}

wf_status wf_mpi_info_delete(struct wf_mpi_info *info, const char *key)
{
    wf_status status = check_key(info, key);
    if (status) return status;
    struct pair *pair = find_pair(info, key);
    if (!pair) return wf_mpi_fail(MPI_ERR_INFO_NOKEY, "key \"%s\" is not set", key);
    int at = --info->count;
    while (info->pairs[at] != pair) at--;
    memmove(&info->pairs[at], &info->pairs[at + 1], (info->count - at) * sizeof *info->pairs);
    tdelete(pair, &info->by_key, compare_keys);
    free_pair(pair);
    return WF_OK;
}

wf_status wf_mpi_info_get_string(struct wf_mpi_info *info, const char *key, int *size, char *value, int *flag)
{
    wf_status status = check_key(info, key);
    if (status) return status;
    const char *text = wf_mpi_info_value(info, key);
    *flag = text != NULL;
    return text ? wf_mpi_return_string(text, value, "value", size, "buflen") : WF_OK;
}

wf_status wf_mpi_info_get(struct wf_mpi_info *info, const char *key, int length, char *value, int *flag)
{
    if (length < 0) return wf_fail(WF_ERR_ARG, "valuelen is %d, which is negative", length);
    return wf_mpi_info_get_string(info, key, &(int){WF_MIN(length, MPI_MAX_INFO_VAL) + 1}, value, flag);
}

wf_status wf_mpi_info_get_valuelen(struct wf_mpi_info *info, const char *key, int *length, int *flag)
{
    int size = 0;
    wf_status status = wf_mpi_info_get_string(info, key, &size, NULL, flag);
    if (size > 0) *length = size - 1;
    return status;
}

wf_status wf_mpi_info_get_nkeys(struct wf_mpi_info *info, int *count)
{
    wf_status status = check_object(info);
    if (!status) *count = info->count;
    return status;
}

wf_status wf_mpi_info_get_nthkey(struct wf_mpi_info *info, int n, char *key)
{
    wf_status status = check_object(info);
    if (status) return status;
    if (n < 0 || n >= info->count) return wf_fail(WF_ERR_ARG, "n is %d, but info has %d keys", n, info->count);
    snprintf(key, MPI_MAX_INFO_KEY, "%s", info->pairs[n]->key);
    return WF_OK;
}
