#include "engine/inspect/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define HEAD_FORMAT "weft-report %d\njob %" PRIu64 " %d %s\n"

const char *const wf_ending_names[] = {"unknown", "running", "finished", "failed", "timeout", NULL};
const char *const wf_traffic_names[] = {"application", "collective", "control", NULL};

static wf_status cannot_write(const char *path)
{
    char host[WF_HOST_NAME_SIZE] = "";
    int error = errno;
    gethostname(host, sizeof host - 1);
    return wf_fail(WF_ERR_SETTING, "cannot write the report %.300s on host %s: %s", path, host, strerror(error));
}

wf_status wf_report_open(const char *path, struct wf_report_file *file)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) return cannot_write(path);
    while (flock(descriptor, LOCK_EX) && errno == EINTR) continue; /* Where there are no locks, it goes without. */
    *file = (struct wf_report_file){.stream = fdopen(descriptor, "w"), .path = path};
    if (file->stream) return WF_OK;
    close(descriptor);
    return wf_no_memory();
}

void wf_report_begin(struct wf_report_file *file, uint64_t job, int size, enum wf_ending ending)
{
    (void)!ftruncate(fileno(file->stream), 0); /* A device or a pipe need not be emptied. */
    fprintf(file->stream, HEAD_FORMAT, WF_REPORT_VERSION, job, size, wf_ending_names[ending]);
    file->size = size;
    file->sum = job + (uint64_t)size;
}

static void write_number(struct wf_report_file *file, int64_t number)
{
    fprintf(file->stream, " %" PRId64, number);
    file->sum += (uint64_t)number;
}

/* As one word, whatever it holds. */
static void write_name(struct wf_report_file *file, const char *name, size_t size)
{
    fputs(*name ? " " : " ?", file->stream);
    for (const unsigned char *at = (const unsigned char *)name; size-- && *at; at++)
        fprintf(file->stream, *at <= ' ' || *at >= '\177' || *at == '\\' ? "\\%03o" : "%c", *at);
}

static void write_flow(struct wf_report_file *file, const struct wf_flow *flow)
{
    fputs(wf_traffic_names[flow->kind], file->stream);
    write_number(file, flow->from);
    write_number(file, flow->to);
    write_number(file, flow->size_class);
    write_number(file, (int64_t)flow->tally.messages);
    write_number(file, (int64_t)flow->tally.bytes);
    fputc('\n', file->stream);
}

bool wf_report_add(struct wf_report_file *file, int rank, const void *bytes, size_t size)
{
    const struct wf_account *account = bytes;
    if (size < sizeof *account) return false;
    fputs("rank", file->stream);
    write_number(file, rank);
    write_number(file, account->elapsed);
    write_number(file, account->waited);
    write_number(file, (int64_t)account->uncounted);
    write_name(file, account->host, sizeof account->host);
    write_name(file, account->program, sizeof account->program);
    fputc('\n', file->stream);
    for (size_t i = 0; i < (size - sizeof *account) / sizeof *account->flows; i++)
        if (account->flows[i].kind < WF_TRAFFIC_KINDS) write_flow(file, &account->flows[i]);
    return true;
}

/* A forked child may share the lock, so closing would not be enough to lift it. */
static wf_status close_file(struct wf_report_file *file)
{
    wf_status status = fflush(file->stream) || ferror(file->stream) ? cannot_write(file->path) : WF_OK;
    flock(fileno(file->stream), LOCK_UN);
    return fclose(file->stream) && !status ? cannot_write(file->path) : status;
}

wf_status wf_report_end(struct wf_report_file *file)
{
    fprintf(file->stream, "end %" PRIu64 "\n", file->sum);
    return close_file(file);
}

static bool tells_of_end(const struct wf_report_file *file, const struct wf_seen_job *job)
{
    char found[128] = "", head[sizeof found];
    if (pread(fileno(file->stream), found, sizeof found - 1, 0) <= 0) return false;
    for (int ending = WF_ENDING_FINISHED; wf_ending_names[ending]; ending++) {
        int length =
            snprintf(head, sizeof head, HEAD_FORMAT, WF_REPORT_VERSION, job->id, job->size, wf_ending_names[ending]);
        if (strncmp(found, head, (size_t)length) == 0) return true;
    }
    return false;
}

static wf_status check_any_answered(const struct wf_reply *replies, int size)
{
    char excuse[WF_ERROR_TEXT_SIZE];
    for (int rank = 0; rank < size; rank++)
        if (replies[rank].kind == WF_REPLY_ANSWERED) return WF_OK;
    return wf_fail(WF_ERR_PEER, "no rank has given its counts: rank 0 %s", wf_reply_excuse(replies, excuse));
}

wf_status wf_report_save(const struct wf_seen_job *job, const char *path, enum wf_ending ending, int64_t patience)
{
    struct wf_report_file file;
    struct wf_reply *replies = NULL;
    wf_status status = wf_report_open(path, &file);
    if (status) return status;
    if (tells_of_end(&file, job)) return close_file(&file);
    status = wf_job_ask(job, (struct wf_query){.topic = WF_TOPIC_TRAFFIC}, patience, &replies);
    if (!status) status = check_any_answered(replies, job->size);
    if (!status) wf_report_begin(&file, job->id, job->size, ending);
    for (int rank = 0; !status && rank < job->size; rank++)
        if (replies[rank].kind == WF_REPLY_ANSWERED)
            wf_report_add(&file, rank, replies[rank].body, replies[rank].bytes);
    wf_replies_free(replies, job->size);
    if (!status) return wf_report_end(&file);
    (void)close_file(&file);
    return status;
}
