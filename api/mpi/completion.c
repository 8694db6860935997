/* Waiting for requests, testing, cancelling and freeing them. */
#include <stdio.h>

#include "api/mpi/request.h"
#include "engine/inspect/waits.h"
#include "engine/progress.h"

enum patience {
    WAIT,
    TEST,
    PEEK, /* Like TEST, but the requests stay as they are. */
};

enum standing { INACTIVE, RUNNING, DONE, INVALID };

struct set {
    MPI_Request *handles;
    int count;
    int at;        /* Where the last search stopped. */
    unsigned seen; /* The engine's count of completions, or of failures, at that search. */
    bool any_running;
};

/* ---- One request ---- */

static inline enum standing look_up(MPI_Request handle, struct wf_request **request)
{
    *request = NULL;
    if (handle == WF_MPI_SENT) return DONE;
    if ((*request = wf_mpi_request_or_null(WF_MPI_REQUEST, (intptr_t)handle)))
        return !(*request)->active ? INACTIVE : (*request)->done ? DONE : RUNNING;
    return handle == MPI_REQUEST_NULL ? INACTIVE : handle == WF_MPI_RECEIVED_NOTHING ? DONE : INVALID;
}

static inline enum standing standing_of(MPI_Request handle)
{
    struct wf_request *request;
    return look_up(handle, &request);
}

static WF_COLD wf_status refuse(MPI_Request handle, const char *argument)
{
    return wf_mpi_bad_handle(MPI_ERR_REQUEST, WF_MPI_REQUEST, handle, argument);
}

static WF_NOINLINE wf_status collect_generalized(struct wf_request *request, MPI_Request *handle, MPI_Status *status,
                                                 enum patience patience)
{
    wf_status queried = wf_mpi_generalized_query(request, status);
    if (patience == PEEK) return queried;
    *handle = MPI_REQUEST_NULL;
    wf_status freed = wf_mpi_generalized_free(request);
    return freed ? freed : queried;
}

/* Hands over the outcome of a request that is not running. */
static WF_INLINE wf_status collect(MPI_Request *handle, MPI_Status *status, enum patience patience)
{
    struct wf_request *request;
    enum standing standing = look_up(*handle, &request);
    if (WF_UNLIKELY(standing != DONE)) {
        wf_mpi_status_fill_empty(status);
        return standing == INACTIVE ? WF_OK : refuse(*handle, "a request");
    }
    if (!request) {
        wf_mpi_status_of(status,
                         &(struct wf_outcome){.source = *handle == WF_MPI_SENT ? WF_ANY_SOURCE : WF_MPI_NO_SOURCE});
        if (patience != PEEK) *handle = MPI_REQUEST_NULL;
        return WF_OK;
    }
    if (WF_UNLIKELY(request->ops == &wf_mpi_generalized_ops))
        return collect_generalized(request, handle, status, patience);
    wf_mpi_status_of(status, &request->outcome);
    wf_status result = WF_OK;
    if (WF_UNLIKELY(request->outcome.status)) {
        wf_mpi_blame(request->comm);
        result = wf_request_status(request);
    }
    if (patience == PEEK) return result;
    request->active = false;
    if (wf_request_is_persistent(request)) return result;
    wf_request_free(request);
    *handle = MPI_REQUEST_NULL;
    return result;
}

/* Whether the condition holds, after as much progress as the call may make. */
static inline bool await(wf_condition *holds, struct set *set, enum patience patience)
{
    return wf_wait_until(holds, set, patience == WAIT ? WF_NEVER : 0);
}

static bool one_has_ended(void *set)
{
    return standing_of(*((struct set *)set)->handles) != RUNNING;
}

static wf_status complete_one(MPI_Request *handle, int *flag, MPI_Status *status, enum patience patience)
{
    if (WF_UNLIKELY(standing_of(*handle) == INVALID)) return refuse(*handle, "request");
    *flag = await(one_has_ended, &(struct set){.handles = handle, .count = 1}, patience);
    return *flag ? collect(handle, status, patience) : WF_OK;
}

wf_status wf_mpi_wait(MPI_Request *request, MPI_Status *status)
{
    return complete_one(request, &(int){0}, status, WAIT);
}

wf_status wf_mpi_test(MPI_Request *request, int *flag, MPI_Status *status)
{
    return complete_one(request, flag, status, TEST);
}

wf_status wf_mpi_request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    return complete_one(&request, flag, status, PEEK);
}

/* ---- Errors in statuses ---- */

/* The statuses of a call that completes several requests. Their MPI_ERROR is set only if one of those fails. */
struct report {
    MPI_Status *statuses;
    int count;
    char cause[WF_ERROR_TEXT_SIZE];
    bool failed;
};

static WF_COLD void note_error(struct report *report, int index, wf_status result)
{
    if (!report->failed) {
        report->failed = true;
        snprintf(report->cause, sizeof report->cause, "request %d failed: %.400s", index, wf_last_error());
        for (int i = 0; report->statuses != MPI_STATUSES_IGNORE && i < report->count; i++)
            report->statuses[i].MPI_ERROR = MPI_SUCCESS;
    }
    if (report->statuses != MPI_STATUSES_IGNORE) report->statuses[report->count].MPI_ERROR = wf_mpi_code_of(result);
}

