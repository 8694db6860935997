/* Which links are checked: all between a few hosts, and for each of many hosts a number that grows as the logarithm. */
#include <stdlib.h>

#include "api/tools/weft/commands.h"
#include "api/tools/weft/doctor.h"

enum { MOST_HOSTS_FOR_ALL_PAIRS = 16 };

/* Hosts are numbered in the order of their first ranks. Host h has ranks[first[h]] up to ranks[first[h + 1]]. */
struct layout {
    int hosts;
    int *first, *ranks;
};

static struct layout lay_out(const int *host_of, int size)
{
    struct layout layout = {.first = allocated(calloc((size_t)size + 2, sizeof(int))),
                            .ranks = allocated(calloc((size_t)size, sizeof(int)))};
    int *number = allocated(calloc((size_t)size, sizeof(int))); /* From 1. */
    for (int rank = 0; rank < size; rank++) {
        if (!number[host_of[rank]]) number[host_of[rank]] = ++layout.hosts;
        layout.first[number[host_of[rank]] + 1]++;
    }
    for (int host = 1; host <= layout.hosts; host++) layout.first[host + 1] += layout.first[host];
    for (int rank = 0; rank < size; rank++) layout.ranks[layout.first[number[host_of[rank]]]++] = rank;
    free(number);
    return layout;
}

static int count_on(const struct layout *layout, int host)
{
    return layout->first[host + 1] - layout->first[host];
}

static int rank_on(const struct layout *layout, int host, int place)
{
    return layout->ranks[layout->first[host] + place % count_on(layout, host)];
}

static void add_link(struct plan *plan, int rank, int leader, int follower, bool measured)
{
    if (rank != leader && rank != follower) return;
    plan->links = allocated(reallocarray(plan->links, (size_t)plan->link_count + 1, sizeof *plan->links));
    plan->links[plan->link_count++] =
        (struct link){.other = rank == leader ? follower : leader, .leads = rank == leader, .measured = measured};
}

/* In two halves, in each of which few links share a host, so that they are timed side by side. */
static void add_links_at(struct plan *plan, const struct layout *layout, int rank, int distance)
{
    int count = 2 * distance == layout->hosts ? distance : layout->hosts;
    for (int half = 0; half < 2; half++) {
        for (int host = 0; host < count; host++) {
            int other = (host + distance) % layout->hosts;
            if (host / distance % 2 != half) continue;
            add_link(plan, rank, rank_on(layout, WF_MIN(host, other), 0), rank_on(layout, WF_MAX(host, other), 0),
                     true);
        }
    }
}

/* A firewall may let only some ranks' ports through. */
static void add_links_of_other_ranks(struct plan *plan, const struct layout *layout, int rank)
{
    for (int host = 0; host < layout->hosts && layout->hosts > 1; host++) {
        bool met_before = layout->hosts == 2 && host == 1;
        for (int place = met_before ? count_on(layout, 0) : 1; place < count_on(layout, host); place++)
            add_link(plan, rank, rank_on(layout, host, place), rank_on(layout, (host + 1) % layout->hosts, place),
                     false);
    }
}

struct plan plan_make(const int *host_of, int size, int rank)
{
    struct layout layout = lay_out(host_of, size);
    struct plan plan = {.hosts = layout.hosts, .children = allocated(calloc((size_t)size, sizeof(int)))};
    int host = 0;
    while (host_of[rank_on(&layout, host, 0)] != host_of[rank]) host++;
    bool speaks = rank == rank_on(&layout, host, 0);
    plan.local_ranks = count_on(&layout, host);
    plan.parent = rank == 0 ? -1 : speaks ? 0 : rank_on(&layout, host, 0);
    for (int place = 1; speaks && place < plan.local_ranks; place++)
        plan.children[plan.child_count++] = rank_on(&layout, host, place);
    for (int other = 1; rank == 0 && other < layout.hosts; other++)
        plan.children[plan.child_count++] = rank_on(&layout, other, 0);

    if (count_on(&layout, 0) > 1) add_link(&plan, rank, 0, rank_on(&layout, 0, 1), true);
    for (int distance = 1; 2 * distance <= layout.hosts;
         distance += layout.hosts > MOST_HOSTS_FOR_ALL_PAIRS ? distance : 1)
        add_links_at(&plan, &layout, rank, distance);
    add_links_of_other_ranks(&plan, &layout, rank);
    free(layout.first);
    free(layout.ranks);
    return plan;
}

void plan_free(struct plan *plan)
{
    free(plan->children);
    free(plan->links);
}
