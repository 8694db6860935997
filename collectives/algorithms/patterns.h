/* Patterns of messages from which the collectives are built. Each ends its last round unless it says otherwise, and
 * sends the same number of messages along the same routes whatever the size of the data. */
#pragma once

#include "collectives/algorithms/data.h"
#include "collectives/team.h"
#include "collectives/tuning.h"

/* Whole collectives on a team, for the two-level and intercommunicator algorithms. These do choose by size. */

void wf_team_bcast(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer);
void wf_team_gather(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                    const struct wf_buffers *all);

/* Only the root needs a `result`; where others have one, it may be overwritten. The order of the members is kept. */
void wf_team_reduce(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector);
void wf_team_allreduce(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector);

/* Each side of an intercommunicator reduces for the other side's rank 0. */
void wf_reduce_between_sides(struct wf_schedule *s, struct wf_buffer send, struct wf_buffer receive);

/* The two ends of a gather of equal blocks from one side of an intercommunicator to a rank of the other. The sending
 * end leaves its last round open. */
void wf_gather_to_remote(struct wf_schedule *s, struct wf_buffer mine, int root);
void wf_gather_from_remote(struct wf_schedule *s, const struct wf_buffers *all);

/* direct.c: no member passes on another's data. Blocks are indexed by rank in the communicator. */

/* Whether a round in which all send to all beats several smaller rounds. */
static inline bool wf_suits_one_round(const struct wf_team *team, enum wf_spread spread)
{
    return (spread == WF_ONE_HOST && team->size <= wf_tuning.direct_ranks) ||
           (spread == WF_CROWDED && team->size <= wf_tuning.crowded_direct_ranks);
}

/* A block to, or from, every other member, a window at a time. They leave their last round open. */
void wf_fan_out(struct wf_schedule *s, const struct wf_team *team, const struct wf_buffers *blocks);
void wf_fan_in(struct wf_schedule *s, const struct wf_team *team, const struct wf_buffers *blocks);

/* From member 0 to all the others. */
void wf_flat_bcast(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer);

/* Between this process and every peer, itself included. With listed blocks and many peers, empty ones are left out. */
void wf_exchange(struct wf_schedule *s, const struct wf_buffers *send, const struct wf_buffers *receive);
void wf_exchange_in_place(struct wf_schedule *s, const struct wf_buffers *blocks);

/* Whether those two leave out empty blocks. */
static inline bool wf_exchange_is_sparse(const struct wf_comm *comm, const struct wf_buffers *receive)
{
    return receive->list && !wf_comm_is_inter(comm) && comm->local->size > wf_tuning.dense_ranks;
}

/* tree.c: the binomial tree. Below a member are the next ones, up to its wf_subtree_end(). */

static inline int wf_tree_parent(const struct wf_team *team)
{
    return team->rank & (team->rank - 1);
}

static inline int wf_subtree_end(const struct wf_team *team, int member)
{
    return member ? WF_MIN(member + (member & -member), team->size) : team->size;
}

void wf_tree_bcast(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer);
void wf_tree_reduce(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector);

/* `subtree` is where this member's piece lies, followed by those of the members below it. */
void wf_tree_scatter(struct wf_schedule *s, const struct wf_team *team, char *subtree, const struct wf_pieces *pieces);
void wf_tree_gather(struct wf_schedule *s, const struct wf_team *team, char *subtree, const struct wf_pieces *pieces);

/* Empty messages from the leaves to the root. */
void wf_tree_report(struct wf_schedule *s, const struct wf_team *team);

/* In a tree some members never hear of others, so it takes more to keep those with long data from waiting for those
 * with short. The first function of each pair follows a short algorithm that runs down, or up, the tree. The second
 * comes before the long algorithm, and ends like wf_step_if_agreed(). */
void wf_tree_object_upwards(struct wf_schedule *s, const struct wf_team *team);
bool wf_tree_agree_downwards(struct wf_schedule *s, const struct wf_team *team);

void wf_tree_object_downwards(struct wf_schedule *s, const struct wf_team *team);
bool wf_tree_agree_upwards(struct wf_schedule *s, const struct wf_team *team);

