/* Running the steps of a schedule. */
#include "collectives/recording.h"

#include <stdlib.h>

#include "collectives/hosts.h"
#include "engine/baton.h"
#include "engine/progress.h"

static int take_tag(struct wf_comm *comm, const struct wf_later *later)
{
    int tag = (int)(comm->collectives++ % WF_PERSISTENT_TAG);
    return later && later->persistent ? tag | WF_PERSISTENT_TAG : tag;
}

/* Field by field, so that the inline arrays are left alone. */
static void initialise(struct wf_schedule *s, struct wf_comm *comm, const struct wf_reduction *reduction,
                       const struct wf_later *later)
{
    s->comm = comm;
    s->tag = take_tag(comm, later);
    s->side_tag = WF_UNLIKELY(comm->side) ? take_tag(comm->side, later) : 0;
    s->status = WF_OK;
    s->recording = later != NULL;
    s->keeps_cpu = false;
    s->flags = later ? WF_COLLECTIVE : WF_COLLECTIVE | WF_ATTENDED;
    s->reduction = reduction;
    s->cause = NULL;
    s->hosts = NULL;
    s->transfers = s->inline_transfers;
    s->transfer_count = 0;
    s->transfer_room = WF_INLINE_TRANSFERS;
    s->scratch_blocks = NULL;
    s->inline_scratch_used = 0;
    s->spare = NULL;
    s->spare_bytes = 0;
}

struct wf_schedule *wf_schedule_begin(struct wf_schedule *on_stack, struct wf_comm *comm,
                                      const struct wf_reduction *reduction, const struct wf_later *later)
{
    struct wf_schedule *on_heap = WF_UNLIKELY(later) ? wf_recording_new() : NULL, *s = on_heap ? on_heap : on_stack;
    initialise(s, comm, reduction, later);
    s->on_heap = on_heap != NULL;
    if (WF_UNLIKELY(later && !on_heap)) wf_schedule_fail(s, wf_no_memory()); /* It will record nothing. */
    return s;
}

wf_status wf_schedule_end(struct wf_schedule *s, struct wf_later *later)
{
    wf_step_wait(s);
    if (WF_UNLIKELY(s->on_heap)) return wf_recording_end(s, later);
    wf_schedule_clear(s);
    return wf_schedule_take_status(s);
}

void wf_schedule_clear(struct wf_schedule *s)
{
    if (WF_UNLIKELY(s->scratch_blocks)) wf_scratch_blocks_free(s->scratch_blocks);
    if (WF_UNLIKELY(s->transfers != s->inline_transfers)) free(s->transfers);
    if (WF_UNLIKELY(s->hosts)) wf_hosts_release(s->hosts);
}

void wf_schedule_fail(struct wf_schedule *s, wf_status status)
{
    if (s->status) return;
    s->status = status;
    s->cause = strdup(wf_last_error());
}

wf_status wf_schedule_take_status(struct wf_schedule *s)
{
    wf_status status = s->status;
    if (WF_LIKELY(!status)) return WF_OK;
    const char *preface = status == WF_ERR_TRUNCATE ? "the ranks' counts or datatypes differ: " : "";
    wf_set_last_error("%s%s", preface, s->cause ? s->cause : "out of memory");
    free(s->cause);
    s->cause = NULL;
    s->status = WF_OK;
    return status;
}

void *wf_scratch(struct wf_schedule *s, size_t bytes)
{
    if (WF_LIKELY(bytes <= WF_INLINE_SCRATCH - s->inline_scratch_used)) {
        char *memory = s->inline_scratch + s->inline_scratch_used;
        s->inline_scratch_used += wf_round_up(bytes, _Alignof(max_align_t));
        return memory;
    }
    void *memory = wf_scratch_block_add(&s->scratch_blocks, bytes);
    if (!memory) wf_schedule_fail(s, wf_fail(WF_ERR_NO_MEMORY, "no memory for %zu bytes of working space", bytes));
    return memory;
}

