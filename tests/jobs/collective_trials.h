/* Random calls of every collective, and the naive account of what each must leave in memory. */
#pragma once

#include <mpi.h>
#include <string.h>

#include "check.h"

enum { MOST = 17, GUARD = 4 };
enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };
enum layout { PLAIN, VARYING, MIXED };
enum { EVERYBODY = -1 };

/* One buffer argument. Elements are 64-bit words, every one or every other one. */
struct side {
    uint64_t *data, *initial, *expected;
    size_t words;
    int counts[MOST], displacements[MOST], starts[MOST], steps[MOST];
    MPI_Datatype types[MOST];
};

struct trial {
    const char *name;
    MPI_Comm comm;
    MPI_Request request;
    uint64_t seed;    /* The same at all ranks. */
    uint64_t private; /* For what each rank may choose by itself. */
    enum form form;
    bool inter, in_place, may_be_empty;
    int rank, size, peers;
    int half, peer_half; /* 0 or 1 in an intercommunicator. */
    int count, root;
    bool is_root, is_leaf;
    struct side send, receive;
};

#define CALL(t, Name, Iname, ...)                                                                                      \
    ((t)->form == BLOCKING      ? MPI_##Name(__VA_ARGS__)                                                              \
     : (t)->form == NONBLOCKING ? MPI_##Iname(__VA_ARGS__, &(t)->request)                                              \
                                : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &(t)->request))

static uint64_t shared(const struct trial *t, int a, int b, int c, int d)
{
    uint64_t state = t->seed + (((((uint64_t)a * 64 + b) * 64 + c) << 32) + d);
    return random_next(&state);
}

/* How many elements a rank of one half has for a rank, in the "v" forms. */
static int varied(const struct trial *t, int half, int from, int to)
{
    if (t->in_place && to != EVERYBODY && from > to) return varied(t, half, to, from);
    uint64_t bits = shared(t, half, from, to, -1);
    return t->may_be_empty && bits % 4 == 0 ? 0 : t->count + (int)(bits / 4 % 3);
}

static MPI_Datatype type_of_step(int step)
{
    MPI_Datatype type = MPI_UINT64_T;
    if (step == 1) return type;
    MPI_Type_create_resized(MPI_UINT64_T, 0, step * 8, &type);
    MPI_Type_commit(&type);
    return type;
}

/* The counts have been set. Listed blocks may have gaps between them, and run backwards. */
static void lay_out(struct trial *t, struct side *side, int blocks, enum layout layout, int step)
{
    bool scattered = layout != PLAIN && random_below(&t->private, 2);
    int at = 0;
    for (int i = 0; i < blocks; i++) {
        int block = scattered ? blocks - 1 - i : i;
        if (layout == MIXED) step = 1 + random_below(&t->private, 2);
        if (scattered) at += step * random_below(&t->private, 3);
        if (layout == MIXED || block == 0) side->types[block] = type_of_step(step);
        side->steps[block] = step;
        side->starts[block] = at;
        side->displacements[block] = layout == MIXED ? at * 8 : at / step;
        at += step * side->counts[block];
    }
    side->words = at + 2 * GUARD;
    side->data = (uint64_t *)allocate(3 * side->words * 8) + GUARD;
    side->initial = side->data + side->words;
    side->expected = side->initial + side->words;
}

static int any_step(struct trial *t)
{
    return random_below(&t->private, 3) ? 1 : 2;
}

static void one_block(struct trial *t, struct side *side, int count, int step)
{
    side->counts[0] = count;
    lay_out(t, side, 1, PLAIN, step);
}

static void fill(const struct trial *t, struct side *side, uint64_t *image, int block, int half, int from, int to)
{
    for (int i = 0; i < side->counts[block]; i++)
        image[side->starts[block] + i * side->steps[block]] = shared(t, half, from, to, i);
}

static void expect(const struct trial *t, struct side *side, int block, int half, int from, int to)
{
    fill(t, side, side->expected, block, half, from, to);
}

/* What is provided must stay, unless something else is expected afterwards. */
static void provide(const struct trial *t, struct side *side, int block, int to)
{
    fill(t, side, side->data, block, t->half, t->rank, to);
    fill(t, side, side->initial, block, t->half, t->rank, to);
    expect(t, side, block, t->half, t->rank, to);
}

#define ONE(side) (side).data, (side).counts[0], (side).types[0]
#define SOME(side) (side).data, (side).counts, (side).displacements, (side).types[0]
#define EACH(side) (side).data, (side).counts, (side).displacements, (side).types

/* Of an unused side, the arguments are null; this makes its buffer MPI_IN_PLACE. */
static void use_in_place(struct side *side)
{
    side->data = MPI_IN_PLACE;
}

