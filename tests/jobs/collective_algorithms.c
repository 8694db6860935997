// ranks: 17
/* Every algorithm against a naive reference, on every size from 1 to 17 and between the halves of every split.
 * An argument asks for that many passes, each with new seeds. */
#include <math.h>

#include "collective_trials.h"
#include "collectives/algorithms/patterns.h"
#include "engine/baton.h"
#include "engine/engine.h"

static const int hosts_in_order[MOST] = {0, 0, 0, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4, 4, 4, 4, 4};
static const int hosts_in_turn[MOST] = {2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 7};
static const int four_to_a_cpu[MOST] = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3};

/* With `low` limits, data of up to SHORT elements is short and no team is small. */
enum { SHORT = 4 };

static const struct machine {
    const char *name;
    bool low;
    int direct_ranks, cpus;
    const int *hosts, *shared_cpus;
} machines[] = {
    {"as it is", false, 0, WF_CPUS_AS_THEY_ARE, NULL, NULL},
    {"trees and butterflies", true, 1, WF_CPUS_ENOUGH, NULL, NULL},
    {"direct", true, MOST, WF_CPUS_ENOUGH, NULL, NULL},
    {"crowded", true, 4, WF_CPUS_TOO_FEW, NULL, NULL},
    {"four to a CPU", true, 4, WF_CPUS_TOO_FEW, NULL, four_to_a_cpu},
    {"hosts in order", true, 1, WF_CPUS_ENOUGH, hosts_in_order, NULL},
    {"hosts in turn", true, 3, WF_CPUS_TOO_FEW, hosts_in_turn, NULL},
};

static const struct machine *machine;
static struct wf_tuning usual;
static int world_rank;

static void pretend(const struct machine *chosen)
{
    machine = chosen;
    size_t bytes = SHORT * sizeof(uint64_t);
    struct wf_tuning low = {.few_ranks = 1,
                            .direct_ranks = machine->direct_ranks,
                            .crowded_direct_ranks = machine->direct_ranks,
                            .direct_piece_ranks = machine->direct_ranks * machine->direct_ranks,
                            .dense_ranks = 5,
                            .bcast_bytes = bytes,
                            .reduce_bytes = bytes,
                            .allreduce_bytes = bytes,
                            .direct_allreduce_bytes = bytes,
                            .by_cpu_allreduce_bytes = bytes,
                            .pair_allreduce_bytes = bytes,
                            .gather_block_bytes = bytes,
                            .alltoall_block_bytes = bytes,
                            .scan_piece_bytes = 8,
                            .window = 7,
                            .in_place_bytes = 100,
                            .hosts = machine->hosts,
                            .cpus = machine->cpus,
                            .shared_cpus = machine->shared_cpus};
    wf_tuning = machine->low ? low : usual;
}

static void require(bool holds, const char *what, const struct trial *t)
{
    if (holds) return;
    fprintf(stderr, "%s: %s in %s (form %d, in place %d, count %d, root %d) at rank %d of %d with %d peers, inter %d\n",
            machine->name, what, t->name, t->form, t->in_place, t->count, t->root, t->rank, t->size, t->peers,
            t->inter);
    _Exit(1);
}

static void verify(const struct trial *t)
{
    require(is_as_expected(&t->send), "changed input", t);
    require(is_as_expected(&t->receive), "wrong result", t);
}

/* The longest is more than the engine sends without asking first. It would take too long to send that from each rank to
 * each. */
static int any_count(const struct collective *collective, uint64_t *state)
{
    bool square = collective->call == alltoall || collective->call == allgather || collective->call == reduce_scatter;
    if (random_below(state, 40) == 0) return square ? 70 : 9000;
    return random_below(state, 2) ? random_below(state, SHORT + 1) : random_below(state, 50);
}

static int run(struct trial *t)
{
    if (t->form == PERSISTENT) MPI_Start(&t->request);
    return MPI_Wait(&t->request, MPI_STATUS_IGNORE);
}

/* All the calls are made before any request is waited for, and ranks start the persistent ones in different orders. */
static void try_all_at_once(MPI_Comm comm, int half, uint64_t state)
{
    struct trial trials[LENGTH(collectives)];
    int count = 0;
    for (size_t i = 0; i < LENGTH(collectives); i++) {
        struct trial *t = &trials[count];
        trial_begin(t, comm, half, random_next(&state));
        if (t->inter && collectives[i].intra_only) continue;
        t->count = any_count(&collectives[i], &state);
        require(trial_call(t, &collectives[i]) == MPI_SUCCESS, "failure", t);
        count++;
    }
    for (int i = 0; i < count; i++) {
        struct trial *t = &trials[(i + world_rank) % count];
        if (t->form == PERSISTENT) MPI_Start(&t->request);
    }
    for (int i = 0; i < count; i++) {
        struct trial *t = &trials[(2 * world_rank + count - i) % count];
        require(MPI_Wait(&t->request, MPI_STATUS_IGNORE) == MPI_SUCCESS, "late failure", t);
        verify(t);
    }
    for (struct trial *t = trials; t < trials + count; t++) {
        if (t->form == PERSISTENT && random_below(&state, 2)) {
            trial_rewind(t);
            require(run(t) == MPI_SUCCESS, "failure at the second start", t);
            verify(t);
        }
        trial_end(t);
    }
}