static WF_COLD bool make_room_for_transfers(struct wf_schedule *s)
{
    struct wf_pending *transfers = reallocarray(NULL, s->transfer_room, 4 * sizeof *transfers);
    if (!transfers) {
        wf_schedule_fail(s, wf_no_memory());
        return false;
    }
    memcpy(transfers, s->transfers, s->transfer_count * sizeof *transfers);
    if (s->transfers != s->inline_transfers) free(s->transfers);
    s->transfers = transfers;
    s->transfer_room *= 4;
    return true;
}

static bool has_room_for_transfer(struct wf_schedule *s)
{
    return WF_LIKELY(s->transfer_count < s->transfer_room) || make_room_for_transfers(s);
}

static void keep_transfer(struct wf_schedule *s, wf_status status, struct wf_request *request, size_t expected)
{
    if (WF_UNLIKELY(status))
        wf_schedule_fail(s, status);
    else if (request)
        s->transfers[s->transfer_count++] = (struct wf_pending){request, expected};
}

void wf_schedule_finish_transfer(struct wf_schedule *s)
{
    struct wf_pending transfer = s->transfers[--s->transfer_count];
    const struct wf_outcome *outcome = &transfer.request->outcome;
    if (WF_UNLIKELY(outcome->status))
        wf_schedule_fail(s, wf_request_status(transfer.request));
    else if (WF_UNLIKELY(outcome->bytes != transfer.expected && transfer.expected != SIZE_MAX))
        wf_schedule_fail(s, wf_fail(WF_ERR_TRUNCATE, "rank %d sent %zu bytes where %zu were due", outcome->source,
                                    outcome->bytes, transfer.expected));
    wf_request_free(transfer.request);
}

void wf_run_wait(struct wf_schedule *s)
{
    while (s->transfer_count) {
        wf_await(s->transfers[s->transfer_count - 1].request, s->keeps_cpu);
        wf_schedule_finish_transfer(s);
    }
}

static const struct wf_buffer nothing;

void wf_run_send(struct wf_schedule *s, struct wf_route to, const struct wf_buffer *buffer)
{
    if (!has_room_for_transfer(s)) return;
    unsigned flags = s->flags;
    if (WF_UNLIKELY(s->status)) {
        flags |= s->status == WF_ERR_TRUNCATE ? WF_FAILED_SIZE : WF_FAILED_PEER;
        buffer = &nothing;
    }
    struct wf_request *request = NULL;
    wf_status status = wf_send(to.comm, buffer, to.rank, to.tag, flags, &request);
    keep_transfer(s, status, request, SIZE_MAX);
}

/* Nobody need ever receive this, so it is not waited for. */
void wf_run_objection(struct wf_schedule *s, struct wf_route to)
{
    if (WF_LIKELY(s->status != WF_ERR_TRUNCATE)) return;
    struct wf_request *request = NULL;
    wf_status status = wf_send(to.comm, &nothing, to.rank, to.tag, WF_COLLECTIVE | WF_FAILED_SIZE, &request);
    if (!status && request) wf_request_free(request);
}

static void post_receive(struct wf_schedule *s, struct wf_route from, const struct wf_buffer *buffer,
                         const struct wf_fold *fold)
{
    if (!has_room_for_transfer(s)) return;
    if (WF_UNLIKELY(s->status)) {
        buffer = &nothing;
        fold = NULL;
    }
    struct wf_request *request = NULL;
    wf_status status = wf_receive(from.comm, buffer, from.rank, from.tag, s->flags, fold, &request);
    keep_transfer(s, status, request, buffer->bytes);
}

void wf_run_receive(struct wf_schedule *s, struct wf_route from, const struct wf_buffer *buffer)
{
    post_receive(s, from, buffer, NULL);
}

void wf_run_fold(struct wf_schedule *s, struct wf_route from, const struct wf_buffer *out, const char *operand,
                 bool arrival_is_left)
{
    post_receive(s, from, out,
                 &(struct wf_fold){s->reduction->combine, operand, s->reduction->element, arrival_is_left});
}

void wf_run_copy(struct wf_schedule *s, const struct wf_buffer *to, const struct wf_buffer *from)
{
    if (WF_UNLIKELY(s->status)) return;
    if (WF_UNLIKELY(to->bytes != from->bytes))
        wf_schedule_fail(s, wf_fail(WF_ERR_TRUNCATE, "this rank gives %zu bytes for a block where it takes %zu",
                                    from->bytes, to->bytes));
    else if (to->base != from->base || to->layout != from->layout)
        wf_buffer_copy(to, from, to->bytes);
}