static int barrier(struct trial *t, enum layout layout)
{
    (void)layout;
    return CALL(t, Barrier, Ibarrier, t->comm);
}

static int bcast(struct trial *t, enum layout layout)
{
    (void)layout;
    struct side *side = &t->receive;
    if (t->is_root || t->is_leaf) one_block(t, side, t->count, any_step(t));
    if (t->is_root)
        provide(t, side, 0, EVERYBODY);
    else if (t->is_leaf)
        expect(t, side, 0, t->peer_half, t->root, EVERYBODY);
    return CALL(t, Bcast, Ibcast, ONE(*side), t->root, t->comm);
}

static int count_of_rank(const struct trial *t, enum layout layout, int half, int rank)
{
    return layout == PLAIN ? t->count : varied(t, half, rank, EVERYBODY);
}

static void block_for_each_peer(struct trial *t, struct side *side, enum layout layout)
{
    for (int peer = 0; peer < t->peers; peer++) side->counts[peer] = count_of_rank(t, layout, t->peer_half, peer);
    lay_out(t, side, t->peers, layout, any_step(t));
}

static void prepare_gather(struct trial *t, enum layout layout, bool gives, bool gets)
{
    if (gets) block_for_each_peer(t, &t->receive, layout);
    for (int peer = 0; gets && peer < t->peers; peer++) expect(t, &t->receive, peer, t->peer_half, peer, EVERYBODY);
    if (gets && t->in_place) {
        provide(t, &t->receive, t->rank, EVERYBODY);
        use_in_place(&t->send);
    } else if (gives) {
        one_block(t, &t->send, count_of_rank(t, layout, t->half, t->rank), any_step(t));
        provide(t, &t->send, 0, EVERYBODY);
    }
}

static int gather(struct trial *t, enum layout layout)
{
    prepare_gather(t, layout, t->is_leaf, t->is_root);
    if (layout == PLAIN) return CALL(t, Gather, Igather, ONE(t->send), ONE(t->receive), t->root, t->comm);
    return CALL(t, Gatherv, Igatherv, ONE(t->send), SOME(t->receive), t->root, t->comm);
}

static int allgather(struct trial *t, enum layout layout)
{
    prepare_gather(t, layout, true, true);
    if (layout == PLAIN) return CALL(t, Allgather, Iallgather, ONE(t->send), ONE(t->receive), t->comm);
    return CALL(t, Allgatherv, Iallgatherv, ONE(t->send), SOME(t->receive), t->comm);
}

static int scatter(struct trial *t, enum layout layout)
{
    if (t->is_root) block_for_each_peer(t, &t->send, layout);
    for (int peer = 0; t->is_root && peer < t->peers; peer++) provide(t, &t->send, peer, peer);
    if (t->is_root && t->in_place) {
        use_in_place(&t->receive);
    } else if (t->is_leaf) {
        one_block(t, &t->receive, count_of_rank(t, layout, t->half, t->rank), any_step(t));
        expect(t, &t->receive, 0, t->peer_half, t->root, t->rank);
    }
    if (layout == PLAIN) return CALL(t, Scatter, Iscatter, ONE(t->send), ONE(t->receive), t->root, t->comm);
    return CALL(t, Scatterv, Iscatterv, SOME(t->send), ONE(t->receive), t->root, t->comm);
}

static int alltoall(struct trial *t, enum layout layout)
{
    for (int peer = 0; peer < t->peers; peer++) {
        t->send.counts[peer] = layout == PLAIN ? t->count : varied(t, t->half, t->rank, peer);
        t->receive.counts[peer] = layout == PLAIN ? t->count : varied(t, t->peer_half, peer, t->rank);
    }
    lay_out(t, &t->receive, t->peers, layout, any_step(t));
    if (t->in_place)
        use_in_place(&t->send);
    else
        lay_out(t, &t->send, t->peers, layout, any_step(t));
    for (int peer = 0; peer < t->peers; peer++) {
        provide(t, t->in_place ? &t->receive : &t->send, peer, peer);
        expect(t, &t->receive, peer, t->peer_half, peer, t->rank);
    }
    if (layout == PLAIN) return CALL(t, Alltoall, Ialltoall, ONE(t->send), ONE(t->receive), t->comm);
    if (layout == VARYING) return CALL(t, Alltoallv, Ialltoallv, SOME(t->send), SOME(t->receive), t->comm);
    return CALL(t, Alltoallw, Ialltoallw, EACH (t->send), EACH (t->receive), t->comm);
}

static uint64_t add(uint64_t left, uint64_t right)
{
    return left + right;
}

