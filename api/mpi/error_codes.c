/* Error classes, codes and their texts.
 *
 * Numbers up to MPI_ERR_LASTCODE are ours, and those above are the program's. Each code of ours is a class plus a
 * multiple of CLASS_SPAN, which picks one of the texts that were last recorded for that class. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/mpi/call.h"

enum {
    CLASS_SPAN = 128,
    FIRST_DETAILED = 2048, /* Above MPI_T's return codes. */
    DETAILS_PER_CLASS = 112,
    FIRST_USER_CODE = MPI_ERR_LASTCODE + 1,
};

_Static_assert(FIRST_DETAILED + CLASS_SPAN * DETAILS_PER_CLASS <= FIRST_USER_CODE, "our codes fit under the last");

#define CLASS(name, text) [name] = text " (" #name ")"

static const char *const class_texts[CLASS_SPAN] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_ABI, "the binary interface is set otherwise"),
    CLASS(MPI_ERR_ACCESS, "permission denied"),
    CLASS(MPI_ERR_AMODE, "bad access mode"),
    CLASS(MPI_ERR_ARG, "bad argument"),
    CLASS(MPI_ERR_ASSERT, "bad assertion"),
    CLASS(MPI_ERR_BAD_FILE, "bad file name"),
    CLASS(MPI_ERR_BASE, "bad base address"),
    CLASS(MPI_ERR_BUFFER, "bad buffer"),
    CLASS(MPI_ERR_COMM, "bad communicator"),
    CLASS(MPI_ERR_CONVERSION, "a data conversion failed"),
    CLASS(MPI_ERR_COUNT, "bad count"),
    CLASS(MPI_ERR_DIMS, "bad dimensions"),
    CLASS(MPI_ERR_DISP, "bad displacement"),
    CLASS(MPI_ERR_DUP_DATAREP, "the data representation exists already"),
    CLASS(MPI_ERR_ERRHANDLER, "bad error handler"),
    CLASS(MPI_ERR_FILE, "bad file handle"),
    CLASS(MPI_ERR_FILE_EXISTS, "the file exists"),
    CLASS(MPI_ERR_FILE_IN_USE, "the file is in use"),
    CLASS(MPI_ERR_GROUP, "bad group"),
    CLASS(MPI_ERR_IN_STATUS, "the statuses hold the errors"),
    CLASS(MPI_ERR_INFO, "bad info object"),
    CLASS(MPI_ERR_INFO_KEY, "bad info key"),
    CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    CLASS(MPI_ERR_INFO_VALUE, "bad info value"),
    CLASS(MPI_ERR_INTERN, "internal error"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    CLASS(MPI_ERR_KEYVAL, "bad attribute key"),
    CLASS(MPI_ERR_LOCKTYPE, "bad lock type"),
    CLASS(MPI_ERR_NAME, "no such name is published"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NO_SPACE, "out of space"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    CLASS(MPI_ERR_NOT_SAME, "the processes disagree about a collective call"),
    CLASS(MPI_ERR_OP, "bad operation"),
    CLASS(MPI_ERR_OTHER, "an error of no other class"),
    CLASS(MPI_ERR_PENDING, "the request is still pending"),
    CLASS(MPI_ERR_PORT, "bad port"),
    CLASS(MPI_ERR_PROC_ABORTED, "a peer has died or cannot be reached"),
    CLASS(MPI_ERR_QUOTA, "over quota"),
    CLASS(MPI_ERR_RANK, "bad rank"),
    CLASS(MPI_ERR_READ_ONLY, "the file is read-only"),
    CLASS(MPI_ERR_REQUEST, "bad request"),
    CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached"),
    CLASS(MPI_ERR_RMA_CONFLICT, "accesses to a window conflict"),
    CLASS(MPI_ERR_RMA_FLAVOR, "the window is of the wrong flavour"),
    CLASS(MPI_ERR_RMA_RANGE, "the target lies outside the window"),
    CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    CLASS(MPI_ERR_RMA_SYNC, "one-sided calls are wrongly synchronised"),
    CLASS(MPI_ERR_ROOT, "bad root"),
    CLASS(MPI_ERR_SERVICE, "bad service name"),
    CLASS(MPI_ERR_SESSION, "bad session"),
    CLASS(MPI_ERR_SIZE, "bad size"),
    CLASS(MPI_ERR_SPAWN, "processes could not be started"),
    CLASS(MPI_ERR_TAG, "bad tag"),
    CLASS(MPI_ERR_TOPOLOGY, "bad topology"),
    CLASS(MPI_ERR_TRUNCATE, "the message is longer than the buffer"),
    CLASS(MPI_ERR_TYPE, "bad datatype"),
    CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "a value is too large to store"),
    CLASS(MPI_ERR_WIN, "bad window"),
};

