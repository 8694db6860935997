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
struct slots {
    char *base;
    size_t bytes;
    int own_member;
    const char *own_value; /* Used where it lies, the first time. */
};

static char *slot_of(const struct slots *slots, int member)
{
    return slots->base + slots->bytes * (size_t)member;
}

static const char *take_value(struct slots *slots, int member)
{
    if (member != slots->own_member) return slot_of(slots, member);
    slots->own_member = WF_NOT_MEMBER;
    return slots->own_value;
}

static void reduce_slots(struct wf_schedule *s, struct slots *slots, int left, int right, char *out)
{
    wf_step_reduce(s, wf_bytes(out, slots->bytes), take_value(slots, left), take_value(slots, right));
}

static bool overlap(const char *a, size_t a_bytes, const char *b, size_t b_bytes)
{
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

void wf_reduce_arrivals(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    struct wf_butterfly butterfly = wf_butterfly_of(team);
    size_t bytes = vector.bytes;
    struct slots slots = {wf_scratch(s, bytes * (size_t)team->size), bytes, team->rank, vector.input};
    for (int member = 0; member < team->size; member++)
        if (member != team->rank) wf_step_receive(s, wf_member(team, member), wf_bytes(slot_of(&slots, member), bytes));
    if (overlap(vector.input, bytes, vector.result, bytes))
        wf_step_copy(s, wf_bytes(slot_of(&slots, team->rank), bytes), wf_bytes(take_value(&slots, team->rank), bytes));
    wf_step_wait(s);
    for (int left = 0; left < 2 * butterfly.shared; left += 2)
        reduce_slots(s, &slots, left, left + 1, slot_of(&slots, left + 1));
    for (int run = 1; run < butterfly.seats; run *= 2) {
        for (int seat = 0; seat < butterfly.seats; seat += 2 * run) {
            int left = wf_first_in_seat(&butterfly, seat + run) - 1,
                right = wf_first_in_seat(&butterfly, seat + 2 * run) - 1;
            reduce_slots(s, &slots, left, right, 2 * run == butterfly.seats ? vector.result : slot_of(&slots, right));
        }
    }
    if (team->size == 1) wf_step_copy(s, wf_bytes(vector.result, bytes), wf_bytes(take_value(&slots, 0), bytes));
}

void wf_reduce_pieces_directly(struct wf_schedule *s, const struct wf_team *team, const char *input, char *result,
                               const struct wf_pieces *pieces)
{
    for (int distance = 1; distance < team->size; distance++) {
        int member = wf_member_at(team, distance);
        wf_step_send(s, wf_member(team, member), wf_piece(input, pieces, member));
    }
    struct wf_buffer own = wf_piece(input, pieces, team->rank);
    if (team->size == 2 && !overlap(input, pieces->bytes, result, own.bytes))
        wf_step_fold(s, wf_member(team, !team->rank), wf_bytes(result, own.bytes), own.base, team->rank);
    else
        wf_reduce_arrivals(s, team, (struct wf_vector){own.base, result, own.bytes});
}