static WF_INLINE void collect_into(struct report *report, MPI_Request *handles, int index, enum patience patience)
{
    MPI_Status *status = report->statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &report->statuses[report->count];
    wf_status result = collect(&handles[index], status, patience);
    if (WF_UNLIKELY(result || report->failed)) note_error(report, index, result);
    report->count++;
}

static inline void start_report(struct report *report, MPI_Status *statuses)
{
    report->statuses = statuses;
    report->count = 0;
    report->failed = false;
}

static inline wf_status end_report(const struct report *report)
{
    return report->failed ? wf_mpi_fail(MPI_ERR_IN_STATUS, "%s", report->cause) : WF_OK;
}

/* ---- All ---- */

static WF_COLD bool any_lost_its_peer(const struct set *set)
{
    struct wf_request *request;
    for (int i = 0; i < set->count; i++)
        if (look_up(set->handles[i], &request) == DONE && request && request->outcome.status == WF_ERR_PEER)
            return true;
    return false;
}

/* A request that has lost its peer ends the wait, since the others may depend on that peer too. */
static bool all_have_ended(void *argument)
{
    struct set *set = argument;
    enum standing standing = DONE;
    int at = set->at;
    while (at < set->count && ((standing = standing_of(set->handles[at])) == DONE || standing == INACTIVE)) at++;
    set->at = at;
    if (standing != RUNNING) return true;
    if (WF_LIKELY(set->seen == wf_requests.peer_failures)) return false;
    if (any_lost_its_peer(set)) return true;
    set->seen = wf_requests.peer_failures;
    return false;
}

static WF_COLD wf_status give_up_on_all(const struct set *set, struct report *report, enum patience patience)
{
    for (int i = 0; i < set->count; i++)
        if (standing_of(set->handles[i]) == INVALID) return refuse(set->handles[i], "an entry of array_of_requests");
    for (int i = 0; i < set->count; i++) {
        if (standing_of(set->handles[i]) != RUNNING)
            collect_into(report, set->handles, i, patience);
        else
            report->count++;
    }
    for (int i = 0; i < set->count && report->statuses != MPI_STATUSES_IGNORE; i++)
        if (standing_of(set->handles[i]) == RUNNING) report->statuses[i].MPI_ERROR = MPI_ERR_PENDING;
    return end_report(report);
}

/* Of requests that have all ended: frees those at the front of which there is nothing to tell, and counts them. */
static int free_plain_ones(MPI_Request *handles, int count)
{
    for (int i = 0; i < count; i++) {
        if (handles[i] != WF_MPI_SENT) {
            struct wf_request *request = wf_mpi_request_or_null(WF_MPI_REQUEST, (intptr_t)handles[i]);
            if (!request || request->owns_more) return i;
            wf_request_recycle(request);
        }
        handles[i] = MPI_REQUEST_NULL;
    }
    return count;
}

static WF_INLINE wf_status complete_all(int count, MPI_Request *handles, int *flag, MPI_Status *statuses,
                                        enum patience patience)
{
    struct set set = {.handles = handles, .count = count};
    struct report report;
    if (WF_UNLIKELY(count < 0)) return wf_mpi_check_count(count, "count");
    if (!(*flag = await(all_have_ended, &set, patience))) return WF_OK;
    start_report(&report, statuses);
    if (WF_UNLIKELY(set.at < count)) {
        *flag = false;
        return give_up_on_all(&set, &report, patience);
    }
    int i = statuses == MPI_STATUSES_IGNORE && patience != PEEK ? free_plain_ones(handles, count) : 0;
    for (; i < count; i++) collect_into(&report, handles, i, patience);
    return end_report(&report);
}

wf_status wf_mpi_waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses)
{
    return complete_all(count, array_of_requests, &(int){0}, array_of_statuses, WAIT);
}

wf_status wf_mpi_testall(int count, MPI_Request array_of_requests[], int *flag, MPI_Status *array_of_statuses)
{
    return complete_all(count, array_of_requests, flag, array_of_statuses, TEST);
}

wf_status wf_mpi_request_get_status_all(int count, const MPI_Request array_of_requests[], int *flag,
                                        MPI_Status *array_of_statuses)
{
    return complete_all(count, (MPI_Request *)array_of_requests, flag, array_of_statuses, PEEK);
}

/* ---- Any and some ---- */

/* Stops at one that is done or invalid, going round from set->at; or finds that none is running. */
static bool any_has_ended(void *argument)
{
    struct set *set = argument;
    if (set->any_running && set->seen == wf_requests.completions) return false;
    set->any_running = false;
    for (int left = set->count, at = set->at; left > 0; left--, at = at + 1 < set->count ? at + 1 : 0) {
        enum standing standing = set->handles[at] == MPI_REQUEST_NULL ? INACTIVE : standing_of(set->handles[at]);
        set->any_running |= standing == RUNNING;
        if (standing == RUNNING || standing == INACTIVE) continue;
        set->at = at;
        set->any_running = false;
        return true;
    }
    set->seen = wf_requests.completions;
    return !set->any_running;
}