/* Statuses that are left out have the class MPI_ERR_OTHER. */
static const int status_classes[] = {
    [WF_ERR_ARG] = MPI_ERR_ARG,
    [WF_ERR_BUFFER] = MPI_ERR_BUFFER,
    [WF_ERR_COUNT] = MPI_ERR_COUNT,
    [WF_ERR_TYPE] = MPI_ERR_TYPE,
    [WF_ERR_TAG] = MPI_ERR_TAG,
    [WF_ERR_RANK] = MPI_ERR_RANK,
    [WF_ERR_ROOT] = MPI_ERR_ROOT,
    [WF_ERR_COMM] = MPI_ERR_COMM,
    [WF_ERR_GROUP] = MPI_ERR_GROUP,
    [WF_ERR_OP] = MPI_ERR_OP,
    [WF_ERR_REQUEST] = MPI_ERR_REQUEST,
    [WF_ERR_TRUNCATE] = MPI_ERR_TRUNCATE,
    [WF_ERR_NO_MEMORY] = MPI_ERR_NO_MEM,
    [WF_ERR_PEER] = MPI_ERR_PROC_ABORTED,
    [WF_ERR_PORT] = MPI_ERR_PORT,
    [WF_ERR_NAME] = MPI_ERR_NAME,
    [WF_ERR_SERVICE] = MPI_ERR_SERVICE,
    [WF_ERR_SPAWN] = MPI_ERR_SPAWN,
    [WF_ERR_UNSUPPORTED] = MPI_ERR_UNSUPPORTED_OPERATION,
};

static struct details {
    char *texts[DETAILS_PER_CLASS];
    int oldest;
} details[CLASS_SPAN];

struct user_code {
    int class; /* The code itself if it is a class, and MPI_SUCCESS while it is unused. */
    int codes; /* In this class, besides itself. */
    char *text;
};

static struct user_code *user_codes;
static int user_code_count, first_unused;

int wf_mpi_last_class = MPI_ERR_LASTCODE;

static bool is_our_class(int code)
{
    return code >= 0 && code < CLASS_SPAN && class_texts[code];
}

/* With no memory for the text, the bare class has to do. */
static int record_detail(int class, const char *cause)
{
    char text[MPI_MAX_ERROR_STRING];
    const char *name = strrchr(class_texts[class], '(');
    snprintf(text, sizeof text, "%.*s %s", (int)(sizeof text - strlen(name) - 2), cause, name);

    struct details *known = &details[class];
    int slot = 0;
    while (slot < DETAILS_PER_CLASS && !(known->texts[slot] && strcmp(known->texts[slot], text) == 0)) slot++;
    if (slot == DETAILS_PER_CLASS) {
        char *copy = strdup(text);
        if (!copy) return class;
        slot = known->oldest;
        known->oldest = (slot + 1) % DETAILS_PER_CLASS;
        free(known->texts[slot]);
        known->texts[slot] = copy;
    }
    return FIRST_DETAILED + slot * CLASS_SPAN + class;
}

int wf_mpi_code_of(wf_status status)
{
    if (status == WF_OK) return MPI_SUCCESS;
    int code = MPI_ERR_OTHER;
    if (status & WF_MPI_CODE_MARK)
        code = (int)(status & ~WF_MPI_CODE_MARK);
    else if (status < WF_LENGTH(status_classes) && status_classes[status])
        code = status_classes[status];
    /* Programs compare against these two without asking for the class. */
    if (code == MPI_ERR_IN_STATUS || code == MPI_ERR_PENDING) return code;
    return is_our_class(code) ? record_detail(code, wf_last_error()) : code;
}

static struct user_code *find_user_code(int code)
{
    if (code < FIRST_USER_CODE || code - FIRST_USER_CODE >= user_code_count) return NULL;
    struct user_code *entry = &user_codes[code - FIRST_USER_CODE];
    return entry->class != MPI_SUCCESS ? entry : NULL;
}

const char *wf_mpi_text_of(int code)
{
    const struct user_code *entry = find_user_code(code);
    if (entry) return entry->text ? entry->text : "";
    if (code == MPI_ERR_LASTCODE) return "the last error code (MPI_ERR_LASTCODE)";
    if (code < FIRST_DETAILED) return is_our_class(code) ? class_texts[code] : NULL;
    int slot = (code - FIRST_DETAILED) / CLASS_SPAN;
    if (slot >= DETAILS_PER_CLASS) return NULL;
    /* A code that came from another process has no text here. */
    const char *detail = details[code % CLASS_SPAN].texts[slot];
    return detail ? detail : class_texts[code % CLASS_SPAN];
}

