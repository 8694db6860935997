/* Reductions on the butterfly. Near seats meet first, so the operands stay in order. */
#include "collectives/algorithms/patterns.h"

static struct wf_route seat_mate(const struct wf_butterfly *butterfly)
{
    return wf_member(butterfly->team, butterfly->team->rank ^ 1);
}

static void share_result(struct wf_schedule *s, const struct wf_butterfly *butterfly, struct wf_buffer result)
{
    if (butterfly->acts)
        wf_step_send(s, seat_mate(butterfly), result);
    else
        wf_step_receive(s, seat_mate(butterfly), result);
    wf_step_wait(s);
}

static void hand_over_input(struct wf_schedule *s, const struct wf_butterfly *butterfly, struct wf_vector vector)
{
    wf_step_send(s, seat_mate(butterfly), wf_bytes(vector.input, vector.bytes));
    wf_step_wait(s);
}

static void double_up(struct wf_schedule *s, const struct wf_butterfly *butterfly, struct wf_vector vector)
{
    int folds = __builtin_ctz((unsigned)butterfly->seats) + butterfly->shares;
    struct wf_partial partial = wf_partial_begin(s, vector, folds);
    if (butterfly->shares) wf_partial_fold(s, &partial, seat_mate(butterfly), false);
    for (int bit = 1; bit < butterfly->seats; bit *= 2) {
        struct wf_route partner = wf_seat(butterfly, butterfly->seat ^ bit);
        wf_step_send(s, partner, wf_bytes(partial.value, vector.bytes));
        wf_partial_fold(s, &partial, partner, butterfly->seat & bit);
    }
}

void wf_butterfly_allreduce(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    struct wf_butterfly butterfly = wf_butterfly_of(team);
    if (butterfly.acts)
        double_up(s, &butterfly, vector);
    else
        hand_over_input(s, &butterfly, vector);
    if (butterfly.shares) share_result(s, &butterfly, wf_bytes(vector.result, vector.bytes));
}

void wf_butterfly_halve(struct wf_schedule *s, const struct wf_butterfly *butterfly, struct wf_vector vector,
                        const struct wf_pieces *pieces)
{
    if (!butterfly->acts) {
        hand_over_input(s, butterfly, vector);
        return;
    }
    const char *partial = vector.input;
    if (butterfly->shares) {
        wf_step_fold(s, seat_mate(butterfly), wf_bytes(vector.result, vector.bytes), partial, false);
        partial = vector.result;
    }
    for (int bit = 1, kept = 0, half = butterfly->seats / 2; half; bit *= 2, half /= 2) {
        struct wf_route partner = wf_seat(butterfly, butterfly->seat ^ bit);
        bool upper = butterfly->seat & bit;
        if (upper) kept += half;
        int given = kept ^ half;
        wf_step_send(s, partner, wf_piece_run(partial, pieces, given, given + half));
        wf_step_fold(s, partner, wf_piece_run(vector.result, pieces, kept, kept + half),
                     wf_piece(partial, pieces, kept).base, upper);
        partial = vector.result;
    }
}

/* The seat's bits in reverse. */
int wf_mirror_seat(const struct wf_butterfly *butterfly, int seat)
{
    int mirror = 0;
    for (int bit = 1; bit < butterfly->seats; bit *= 2) mirror = 2 * mirror + ((seat & bit) != 0);
    return mirror;
}

void wf_butterfly_collect(struct wf_schedule *s, const struct wf_butterfly *butterfly, char *result,
                          const struct wf_pieces *pieces, bool for_all)
{
    int held = wf_mirror_seat(butterfly, butterfly->seat);
    for (int bit = butterfly->seats / 2, count = 1; bit && butterfly->acts; bit /= 2, count *= 2) {
        struct wf_route partner = wf_seat(butterfly, butterfly->seat ^ bit);
        bool upper = butterfly->seat & bit;
        int missing = held ^ count;
        if (for_all || upper) wf_step_send(s, partner, wf_piece_run(result, pieces, held, held + count));
        if (for_all || !upper) wf_step_receive(s, partner, wf_piece_run(result, pieces, missing, missing + count));
        wf_step_wait(s);
        if (upper && !for_all) return;
        held &= ~count;
    }
    if (for_all && butterfly->shares) share_result(s, butterfly, wf_bytes(result, pieces->bytes));
}

/* The value of a run of seats is kept in the slot of its last member, since users' functions overwrite the right. */
static void reduce_slots(struct wf_schedule *s, const struct wf_team *team, char *slots, struct wf_buffer result)
{
    struct wf_butterfly butterfly = wf_butterfly_of(team);
    size_t bytes = result.bytes;
    for (int seat = 0; seat < butterfly.shared; seat++) {
        char *left = slots + 2 * bytes * (size_t)seat;
        wf_step_reduce(s, wf_bytes(left + bytes, bytes), left, left + bytes);
    }
    for (int run = 1; run < butterfly.seats; run *= 2) {
        for (int seat = 0; seat < butterfly.seats; seat += 2 * run) {
            char *left = slots + bytes * (size_t)(wf_first_in_seat(&butterfly, seat + run) - 1);
            char *right = slots + bytes * (size_t)(wf_first_in_seat(&butterfly, seat + 2 * run) - 1);
            wf_step_reduce(s, 2 * run == butterfly.seats ? result : wf_bytes(right, bytes), left, right);
        }
    }
    if (team->size == 1) wf_step_copy(s, result, wf_bytes(slots, bytes));
}

void wf_reduce_arrivals(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    struct wf_pieces pieces = wf_pieces_of_size(vector.bytes, team->size);
    char *slots = wf_scratch(s, pieces.bytes);
    for (int member = 0; member < team->size; member++)
        if (member != team->rank) wf_step_receive(s, wf_member(team, member), wf_piece(slots, &pieces, member));
    wf_step_copy(s, wf_piece(slots, &pieces, team->rank), wf_bytes(vector.input, vector.bytes));
    wf_step_wait(s);
    reduce_slots(s, team, slots, wf_bytes(vector.result, vector.bytes));
}

void wf_reduce_pieces_directly(struct wf_schedule *s, const struct wf_team *team, const char *input, char *result,
                               const struct wf_pieces *pieces)
{
    for (int distance = 1; distance < team->size; distance++) {
        int member = wf_member_at(team, distance);
        wf_step_send(s, wf_member(team, member), wf_piece(input, pieces, member));
    }
    struct wf_buffer own = wf_piece(input, pieces, team->rank);
    wf_reduce_arrivals(s, team, (struct wf_vector){own.base, result, own.bytes});
}
