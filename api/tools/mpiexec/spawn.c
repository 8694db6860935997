#include "api/tools/mpiexec/spawn.h"

#include "api/tools/mpiexec/fatal.h"
#include "providers-glue/mpiexec.h"

#include <fcntl.h>
#include <pmix.h>
#include <sys/socket.h>

/* ---- For a rank ---- */

struct notice {
    pmix_proc_t spawner;
    uint64_t ticket;
    pmix_info_t info[4];
};

static void free_notice(WF_UNUSED pmix_status_t result, void *context)
{
    struct notice *notice = context;
    for (size_t i = 0; i < WF_LENGTH(notice->info); i++) PMIx_Value_destruct(&notice->info[i].value);
    free(notice);
}

static void tell_rank(void *context, const char *how)
{
    struct notice *notice = context;
    PMIx_Info_load(&notice->info[0], PMIX_EVENT_CUSTOM_RANGE, &notice->spawner, PMIX_PROC);
    PMIx_Info_load(&notice->info[1], PMIX_EVENT_DO_NOT_CACHE, NULL, PMIX_BOOL);
    PMIx_Info_load(&notice->info[2], PMIX_EVENT_TEXT_MESSAGE, how, PMIX_STRING);
    PMIx_Info_load(&notice->info[3], WF_KEY_TICKET, &notice->ticket, PMIX_UINT64);
    pmix_status_t result = PMIx_Notify_event(PMIX_EVENT_JOB_END, &(pmix_proc_t){"mpiexec", 0}, PMIX_RANGE_CUSTOM,
                                             notice->info, WF_LENGTH(notice->info), free_notice, notice);
    if (result != PMIX_SUCCESS) free_notice(result, notice);
}

static wf_status start_apps(const struct spawn_request *request, const struct requester *requester)
{
    struct wf_program *programs = need(calloc(request->app_count + 1, sizeof *programs));
    for (size_t i = 0; i < request->app_count; i++) {
        const pmix_app_t *app = &request->apps[i];
        programs[i] = (struct wf_program){
            .command = app->cmd ? app->cmd : "",
            .count = app->maxprocs,
            .arguments = wf_count_words(app->argv) > 0 ? app->argv + 1 : NULL,
            .environment = app->env,
            .directory = app->cwd,
        };
    }
    wf_status status = job_start(programs, (int)request->app_count, requester);
    free(programs);
    return status;
}

void spawn_for_rank(struct job *job, const pmix_proc_t *from, const struct spawn_request *request)
{
    struct notice *notice = need(calloc(1, sizeof *notice));
    notice->spawner = *from;
    for (size_t i = 0; i < request->info_count; i++)
        if (PMIX_CHECK_KEY(&request->info[i], WF_KEY_TICKET)) notice->ticket = request->info[i].value.data.uint64;

    wf_status status = job ? start_apps(request, &(struct requester){tell_rank, notice, job})
                           : wf_fail(WF_ERR_SPAWN, "the job has ended");
    if (status != WF_OK) tell_rank(notice, wf_last_error());
    /* The new job is not named: PMIx would send its data to the spawner, whose library would keep that for ever. */
    request->done(status == WF_OK ? PMIX_SUCCESS : PMIX_ERR_JOB_FAILED_TO_LAUNCH, NULL, request->context);
}

/* ---- For a parent with no launcher ---- */

static void receive(void *bytes, size_t count)
{
    if (recv(WF_PARENT_SOCKET, bytes, count, MSG_WAITALL) != (ssize_t)count)
        fatal("%s is for the library's use, and no request came with it", WF_PARENT_OPTION);
}

void spawn_read_parent(struct options *options)
{
    fcntl(WF_PARENT_SOCKET, F_SETFD, FD_CLOEXEC);
    size_t bytes;
    receive(&bytes, sizeof bytes);
    char *text = need(calloc(bytes + 1, 1));
    receive(text, bytes);

    int count = 0;
    char **words = need(calloc(bytes + 1, sizeof *words));
    for (char *word = text; word < text + bytes; word += strlen(word) + 1) words[count++] = word;
    options_parse(count, words, options);
    options->for_parent = true;
}

void spawn_tell_parent(const char *text)
{
    char padded[WF_ERROR_TEXT_SIZE] = "";
    snprintf(padded, sizeof padded, "%s", text);
    send(WF_PARENT_SOCKET, padded, sizeof padded, 0);
}

static void tell_parent(WF_UNUSED void *context, const char *how)
{
    spawn_tell_parent(how);
}

wf_status spawn_for_parent(const struct options *options)
{
    wf_status status = job_start(options->programs, options->program_count, &(struct requester){.tell = tell_parent});
    spawn_tell_parent(status == WF_OK ? "" : wf_last_error());
    return status;
}