/* The words are maps x -> ax + b with odd a, whose composition is associative but not commutative. */
static uint64_t compose(uint64_t left, uint64_t right)
{
    uint32_t a = (uint32_t)(right >> 32) | 1;
    return (uint64_t)(a * ((uint32_t)(left >> 32) | 1)) << 32 | (uint32_t)(a * (uint32_t)left + (uint32_t)right);
}

static void apply(uint64_t (*op)(uint64_t, uint64_t), const uint64_t *in, uint64_t *inout, int count, MPI_Datatype type)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    for (MPI_Aint i = 0; i < count * extent / 8; i += extent / 8) inout[i] = op(in[i], inout[i]);
}

static void user_add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(add, in, inout, *count, *type);
}

static void user_compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(compose, in, inout, *count, *type);
}

struct reduction {
    int gives, gets; /* Elements; negative if the buffer is not used. */
    int first;       /* The first element of the result that it gets. */
    int ranks;       /* How many contribute to that. */
    MPI_Op op;
    MPI_Datatype type;
};

static void expect_reduction(struct trial *t, const struct reduction *r, uint64_t (*op)(uint64_t, uint64_t), int step)
{
    for (int i = 0; i < r->gets && r->ranks; i++) {
        uint64_t value = shared(t, t->peer_half, 0, EVERYBODY, r->first + i);
        for (int rank = 1; rank < r->ranks; rank++)
            value = op(value, shared(t, t->peer_half, rank, EVERYBODY, r->first + i));
        t->receive.expected[i * step] = value;
    }
}

static void prepare_reduction(struct trial *t, struct reduction *r)
{
    int kind = (int)(shared(t, 2, 0, 0, 0) % 4), step = shared(t, 2, 1, 0, 0) % 3 ? 1 : 2;
    r->op = MPI_SUM;
    if (kind < 2) MPI_Op_create(kind ? user_add : user_compose, kind, &r->op);
    bool in_place = t->in_place && r->gets >= 0;
    if (r->gets >= 0) one_block(t, &t->receive, in_place ? r->gives : r->gets, step);
    if (in_place)
        use_in_place(&t->send);
    else if (r->gives >= 0)
        one_block(t, &t->send, r->gives, step);
    if (r->gives >= 0) provide(t, in_place ? &t->receive : &t->send, 0, EVERYBODY);
    expect_reduction(t, r, kind ? add : compose, step);
    r->type = r->gets >= 0 ? t->receive.types[0] : t->send.types[0];
}

/* The operation goes at once, so a request has to keep it. */
static int reduced(struct reduction *r, int code)
{
    if (r->op != MPI_SUM) MPI_Op_free(&r->op);
    return code;
}

#define OPERANDS(t, r, count) (t)->send.data, (t)->receive.data, count, (r).type, (r).op

static int reduce(struct trial *t, enum layout layout)
{
    (void)layout;
    struct reduction r = {.gives = t->is_leaf ? t->count : -1, .gets = t->is_root ? t->count : -1, .ranks = t->peers};
    prepare_reduction(t, &r);
    return reduced(&r, CALL(t, Reduce, Ireduce, OPERANDS(t, r, t->count), t->root, t->comm));
}

static int allreduce(struct trial *t, enum layout layout)
{
    (void)layout;
    struct reduction r = {.gives = t->count, .gets = t->count, .ranks = t->peers};
    prepare_reduction(t, &r);
    return reduced(&r, CALL(t, Allreduce, Iallreduce, OPERANDS(t, r, t->count), t->comm));
}

static int scan(struct trial *t, enum layout layout)
{
    (void)layout;
    struct reduction r = {.gives = t->count, .gets = t->count, .ranks = t->rank + 1};
    prepare_reduction(t, &r);
    return reduced(&r, CALL(t, Scan, Iscan, OPERANDS(t, r, t->count), t->comm));
}

static int exscan(struct trial *t, enum layout layout)
{
    (void)layout;
    struct reduction r = {.gives = t->count, .gets = t->rank || t->in_place ? t->count : -1, .ranks = t->rank};
    prepare_reduction(t, &r);
    return reduced(&r, CALL(t, Exscan, Iexscan, OPERANDS(t, r, t->count), t->comm));
}