/* dissemination.c: in round k each member deals with those 2^k before and after it. */

/* A barrier. Messages go towards higher members. */
void wf_disseminate_signal(struct wf_schedule *s, const struct wf_team *team);

/* Member i starts with piece i of the bytes at `base`, and all end with all. */
void wf_disseminate_pieces(struct wf_schedule *s, const struct wf_team *team, char *base,
                           const struct wf_pieces *pieces, bool root_has_all);

/* butterfly.c: reductions between seats whose numbers differ in one bit. There is a power of two of them, so the first
 * few are shared by two members, of whom the lower acts for both. All these bracket the operands alike. */

struct wf_butterfly {
    const struct wf_team *team;
    int seats, shared;
    int seat;
    bool shares, acts;
};

static inline struct wf_butterfly wf_butterfly_of(const struct wf_team *team)
{
    int seats = 1 << (31 - __builtin_clz((unsigned)team->size)), shared = team->size - seats;
    bool shares = team->rank < 2 * shared;
    return (struct wf_butterfly){.team = team,
                                 .seats = seats,
                                 .shared = shared,
                                 .seat = shares ? team->rank / 2 : team->rank - shared,
                                 .shares = shares,
                                 .acts = !shares || team->rank % 2 == 0};
}

static inline int wf_first_in_seat(const struct wf_butterfly *butterfly, int seat)
{
    return seat + WF_MIN(seat, butterfly->shared);
}

static inline struct wf_route wf_seat(const struct wf_butterfly *butterfly, int seat)
{
    return wf_member(butterfly->team, wf_first_in_seat(butterfly, seat));
}

/* Recursive doubling: whole vectors are swapped. */
void wf_butterfly_allreduce(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector);

/* Recursive halving, with a piece for each seat. Seat i ends with piece wf_mirror_seat(i) of the result, having
 * overwritten other pieces. Those who do not act need no `result`. */
void wf_butterfly_halve(struct wf_schedule *s, const struct wf_butterfly *butterfly, struct wf_vector vector,
                        const struct wf_pieces *pieces);
int wf_mirror_seat(const struct wf_butterfly *butterfly, int seat);

/* Undoes the halving, for member 0 or for all. */
void wf_butterfly_collect(struct wf_schedule *s, const struct wf_butterfly *butterfly, char *result,
                          const struct wf_pieces *pieces, bool for_all);

/* Receives a vector from every other member in the open round, and reduces them as the butterfly would. */
void wf_reduce_arrivals(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector);

/* Sends each member its piece of `input`, and reduces those that arrive into `result`. */
void wf_reduce_pieces_directly(struct wf_schedule *s, const struct wf_team *team, const char *input, char *result,
                               const struct wf_pieces *pieces);

/* A value that is sent on in the very rounds that fold into it. It therefore moves between two places, starting so that
 * the last fold lands in the result. */
struct wf_partial {
    const char *value;
    char *places[2];
    size_t bytes;
    int folds_left;
};

static inline struct wf_partial wf_partial_begin(struct wf_schedule *s, struct wf_vector vector, int folds)
{
    bool in_the_way = vector.input == vector.result && folds % 2;
    char *other = folds > 1 || in_the_way ? wf_scratch(s, vector.bytes) : NULL;
    struct wf_partial partial = {vector.input, {vector.result, other}, vector.bytes, folds};
    if (WF_UNLIKELY(folds == 0 || in_the_way)) {
        partial.value = partial.places[folds % 2];
        wf_step_copy(s, wf_bytes(partial.value, vector.bytes), wf_bytes(vector.input, vector.bytes));
    }
    return partial;
}

static inline void wf_partial_fold(struct wf_schedule *s, struct wf_partial *partial, struct wf_route from,
                                   bool arrival_is_left)
{
    char *place = partial->places[--partial->folds_left & 1];
    wf_step_fold(s, from, wf_bytes(place, partial->bytes), partial->value, arrival_is_left);
    partial->value = place;
}