int wf_mpi_class_of(int code)
{
    if (!wf_mpi_text_of(code)) return MPI_ERR_UNKNOWN;
    if (code == MPI_ERR_LASTCODE) return code;
    return code < FIRST_USER_CODE ? code % CLASS_SPAN : find_user_code(code)->class;
}

static wf_status check_code(int code)
{
    return wf_mpi_text_of(code) ? WF_OK : wf_fail(WF_ERR_ARG, "errorcode is %d, which is no error code", code);
}

wf_status wf_mpi_error_class(int code, int *class)
{
    wf_status status = check_code(code);
    if (!status) *class = wf_mpi_class_of(code);
    return status;
}

wf_status wf_mpi_error_string(int code, char *string, int *length)
{
    wf_status status = check_code(code);
    if (!status) *length = snprintf(string, MPI_MAX_ERROR_STRING, "%s", wf_mpi_text_of(code));
    return status;
}

static wf_status take_user_code(int *code)
{
    while (first_unused < user_code_count && user_codes[first_unused].class != MPI_SUCCESS) first_unused++;
    if (first_unused == user_code_count) {
        if (user_code_count > (INT_MAX - FIRST_USER_CODE) / 2) return wf_fail(WF_ERR_NO_MEMORY, "no code is left");
        int count = WF_MAX(16, 2 * user_code_count);
        struct user_code *grown = reallocarray(user_codes, count, sizeof *grown);
        if (!grown) return wf_no_memory();
        memset(grown + user_code_count, 0, (count - user_code_count) * sizeof *grown);
        user_codes = grown;
        user_code_count = count;
    }
    *code = FIRST_USER_CODE + first_unused;
    return WF_OK;
}

wf_status wf_mpi_add_error_class(int *class)
{
    wf_status status = take_user_code(class);
    if (status) return status;
    user_codes[*class - FIRST_USER_CODE].class = *class;
    wf_mpi_last_class = WF_MAX(wf_mpi_last_class, *class);
    return WF_OK;
}

wf_status wf_mpi_add_error_code(int class, int *code)
{
    if (class == MPI_SUCCESS || wf_mpi_class_of(class) != class)
        return wf_fail(WF_ERR_ARG, "errorclass is %d, which is no error class", class);
    wf_status status = take_user_code(code);
    if (status) return status;
    user_codes[*code - FIRST_USER_CODE].class = class;
    struct user_code *parent = find_user_code(class);
    if (parent) parent->codes++;
    return WF_OK;
}

static wf_status not_added(const char *argument, int code)
{
    return wf_fail(WF_ERR_ARG, "%s is %d, which the program has not added as such", argument, code);
}

wf_status wf_mpi_add_error_string(int code, const char *string)
{
    struct user_code *entry = find_user_code(code);
    if (!entry) return not_added("errorcode", code);
    if (strlen(string) >= MPI_MAX_ERROR_STRING)
        return wf_fail(WF_ERR_ARG, "string is longer than %d characters", MPI_MAX_ERROR_STRING - 1);
    char *copy = strdup(string);
    if (!copy) return wf_no_memory();
    free(entry->text);
    entry->text = copy;
    return WF_OK;
}

wf_status wf_mpi_remove_error_string(int code)
{
    struct user_code *entry = find_user_code(code);
    if (!entry) return not_added("errorcode", code);
    if (!entry->text) return wf_fail(WF_ERR_ARG, "errorcode %d has no string", code);
    free(entry->text);
    entry->text = NULL;
    return WF_OK;
}

static wf_status remove_user_code(int code, bool is_class)
{
    const char *argument = is_class ? "errorclass" : "errorcode";
    struct user_code *entry = find_user_code(code);
    if (!entry || (entry->class == code) != is_class) return not_added(argument, code);
    if (entry->text || entry->codes > 0)
        return wf_fail(WF_ERR_ARG, "%s %d still has %s", argument, code, entry->text ? "a string" : "codes");
    struct user_code *parent = is_class ? NULL : find_user_code(entry->class);
    if (parent) parent->codes--;
    entry->class = MPI_SUCCESS;
    first_unused = WF_MIN(first_unused, code - FIRST_USER_CODE);
    while (wf_mpi_class_of(wf_mpi_last_class) != wf_mpi_last_class) wf_mpi_last_class--;
    return WF_OK;
}

wf_status wf_mpi_remove_error_code(int code)
{
    return remove_user_code(code, false);
}

wf_status wf_mpi_remove_error_class(int class)
{
    return remove_user_code(class, true);
}