static wf_status complete_any(int count, MPI_Request *handles, int *index, int *flag, MPI_Status *status,
                              enum patience patience)
{
    /* A search of a long array goes on from the last, so that emptying the array takes linear time. */
    enum { LONG_ARRAY = 64 };
    static int resume_at;
    if (count < 0) return wf_mpi_check_count(count, "count");
    struct set set = {
        .handles = handles, .count = count, .at = count > LONG_ARRAY && resume_at < count ? resume_at : 0};
    *index = MPI_UNDEFINED;
    if (!(*flag = await(any_has_ended, &set, patience))) return WF_OK;
    if (count == 0 || standing_of(handles[set.at]) == INACTIVE) {
        wf_mpi_status_fill_empty(status);
        return WF_OK;
    }
    *index = set.at;
    if (count > LONG_ARRAY) resume_at = set.at;
    return collect(&handles[set.at], status, patience);
}

wf_status wf_mpi_waitany(int count, MPI_Request array_of_requests[], int *indx, MPI_Status *status)
{
    return complete_any(count, array_of_requests, indx, &(int){0}, status, WAIT);
}

wf_status wf_mpi_testany(int count, MPI_Request array_of_requests[], int *indx, int *flag, MPI_Status *status)
{
    return complete_any(count, array_of_requests, indx, flag, status, TEST);
}

wf_status wf_mpi_request_get_status_any(int count, const MPI_Request array_of_requests[], int *indx, int *flag,
                                        MPI_Status *status)
{
    return complete_any(count, (MPI_Request *)array_of_requests, indx, flag, status, PEEK);
}

static wf_status complete_some(int count, MPI_Request *handles, int *outcount, int *indices, MPI_Status *statuses,
                               enum patience patience)
{
    struct set set = {.handles = handles, .count = count};
    struct report report;
    if (count < 0) return wf_mpi_check_count(count, "incount");
    *outcount = 0;
    if (!await(any_has_ended, &set, patience)) return WF_OK;
    for (int i = set.at; i < count; i++)
        if (standing_of(handles[i]) == INVALID) return refuse(handles[i], "an entry of array_of_requests");
    start_report(&report, statuses);
    for (int i = 0; i < count; i++) {
        if (standing_of(handles[i]) != DONE) continue;
        indices[report.count] = i;
        collect_into(&report, handles, i, patience);
    }
    *outcount = report.count ? report.count : MPI_UNDEFINED;
    return end_report(&report);
}

wf_status wf_mpi_waitsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
                          MPI_Status *array_of_statuses)
{
    return complete_some(incount, array_of_requests, outcount, array_of_indices, array_of_statuses, WAIT);
}

wf_status wf_mpi_testsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
                          MPI_Status *array_of_statuses)
{
    return complete_some(incount, array_of_requests, outcount, array_of_indices, array_of_statuses, TEST);
}

wf_status wf_mpi_request_get_status_some(int incount, const MPI_Request array_of_requests[], int *outcount,
                                         int array_of_indices[], MPI_Status *array_of_statuses)
{
    return complete_some(incount, (MPI_Request *)array_of_requests, outcount, array_of_indices, array_of_statuses,
                         PEEK);
}

/* ---- For `weft why` ---- */

static void describe_all(void *argument, struct wf_needs *needs)
{
    const struct set *set = argument;
    struct wf_request *request;
    for (int i = 0; i < set->count; i++)
        if (look_up(set->handles[i], &request) == RUNNING) wf_needs_request(needs, request);
}

static void describe_any(void *set, struct wf_needs *needs)
{
    wf_needs_any_one(needs);
    describe_all(set, needs);
}

WF_DESCRIBE_CONDITION(one_has_ended, describe_all)
WF_DESCRIBE_CONDITION(all_have_ended, describe_all)
WF_DESCRIBE_CONDITION(any_has_ended, describe_any)

/* ---- Cancelling and freeing ---- */

wf_status wf_mpi_cancel(MPI_Request *request)
{
    struct wf_request *object;
    if (look_up(*request, &object) != DONE && !object) return refuse(*request, "request");
    if (!object) return WF_OK;
    if (object->ops == &wf_mpi_generalized_ops) return wf_mpi_generalized_cancel(object);
    if (object->active && object->ops && object->ops->cancel) {
        wf_request_cancel(object);
        return WF_OK;
    }
    wf_mpi_blame(object->comm);
    return wf_fail(WF_ERR_REQUEST, "request is %s",
                   object->active ? "of a kind that cannot be cancelled" : "not active");
}

wf_status wf_mpi_request_free(MPI_Request *request)
{
    struct wf_request *object;
    if (look_up(*request, &object) != DONE && !object) return refuse(*request, "request");
    *request = MPI_REQUEST_NULL;
    if (object && object->ops == &wf_mpi_generalized_ops) return wf_mpi_generalized_free(object);
    if (object) wf_request_free(object);
    return WF_OK;
}

wf_status wf_mpi_test_cancelled(const MPI_Status *status, int *flag)
{
    *flag = wf_mpi_status_is_cancelled(status);
    return WF_OK;
}
