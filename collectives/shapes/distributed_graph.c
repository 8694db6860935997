/* Brings edges from whoever named them to the processes at their ends.
 *
 * In round k everybody passes to the rank 2^k ahead those notices whose remaining distance has bit k set. So nobody
 * needs to know who has news for it, or to hold anything for every rank, and a failure reaches all. */
#include <limits.h>
#include <stdlib.h>

#include "collectives/communicators/parcel.h"
#include "collectives/shapes/graph.h"
#include "engine/context.h"

/* Tells one end about an edge. */
struct notice {
    int end, other_end, weight;
    int leaves;        /* Whether the edge begins at `end`. */
    int author, index; /* Both ends sort by these, so repeated edges are in the same order at both. */
};

struct pile {
    struct notice *notices;
    size_t count;
};

static wf_status count_edges(const struct wf_edges *edges, int size, int *count)
{
    *count = 0;
    if (edges->source_count < 0) return wf_fail(WF_ERR_ARG, "the number of sources is %d", edges->source_count);
    for (int i = 0; i < edges->source_count; i++) {
        if (edges->degrees[i] < 0) return wf_fail(WF_ERR_ARG, "degrees[%d] is %d", i, edges->degrees[i]);
        if (__builtin_add_overflow(*count, edges->degrees[i], count))
            return wf_fail(WF_ERR_ARG, "the degrees add up to more than %d", INT_MAX);
    }
    wf_status status = wf_shape_check_ranks("sources", edges->sources, edges->source_count, size);
    if (!status) status = wf_shape_check_ranks("destinations", edges->destinations, *count, size);
    return status || !edges->weighted ? status : wf_graph_check_weights(edges->weights, *count);
}

static wf_status grow(struct pile *pile, size_t more)
{
    struct notice *notices = reallocarray(pile->notices, pile->count + more + 1, sizeof *notices);
    if (!notices) return wf_no_memory();
    pile->notices = notices;
    return WF_OK;
}

static wf_status write_notices(const struct wf_comm *comm, const struct wf_edges *edges, struct pile *pile)
{
    int count;
    wf_status status = count_edges(edges, comm->local->size, &count);
    if (!status) status = grow(pile, 2 * (size_t)count);
    if (status) return wf_fail(status, "in rank %d, %s", comm->rank, wf_last_error());
    for (int i = 0, index = 0; i < edges->source_count; i++) {
        for (int stop = index + edges->degrees[i]; index < stop; index++) {
            int from = edges->sources[i], to = edges->destinations[index];
            int weight = edges->weighted ? edges->weights[index] : 0;
            pile->notices[pile->count++] = (struct notice){from, to, weight, true, comm->rank, index};
            pile->notices[pile->count++] = (struct notice){to, from, weight, false, comm->rank, index};
        }
    }
    return WF_OK;
}

/* Moves the notices that leave in this round past the end of the pile. */
static struct wf_parcel set_aside(struct pile *pile, int rank, int size, int hop)
{
    size_t before = pile->count;
    for (size_t i = pile->count; i-- > 0;) {
        struct notice notice = pile->notices[i];
        if (!((notice.end - rank + size) % size & hop)) continue;
        pile->notices[i] = pile->notices[--pile->count];
        pile->notices[pile->count] = notice;
    }
    return (struct wf_parcel){pile->notices + pile->count, (before - pile->count) * sizeof *pile->notices};
}

static wf_status pass_on(struct wf_comm *comm, int hop, wf_status status, struct pile *pile)
{
    int rank = comm->rank, size = comm->local->size;
    struct wf_channel channel = {.comm = comm, .to = (rank + hop) % size, .from = (rank - hop + size) % size};
    struct wf_parcel out = status ? (struct wf_parcel){0} : set_aside(pile, rank, size, hop), in;
    status = wf_parcel_swap(&channel, status, &out, &in);
    size_t arrived = in.size / sizeof *pile->notices;
    if (!status) status = grow(pile, arrived);
    if (!status && arrived) {
        memcpy(pile->notices + pile->count, in.bytes, arrived * sizeof *pile->notices);
        pile->count += arrived;
    }
    free(in.bytes);
    return status;
}

static int compare_notices(const void *left, const void *right)
{
    const struct notice *a = left, *b = right;
    if (a->leaves != b->leaves) return a->leaves - b->leaves;
    return a->author != b->author ? a->author - b->author : a->index - b->index;
}

static wf_status create_from_pile(struct wf_comm *parent, struct pile *pile, bool weighted, struct wf_shaped *made)
{
    if (pile->count > INT_MAX) return wf_fail(WF_ERR_ARG, "more than %d edges meet at one rank", INT_MAX);
    int count = (int)pile->count, in = 0, *ranks = calloc(2 * pile->count + 1, sizeof *ranks);
    if (!ranks) return wf_no_memory();
    int *weights = ranks + count;
    qsort(pile->notices, count, sizeof *pile->notices, compare_notices);
    for (int i = 0; i < count; i++) {
        ranks[i] = pile->notices[i].other_end;
        weights[i] = pile->notices[i].weight;
        in += !pile->notices[i].leaves;
    }
    struct wf_neighbours neighbours = {ranks, ranks + in, in, count - in, .cartesian = false};
    struct wf_weights both = {weights, weights + in};
    wf_status status = wf_graph_create_adjacent(parent, &neighbours, weighted ? &both : NULL, made);
    free(ranks);
    return status;
}

wf_status wf_graph_create_distributed(struct wf_comm *parent, const struct wf_edges *edges, struct wf_shaped *made)
{
    struct wf_comm *shadow;
    struct pile pile = {0};
    wf_status status = wf_comm_make_shadow(parent, "edges", &shadow);
    if (status) return status;
    status = write_notices(parent, edges, &pile);
    for (int hop = 1; hop < parent->local->size; hop *= 2) status = pass_on(shadow, hop, status, &pile);
    wf_comm_release(shadow);
    if (!status) status = create_from_pile(parent, &pile, edges->weighted, made);
    free(pile.notices);
    return status;
}