/* Some ranks have another count. Some short counts are just what a long algorithm would send first. */
static int disagree(struct trial *t, const struct collective *collective, uint64_t *state)
{
    static const int pairs[][2] = {{0, 3}, {0, 40}, {1, 2}, {SHORT, 2 * SHORT}, {2, 32}, {20, 21}, {3, 60}};
    const int *pair = pairs[random_below(state, LENGTH(pairs))];
    int leaves = t->is_leaf ? t->size : t->peers, odd = random_below(state, leaves),
        odder = random_below(state, leaves);
    bool differs = t->is_leaf && (t->rank == odd || (t->rank == odder && leaves > 2));
    t->count = pair[differs ^ random_below(state, 2)];
    t->may_be_empty = false;
    int code = trial_call(t, collective);
    return t->form == BLOCKING ? code : run(t);
}

/* Sets a bit for each collective that failed here. */
static unsigned try_disagreements(MPI_Comm comm, int half, uint64_t state, unsigned *tried)
{
    unsigned failed = 0;
    for (size_t i = 1; i < LENGTH(collectives); i++) {
        struct trial t;
        trial_begin(&t, comm, half, random_next(&state));
        if (random_below(&state, 2) || (t.inter ? collectives[i].intra_only : t.size == 1)) continue;
        int class;
        MPI_Error_class(disagree(&t, &collectives[i], &state), &class);
        require(class == MPI_SUCCESS || class == MPI_ERR_TRUNCATE, "wrong error", &t);
        require(is_as_expected(&t.send) && guards_hold(&t.receive), "corruption", &t);
        require(class || collectives[i].call != allreduce || t.inter, "no error", &t);
        *tried |= 1U << i;
        failed |= class ? 1U << i : 0;
        trial_end(&t);
    }
    return failed;
}

static void try_everything(MPI_Comm comm, MPI_Comm all, int half, uint64_t seed)
{
    try_all_at_once(comm, half, seed);
    unsigned tried = 0, failed = try_disagreements(comm, half, ~seed, &tried);
    MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_UNSIGNED, MPI_BOR, all);
    CHECK_EQUAL(failed, tried);
}

/* The halves have `lower` and the remaining ranks, in the world's order or backwards. */
static void try_split(int lower, uint64_t *state)
{
    MPI_Comm own, inter;
    int half = world_rank >= lower;
    MPI_Comm_split(MPI_COMM_WORLD, half, lower % 2 ? world_rank : -world_rank, &own);
    int leaders[] = {lower % 2 ? 0 : lower - 1, lower % 2 ? lower : MOST - 1};
    if (lower) MPI_Intercomm_create(own, 0, MPI_COMM_WORLD, leaders[!half], 0, &inter);
    for (size_t i = 0; i < LENGTH(machines); i++) {
        pretend(&machines[i]);
        try_everything(own, own, 0, random_next(state) + half);
        uint64_t seed = random_next(state);
        if (lower && (lower + i) % 3 == 0) try_everything(inter, MPI_COMM_WORLD, half, seed);
    }
    pretend(&machines[0]);
    if (lower) MPI_Comm_free(&inter);
    MPI_Comm_free(&own);
}

/* On one host, a sum gets the same bits whatever the algorithm. */
static void sums_keep_their_bits(int size)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank < size, 0, &comm);
    uint64_t state = world_rank;
    double terms[40], sums[LENGTH(terms)], first[LENGTH(terms)];
    for (size_t i = 0; i < LENGTH(terms); i++) terms[i] = ldexp(random_below(&state, 1 << 30) / 7.0 - 7e7, world_rank);
    MPI_Allreduce(terms, first, LENGTH(terms), MPI_DOUBLE, MPI_SUM, comm);
    MPI_Bcast(first, LENGTH(terms), MPI_DOUBLE, 0, comm);
    for (size_t i = 0; !machines[i].hosts; i++) {
        pretend(&machines[i]);
        for (int count = SHORT; count <= 10 * SHORT; count *= 10) {
            MPI_Allreduce(terms, sums, count, MPI_DOUBLE, MPI_SUM, comm);
            for (int at = 0; at < count; at++) CHECK(sums[at] == first[at]);
        }
    }
    pretend(&machines[0]);
    MPI_Comm_free(&comm);
}

/* One rank acts as if it had found a peer dead. Everybody else depends on it, mostly by way of others. */
static void failure_reaches_everybody(int witness, size_t count)
{
    uint64_t words[10 * SHORT] = {0};
    struct wf_reduction sum;
    CHECK(wf_reduction_resolve(WF_OP(SUM), WF_DATATYPE(UINT64_T), &sum) == WF_OK);
    wf_baton_take();
    static uint64_t context = 0x7e57c0de0000;
    struct wf_comm *comm = wf_comm_new(context += 2, wf_engine.world, NULL);
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, &sum, NULL);
    if (world_rank == witness) wf_schedule_fail(s, wf_fail(WF_ERR_PEER, "a peer died"));
    struct wf_team team = wf_local_team(s, 3);
    wf_team_reduce(s, &team, (struct wf_vector){(char *)words, (char *)words, count * sizeof *words});
    wf_team_bcast(s, &team, wf_bytes(words, count * sizeof *words));
    CHECK_EQUAL(wf_schedule_end(s, NULL), WF_ERR_PEER);
    wf_comm_release(comm);
    wf_baton_give();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    usual = wf_tuning;
    uint64_t state = 1;
    for (long passes = argc > 1 ? strtol(argv[1], NULL, 10) : 1; passes > 0; passes--)
        for (int lower = 0; lower <= MOST / 2; lower++) try_split(lower, &state);
    sums_keep_their_bits(7);
    sums_keep_their_bits(11);
    sums_keep_their_bits(16);
    for (size_t i = 0; i < LENGTH(machines); i++) {
        pretend(&machines[i]);
        failure_reaches_everybody(random_below(&state, MOST), SHORT);
        failure_reaches_everybody(random_below(&state, MOST), 10 * SHORT);
    }
    pretend(&machines[0]);
    return MPI_Finalize();
}