wf_status wf_schedule_apply(const struct wf_schedule *s, const struct wf_buffer *out, const char *left,
                            const char *right)
{
    struct wf_buffer operands[] = {wf_bytes(left, out->bytes), wf_bytes(right, out->bytes)};
    return wf_reduction_apply(s->reduction, out, &operands[0], &operands[1]);
}

void wf_run_reduce(struct wf_schedule *s, const struct wf_buffer *out, const char *left, const char *right)
{
    if (WF_UNLIKELY(s->status)) return;
    bool calls_user = !s->reduction->combine;
    if (calls_user) wf_baton_give();
    wf_status status = wf_schedule_apply(s, out, left, right);
    if (calls_user) wf_baton_take();
    if (WF_UNLIKELY(status)) wf_schedule_fail(s, status);
}

void wf_step_reduce(struct wf_schedule *s, struct wf_buffer out, const char *left, const char *right)
{
    if (out.bytes == 0) return;
    if (WF_UNLIKELY(s->recording))
        wf_record(s, &(struct wf_step){.kind = WF_STEP_REDUCE, .buffer = out, .left = left, .right = right});
    else
        wf_run_reduce(s, &out, left, right);
}

static char *spare_room(struct wf_schedule *s, size_t bytes)
{
    if (bytes > s->spare_bytes) {
        s->spare = wf_scratch(s, bytes);
        s->spare_bytes = bytes;
    }
    return s->spare;
}

/* Users' functions overwrite their right operand, so an arrival that is one goes straight to `out` if it can. */
static WF_NOINLINE void receive_then_reduce(struct wf_schedule *s, struct wf_route from, struct wf_buffer out,
                                            const char *operand, bool arrival_is_left)
{
    char *arrival = !arrival_is_left && out.base != operand ? out.base : spare_room(s, out.bytes);
    wf_step_receive(s, from, wf_bytes(arrival, out.bytes));
    wf_step_wait(s);
    wf_step_reduce(s, out, arrival_is_left ? arrival : operand, arrival_is_left ? operand : arrival);
}

void wf_step_fold(struct wf_schedule *s, struct wf_route from, struct wf_buffer out, const char *operand,
                  bool arrival_is_left)
{
    if (WF_UNLIKELY(out.bytes == 0 || !s->reduction->foldable)) {
        receive_then_reduce(s, from, out, operand, arrival_is_left);
        return;
    }
    if (WF_UNLIKELY(s->recording))
        wf_record(s, &(struct wf_step){.kind = WF_STEP_FOLD,
                                       .route = from,
                                       .buffer = out,
                                       .operand = operand,
                                       .arrival_is_left = arrival_is_left});
    else
        wf_run_fold(s, from, &out, operand, arrival_is_left);
    wf_step_wait(s);
}

void wf_step_objection(struct wf_schedule *s, struct wf_route to)
{
    if (WF_UNLIKELY(s->recording))
        wf_record(s, &(struct wf_step){.kind = WF_STEP_OBJECTION, .route = to});
    else
        wf_run_objection(s, to);
}

void wf_run_require_zero(struct wf_schedule *s, const char *tally)
{
    if (!s->status && memcmp(tally, &(uint64_t){0}, sizeof(uint64_t)) != 0)
        wf_schedule_fail(s, wf_fail(WF_ERR_TRUNCATE, "some block is empty at one end only"));
}

void wf_step_require_zero(struct wf_schedule *s, const char *tally)
{
    if (s->recording)
        wf_record(s, &(struct wf_step){.kind = WF_STEP_REQUIRE_ZERO, .left = tally});
    else
        wf_run_require_zero(s, tally);
}

bool wf_step_if_agreed(struct wf_schedule *s)
{
    if (!s->recording) return s->status != WF_ERR_TRUNCATE;
    wf_record(s, &(struct wf_step){.kind = WF_STEP_IF_AGREED});
    return true;
}

void wf_step_end_if(struct wf_schedule *s)
{
    if (s->recording) wf_record(s, &(struct wf_step){.kind = WF_STEP_END_IF});
}
