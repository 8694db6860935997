#include "engine/inspect/report.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/baton.h"
#include "engine/context.h"
#include "engine/engine.h"
#include "engine/inspect/report_file.h"
#include "engine/inspect/waits.h"
#include "engine/message.h"
#include "engine/settings.h"
#include "providers-glue/hash.h"
#include "providers-glue/spawn.h"

#define SALVAGE_PATIENCE (2 * WF_SECOND)

static char path[PATH_MAX];
static _Atomic bool wanted;

/* ---- At the end ---- */

static void add_account(struct wf_report_file *file, int rank, const void *account, size_t bytes)
{
    wf_baton_give();
    wf_report_add(file, rank, account, bytes);
    wf_baton_take();
}

/* With no file it only takes the account off its sender's hands. */
static bool receive_account(struct wf_comm *comm, int rank, int64_t deadline, struct wf_report_file *file)
{
    struct wf_outcome outcome;
    struct wf_request *claim;
    bool found;
    if (wf_probe(comm, rank, 0, deadline, &found, &outcome, &claim) || !found) return false;
    void *account = malloc(outcome.bytes + 1);
    struct wf_buffer buffer = wf_bytes(account, account ? outcome.bytes : 0);
    wf_receive_claimed(claim, &buffer);
    if (!wf_finish(claim, NULL) && file) add_account(file, rank, account, buffer.bytes);
    free(account);
    return true;
}

/* One at a time, so that rank 0 never holds more than its limit for unmatched messages. A rank that was not told to
 * record sends nothing, so there is a deadline. */
static wf_status write_report(struct wf_comm *comm, const struct wf_account *own, size_t bytes)
{
    struct wf_report_file file;
    wf_baton_give();
    wf_status status = wf_report_open(path, &file);
    if (!status) wf_report_begin(&file, wf_engine.job.id, wf_engine.job.size, WF_ENDING_FINISHED);
    wf_baton_take();
    if (!status) add_account(&file, 0, own, bytes);
    int64_t deadline = wf_deadline((double)wf_settings.timeout_s);
    for (int rank = 1; rank < wf_engine.job.size; rank++)
        if (receive_account(comm, rank, deadline, status ? NULL : &file))
            deadline = wf_deadline((double)wf_settings.timeout_s);
    wf_baton_give();
    if (!status) status = wf_report_end(&file);
    wf_baton_take();
    return status;
}

static wf_status send_account(struct wf_comm *comm, const struct wf_account *account, size_t bytes)
{
    struct wf_request *send;
    struct wf_buffer buffer = wf_bytes(account, bytes);
    wf_status status = wf_send(comm, &buffer, 0, 0, WF_ATTENDED, &send);
    return status ? status : wf_finish(send, NULL);
}

/* Programs that use only sessions come here one by one, as they exit. */
static wf_status await_other_ranks(void)
{
    if (wf_waits.finishing) return WF_OK;
    wf_this_call = "exit";
    wf_meeting_enter(true);
    wf_status status = wf_engine_fence(false);
    wf_meeting_leave();
    return status;
}

static void finish(void)
{
    struct wf_account *account = NULL;
    struct wf_comm *comm = NULL;
    size_t bytes = 0;
    wanted = false;
    wf_status status = await_other_ranks();
    if (!status) status = wf_meter_account(&account, &bytes);
    wf_meter_end_recording();
    if (!status)
        status = wf_comm_make(wf_hash(wf_engine.job.id, "report", sizeof "report"), wf_engine.world, NULL, &comm);
    if (!status) status = (comm->rank ? send_account : write_report)(comm, account, bytes);
    if (status) wf_warn("%s", wf_last_error());
    if (comm) wf_comm_release(comm);
    free(account);
}

void wf_report_salvage(void)
{
    struct wf_seen_job *job;
    size_t count;
    if (!wanted || wf_jobs_find(wf_engine.job.id, &job, &count)) return;
    if (count && wf_report_save(job, path, WF_ENDING_FAILED, SALVAGE_PATIENCE)) wf_warn("%s", wf_last_error());
    wf_jobs_free(job, count);
}

/* ---- At the start ---- */

/* A job that another has spawned, or that a rank runs as a command, inherits the setting. */
static bool is_offspring(void)
{
    return wf_spawn_variable(WF_PARENT_VARIABLE) || (wf_launcher_kind() == WF_NO_LAUNCHER && getenv("PMIX_NAMESPACE"));
}

/* From the root, since the program may change its folder. */
static wf_status choose_path(const char *setting)
{
    char folder[PATH_MAX] = "", id[WF_JOB_ID_SIZE];
    if (*setting != '/' && !getcwd(folder, sizeof folder))
        return wf_fail(WF_ERR_SETTING, "WEFT_REPORT is relative to a folder that cannot be found: %m");
    int length = snprintf(path, sizeof path, "%s%s%s%s%s", folder, *folder ? "/" : "", setting,
                          is_offspring() ? "." : "", is_offspring() ? wf_job_id_text(wf_engine.job.id, id) : "");
    return length < PATH_MAX ? WF_OK : wf_fail(WF_ERR_SETTING, "WEFT_REPORT is too long for a path");
}

static wf_status write_placeholder(void)
{
    struct wf_report_file file;
    wf_status status = wf_report_open(path, &file);
    if (status) return status;
    wf_report_begin(&file, wf_engine.job.id, wf_engine.job.size, WF_ENDING_UNKNOWN);
    return wf_report_end(&file);
}

wf_status wf_report_start(void)
{
    static struct wf_closer closer = {.run = finish};
    if (!wf_settings.report) return WF_OK;
    wf_status status = choose_path(wf_settings.report);
    if (!status && wf_engine.job.rank == 0) status = write_placeholder();
    if (!status) status = wf_meter_record();
    if (status) return status;
    wf_engine_at_stop(&closer);
    wanted = true;
    return WF_OK;
}