/* Both halves of an intercommunicator must have the same total, so in the "v" form ranks only trade elements. */
static int reduce_scatter(struct trial *t, enum layout layout)
{
    int counts[MOST], each = t->inter ? t->count * t->peers : t->count;
    for (int rank = 0; rank < MOST; rank++) counts[rank] = each;
    for (int rank = 1; layout != PLAIN && rank < t->size; rank++) {
        int traded = (int)(shared(t, t->half, rank, 0, -1) % 3) * each / 2;
        counts[rank] -= traded;
        counts[rank - 1] += traded;
    }
    struct reduction r = {.gives = each * t->size, .gets = counts[t->rank], .ranks = t->peers};
    for (int rank = 0; rank < t->rank; rank++) r.first += counts[rank];
    prepare_reduction(t, &r);
    if (layout != PLAIN) return reduced(&r, CALL(t, Reduce_scatter, Ireduce_scatter, OPERANDS(t, r, counts), t->comm));
    return reduced(&r, CALL(t, Reduce_scatter_block, Ireduce_scatter_block, OPERANDS(t, r, each), t->comm));
}

static const struct collective {
    const char *name;
    int (*call)(struct trial *t, enum layout layout);
    enum layout layout;
    bool intra_only;
} collectives[] = {
    {"barrier", barrier, PLAIN, false},
    {"bcast", bcast, PLAIN, false},
    {"gather", gather, PLAIN, false},
    {"gatherv", gather, VARYING, false},
    {"scatter", scatter, PLAIN, false},
    {"scatterv", scatter, VARYING, false},
    {"allgather", allgather, PLAIN, false},
    {"allgatherv", allgather, VARYING, false},
    {"alltoall", alltoall, PLAIN, false},
    {"alltoallv", alltoall, VARYING, false},
    {"alltoallw", alltoall, MIXED, false},
    {"reduce", reduce, PLAIN, false},
    {"allreduce", allreduce, PLAIN, false},
    {"reduce_scatter_block", reduce_scatter, PLAIN, false},
    {"reduce_scatter", reduce_scatter, VARYING, false},
    {"scan", scan, PLAIN, true},
    {"exscan", exscan, PLAIN, true},
};

/* In an intercommunicator the root is in `root_half`. */
static void choose_root(struct trial *t, int root_half, uint64_t bits)
{
    bool root_is_here = !t->inter || t->half == root_half;
    t->root = (int)(bits % (uint64_t)(root_is_here ? t->size : t->peers));
    t->is_root = root_is_here && t->root == t->rank;
    t->is_leaf = !t->inter || !root_is_here;
    if (!t->is_leaf) t->root = t->is_root ? MPI_ROOT : MPI_PROC_NULL;
}

static void trial_begin(struct trial *t, MPI_Comm comm, int half, uint64_t seed)
{
    int inter;
    MPI_Comm_test_inter(comm, &inter);
    *t = (struct trial){.comm = comm, .request = MPI_REQUEST_NULL, .seed = random_next(&seed), .inter = inter};
    MPI_Comm_rank(comm, &t->rank);
    MPI_Comm_size(comm, &t->size);
    (inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &t->peers);
    t->half = inter ? half : 0;
    t->peer_half = inter ? !half : 0;
    t->private = shared(t, 3, t->half, t->rank, 0);
    t->form = (enum form)random_below(&seed, FORMS);
    t->in_place = random_below(&seed, 3) == 0 && !inter;
    t->may_be_empty = true;
    choose_root(t, (int)(t->seed % 2), random_next(&seed));
    for (int i = 0; i < MOST; i++) t->send.types[i] = t->receive.types[i] = MPI_DATATYPE_NULL;
}

static void free_types(struct side *side)
{
    for (int i = 0; i < MOST; i++)
        if (side->types[i] != MPI_DATATYPE_NULL && side->types[i] != MPI_UINT64_T) MPI_Type_free(&side->types[i]);
}

/* The datatypes go at once, so a request has to keep them. */
static int trial_call(struct trial *t, const struct collective *collective)
{
    t->name = collective->name;
    int code = collective->call(t, collective->layout);
    free_types(&t->send);
    free_types(&t->receive);
    return code;
}

static bool is_as_expected(const struct side *side)
{
    return !side->words || memcmp(side->data - GUARD, side->expected - GUARD, side->words * 8) == 0;
}

static bool guards_hold(const struct side *side)
{
    static const uint64_t zeros[GUARD];
    return !side->words || (memcmp(side->data - GUARD, zeros, sizeof zeros) == 0 &&
                            memcmp(side->initial - 2 * GUARD, zeros, sizeof zeros) == 0);
}

static void trial_rewind(struct trial *t)
{
    if (t->receive.words) memcpy(t->receive.data - GUARD, t->receive.initial - GUARD, t->receive.words * 8);
}

static void trial_end(struct trial *t)
{
    if (t->request != MPI_REQUEST_NULL) MPI_Request_free(&t->request);
    if (t->send.words) free(t->send.data - GUARD);
    if (t->receive.words) free(t->receive.data - GUARD);
}
