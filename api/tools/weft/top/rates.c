#include "api/tools/weft/top/rates.h"

#include <string.h>

#include "engine/inspect/inspect.h"
#include "engine/inspect/meter.h"
#include "providers-glue/rivals.h"

/* A straggler waits less than half as much as the job's more idle ranks, and by at least this share of the time. */
#define SMALLEST_LAG 0.2
#define NOTABLE_SHARE 0.1
#define BUSY_INTERRUPT 5000 /* In a second. */

enum { MOST_EXAMINED = 8 };

static const struct wf_reading *reading_of(const struct wf_reply *reply)
{
    return reply->kind == WF_REPLY_ANSWERED && reply->bytes == sizeof(struct wf_reading) ? (const void *)reply->body
                                                                                         : NULL;
}

static struct rates compare(const struct wf_reply *before, const struct wf_reply *after)
{
    const struct wf_reading *first = reading_of(before), *last = reading_of(after);
    if (!first || !last || first->watched_since != last->watched_since || last->now <= first->now)
        return (struct rates){.reply = after};
    double seconds = in_seconds(last->now - first->now);
    double waiting = in_seconds(last->waited - first->waited) / seconds;
    return (struct rates){.reply = after,
                          .known = true,
                          .paused = first->paused || last->paused,
                          .sent = (double)(last->sent.messages - first->sent.messages) / seconds,
                          .sent_bytes = (double)(last->sent.bytes - first->sent.bytes) / seconds,
                          .received = (double)(last->received.messages - first->received.messages) / seconds,
                          .received_bytes = (double)(last->received.bytes - first->received.bytes) / seconds,
                          .waiting = WF_MIN(WF_MAX(waiting, 0), 1),
                          .cpu = in_seconds(last->cpu_time - first->cpu_time) / seconds,
                          .unmatched_bytes = last->unmatched_bytes,
                          .core = last->core};
}

struct rates *compare_readings(const struct wf_reply *before, const struct wf_reply *after, int size)
{
    struct rates *rates = scratch((size_t)size, sizeof *rates);
    for (int rank = 0; rank < size; rank++) rates[rank] = compare(&before[rank], &after[rank]);
    return rates;
}

/* ---- Stragglers ---- */

static int compare_shares(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

/* Against the median, so that a few idle ranks, such as a manager, do not make stragglers of all who work. */
rank_list mark_stragglers(struct rates *rates, int size)
{
    LIST(double) shares = {0};
    rank_list stragglers = {0};
    for (int rank = 0; rank < size; rank++)
        if (rates[rank].known && !rates[rank].paused) APPEND(shares, rates[rank].waiting);
    SORT(shares, compare_shares);
    double usual = shares.count ? shares.at[shares.count / 2] : 0;
    for (int rank = 0; rank < size; rank++) {
        struct rates *own = &rates[rank];
        own->straggler = own->known && !own->paused && own->waiting < usual / 2 && own->waiting < usual - SMALLEST_LAG;
        if (own->straggler) APPEND(stragglers, rank);
    }
    return stragglers;
}

static const char *process_text(const struct wf_rivals *rivals, const struct wf_reply *replies, int size, int rank)
{
    if (!rivals->pid || rivals->process_share < NOTABLE_SHARE / 2)
        return rivals->delay_share < 2 * NOTABLE_SHARE
                   ? NULL
                   : phrase("other threads or processes, which keep it off for %.0f%% of the time",
                            100 * rivals->delay_share);
    if (rivals->delay_share < NOTABLE_SHARE && rivals->delay_share > 0) return NULL; /* It was only passing. */
    const char *name = phrase("process %d (%.15s)", rivals->pid, rivals->process);
    for (int other = 0; other < size; other++)
        if (replies[other].pid == rivals->pid && strcmp(replies[other].host, replies[rank].host) == 0)
            name = phrase("rank %d", other);
    return phrase("%s, which takes %.0f%% of it", name, 100 * rivals->process_share);
}

static const char *interrupt_text(const struct wf_rivals *rivals)
{
    if (rivals->interrupts_per_second >= BUSY_INTERRUPT)
        return phrase("interrupt %.63s, which comes %s times a second", rivals->interrupt,
                      count_text(rivals->interrupts_per_second));
    if (rivals->interrupt_share < NOTABLE_SHARE) return NULL;
    return phrase("interrupts, which take %.0f%% of it", 100 * rivals->interrupt_share);
}

void find_rivals(const struct wf_seen_job *job, rank_list stragglers, int64_t patience, struct rates *rates)
{
    stragglers.count = WF_MIN(stragglers.count, MOST_EXAMINED);
    if (!stragglers.count) return;
    struct wf_query query = {.topic = WF_TOPIC_RIVALS, .body = stragglers.at, .bytes = stragglers.count * sizeof(int)};
    struct wf_reply *replies = job_ask(job, query, patience + WF_RIVALS_WATCHED_FOR);
    EACH (rank, stragglers) {
        if (replies[*rank].kind != WF_REPLY_ANSWERED || replies[*rank].bytes != sizeof(struct wf_rivals)) continue;
        const struct wf_rivals *rivals = (const void *)replies[*rank].body;
        const char *process = process_text(rivals, replies, job->size, *rank), *interrupt = interrupt_text(rivals);
        if (process || interrupt)
            rates[*rank].rival = phrase("shares core %d with %s%s%s", rivals->cpu, process ? process : "",
                                        process && interrupt ? ", and with " : "", interrupt ? interrupt : "");
    }
    wf_replies_free(replies, job->size);
}
