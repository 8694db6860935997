#include <criterion/criterion.h>
#include <math.h>

#include "collectives/reduction_kernels.h"
#include "tests/jobs/check.h"

enum { COUNT = 150, ROOM = COUNT * 32 + 8 };

/* The reference holds every number in the widest type of its kind, so it is written once. */
struct number {
    wf_int128 whole;
    wf_quad real;
};

static const struct wf_datatype *part_of(const struct wf_datatype *type, size_t part)
{
    return type->family == WF_FAMILY_PAIR ? type->blocks.types[part] : type;
}

static size_t count_parts(const struct wf_datatype *type)
{
    return type->family == WF_FAMILY_PAIR || type->family == WF_FAMILY_COMPLEX ? 2 : 1;
}

static size_t width_of(const struct wf_datatype *type)
{
    return type->family == WF_FAMILY_COMPLEX ? type->size / 2 : type->size;
}

static bool is_real(const struct wf_datatype *type)
{
    return type->scalar >= WF_SCALAR_HALF;
}

#ifdef __FLT16_MANT_DIG__
#define IF_HALF(X) X(HALF, _Float16, real)
#else
#define IF_HALF(X)
#endif
// clang-format off
#define EACH_SCALAR(X) \
    X(INT8, int8_t, whole) X(INT16, int16_t, whole) X(INT32, int32_t, whole) X(INT64, int64_t, whole) \
    X(UINT8, uint8_t, whole) X(UINT16, uint16_t, whole) X(UINT32, uint32_t, whole) X(UINT64, uint64_t, whole) \
    X(INT128, wf_int128, whole) X(FLOAT, float, real) X(DOUBLE, double, real) X(LONG_DOUBLE, long double, real) \
    X(QUAD, wf_quad, real) IF_HALF(X)
// clang-format on

#define STORE(SCALAR, T, field)                                                                                        \
    if (type->scalar == WF_SCALAR_##SCALAR) memcpy(at, &(T){(T)number.field}, bytes);

static char *store(const struct wf_datatype *type, char *at, struct number number)
{
    size_t bytes = type->scalar == WF_SCALAR_LONG_DOUBLE ? WF_LONG_DOUBLE_BYTES : width_of(type);
    memset(at, 0, width_of(type));
    if (number.real != number.real) number.real = NAN;
    EACH_SCALAR(STORE)
    return at + width_of(type);
}

#define LOAD(SCALAR, T, field)                                                                                         \
    if (type->scalar == WF_SCALAR_##SCALAR) number.field = *(T *)memcpy(&(T){0}, at, sizeof(T));

static struct number load(const struct wf_datatype *type, const char *at)
{
    struct number number = {0};
    EACH_SCALAR(LOAD) // NOLINT(bugprone-signed-char-misuse): int8_t is a number here
    return number;
}

/* Reals are small multiples of a quarter, so that every width computes exactly, or else special. */
static struct number random_number(uint64_t *state, bool plain)
{
    static const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN};
    int small = random_below(state, 17) - 8;
    if (plain || random_below(state, 3)) return (struct number){small, small / 4.0};
    wf_uint128 bits = (wf_uint128)random_next(state) << 64 | random_next(state) << 8 * random_below(state, 3);
    return (struct number){(wf_int128)bits, special[random_below(state, LENGTH(special))]};
}

static void fill(const struct wf_datatype *type, char *at, uint64_t *state)
{
    for (size_t i = 0; i < COUNT * count_parts(type); i++) {
        bool is_index = type->family == WF_FAMILY_PAIR && i % 2;
        struct number number = random_number(state, is_index);
        if (is_index) number = (struct number){random_below(state, 1 << 30), random_below(state, 1 << 24)};
        at = store(part_of(type, i % 2), at, number);
    }
}

static wf_int128 expected_whole(enum wf_op_kind op, wf_int128 a, wf_int128 b)
{
    const wf_int128 results[] = {
        [WF_OP_SUM] = (wf_int128)((wf_uint128)a + (wf_uint128)b),
        [WF_OP_PROD] = (wf_int128)((wf_uint128)a * (wf_uint128)b),
        [WF_OP_MIN] = WF_MIN(a, b),
        [WF_OP_MAX] = WF_MAX(a, b),
        [WF_OP_LAND] = a && b,
        [WF_OP_LOR] = a || b,
        [WF_OP_LXOR] = !a != !b,
        [WF_OP_BAND] = a & b,
        [WF_OP_BOR] = a | b,
        [WF_OP_BXOR] = a ^ b,
    };
    return results[op];
}

static wf_quad expected_real(enum wf_op_kind op, wf_quad a, wf_quad b)
{
    if (op == WF_OP_SUM) return a + b;
    if (op == WF_OP_PROD) return a * b;
    if (isnan((double)a) || isnan((double)b)) return NAN;
    bool a_is_less = a < b || (a == b && signbit((double)a));
    return a_is_less == (op == WF_OP_MIN) ? a : b;
}

static bool first_pair_wins(enum wf_op_kind op, const struct number a[2], const struct number b[2])
{
    bool a_is_nan = isnan((double)a->real), b_is_nan = isnan((double)b->real);
    if (a_is_nan != b_is_nan) return a_is_nan;
    bool less = a->whole < b->whole || a->real<b->real, greater = a->whole> b->whole || a->real > b->real;
    if (less || greater) return less == (op == WF_OP_MINLOC);
    return a[1].whole < b[1].whole || a[1].real < b[1].real;
}

static void reduce_one(enum wf_op_kind op, const struct wf_datatype *type, char *out, const char *left,
                       const char *right)
{
    struct number a[2] = {0}, b[2] = {0}, result[2] = {0};
    for (size_t part = 0, at = 0; part < count_parts(type); at += width_of(part_of(type, part++))) {
        a[part] = load(part_of(type, part), left + at);
        b[part] = load(part_of(type, part), right + at);
    }
    if (type->family == WF_FAMILY_PAIR) {
        memcpy(result, first_pair_wins(op, a, b) ? a : b, sizeof result);
    } else if (type->family == WF_FAMILY_COMPLEX && op == WF_OP_PROD) {
        result[0].real = a[0].real * b[0].real - a[1].real * b[1].real;
        result[1].real = a[0].real * b[1].real + a[1].real * b[0].real;
    } else if (is_real(type)) {
        for (size_t part = 0; part < 2; part++) result[part].real = expected_real(op, a[part].real, b[part].real);
    } else {
        result[0].whole = expected_whole(op, a[0].whole, b[0].whole);
    }
    for (size_t part = 0; part < count_parts(type); part++) out = store(part_of(type, part), out, result[part]);
}

/* In two pieces, misaligned, into a third buffer and into each operand. */
static void check_kernel(wf_combine *combine, size_t size, const char *left, const char *right, const char *expected,
                         uint64_t *state)
{
    for (int target = 0; target < 3; target++) {
        char rooms[3][ROOM], *at[3];
        memset(rooms, 0x5a, sizeof rooms);
        for (int i = 0; i < 3; i++) at[i] = rooms[i] + random_below(state, 8);
        memcpy(at[0], left, COUNT * size);
        memcpy(at[1], right, COUNT * size);
        size_t cut = random_below(state, COUNT);
        combine(at[target], at[0], at[1], cut);
        combine(at[target] + cut * size, at[0] + cut * size, at[1] + cut * size, COUNT - cut);
        cr_assert(memcmp(at[target], expected, COUNT * size) == 0 && at[target][COUNT * size] == 0x5a);
    }
}

Test(reduction, every_kernel_agrees_with_a_naive_loop)
{
    uint64_t state = 1;
    int kernels = 0;
    for (const struct wf_datatype *type = wf_predefined_types; type < wf_predefined_types + WF_PREDEFINED_TYPES;
         type++) {
        for (enum wf_op_kind op = 0; op < WF_OP_USER; op++) {
            if (!wf_reduction_kernel(op, type, WF_BASELINE)) continue;
            char left[ROOM], right[ROOM], expected[ROOM];
            fill(type, left, &state);
            fill(type, right, &state);
            for (size_t at = 0; at < COUNT * type->size; at += type->size)
                reduce_one(op, type, expected + at, left + at, right + at);
            for (enum wf_instructions set = WF_BASELINE; set <= wf_best_instructions(); set++)
                check_kernel(wf_reduction_kernel(op, type, set), type->size, left, right, expected, &state);
            kernels++;
        }
    }
    cr_assert_geq(kernels, 355);
}

/* As one double or two floats: anything, near 1 so that rounding shows, or NaN with any payload. */
static uint64_t random_bits(uint64_t *state, size_t kind)
{
    uint64_t bits = random_next(state);
    return kind == 0   ? bits
           : kind == 1 ? (bits | 0x3ff000003f800000) & ~0x4000000040000000U
                       : bits | 0x7ff000007f800000;
}

Test(reduction, bits_depend_on_neither_instructions_nor_pieces_nor_order)
{
    const struct wf_datatype *types[] = {WF_DATATYPE(FLOAT), WF_DATATYPE(DOUBLE), WF_DATATYPE(COMPLEX8),
                                         WF_DATATYPE(COMPLEX16)};
    for (uint64_t seed = 0; seed < 400; seed++) {
        const struct wf_datatype *type = types[seed % 4];
        enum wf_op_kind op = seed / 4 % (type->family == WF_FAMILY_REAL ? 4 : 2);
        uint64_t state = seed, left[ROOM / 8], right[ROOM / 8];
        for (size_t i = 0; i < LENGTH(left); i++) {
            left[i] = random_bits(&state, i / 8 % 3);
            right[i] = random_bits(&state, i / 8 % 3);
        }
        char expected[ROOM];
        for (size_t at = 0; at < COUNT * type->size; at += type->size)
            wf_reduction_kernel(op, type, WF_BASELINE)(expected + at, (char *)right + at, (char *)left + at, 1);
        for (enum wf_instructions set = WF_BASELINE; set <= wf_best_instructions(); set++)
            check_kernel(wf_reduction_kernel(op, type, set), type->size, (char *)left, (char *)right, expected, &state);
    }
}

Test(reduction, pairs_that_the_standard_forbids_are_refused)
{
    const struct {
        struct wf_op *op;
        struct wf_datatype *type;
    } forbidden[] = {
        {WF_OP(SUM), WF_DATATYPE(BYTE)},    {WF_OP(SUM), WF_DATATYPE(C_BOOL)}, {WF_OP(SUM), WF_DATATYPE(2INT)},
        {WF_OP(BAND), WF_DATATYPE(DOUBLE)}, {WF_OP(LAND), WF_DATATYPE(FLOAT)}, {WF_OP(LOR), WF_DATATYPE(INTEGER)},
        {WF_OP(MAX), WF_DATATYPE(COMPLEX)}, {WF_OP(MINLOC), WF_DATATYPE(INT)}, {WF_OP(BOR), WF_DATATYPE(PACKED)},
        {WF_OP(REPLACE), WF_DATATYPE(INT)}, {WF_OP(NO_OP), WF_DATATYPE(INT)},  {WF_OP(MIN), WF_DATATYPE(WCHAR)},
    };
    struct wf_reduction reduction;
    for (size_t i = 0; i < LENGTH(forbidden); i++)
        cr_assert_eq(wf_reduction_resolve(forbidden[i].op, forbidden[i].type, &reduction), WF_ERR_OP);
}

/* An element is the ints at 2 and 4 of every 5. */
enum { ELEMENTS = 700, INTS = 5 * ELEMENTS };

static void subtract(WF_UNUSED const struct wf_reduction *reduction, void *in, void *inout, size_t count)
{
    for (size_t i = 0; i < 5 * count; i += 5)
        for (size_t at = i + 2; at < i + 5; at += 2) ((int *)inout)[at] = ((int *)in)[at] - ((int *)inout)[at];
}

/* Bit i of `laid_out` tells whether buffer i is. */
static void check_apply(const struct wf_reduction *reduction, int laid_out, int target)
{
    static int memory[3][INTS], values[3][2 * ELEMENTS], result[2 * ELEMENTS];
    struct wf_buffer buffers[3];
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 2 * ELEMENTS; j++) values[i][j] = (3 * i + 1) * j;
        buffers[i] =
            laid_out >> i & 1 ? wf_buffer_of(memory[i], ELEMENTS, reduction->type) : wf_bytes(memory[i], sizeof result);
        wf_buffer_write(&buffers[i], 0, values[i], sizeof result);
    }
    cr_assert_eq(wf_reduction_apply(reduction, &buffers[target], &buffers[0], &buffers[1]), WF_OK);
    for (int j = 0; j < 2 * ELEMENTS; j++) values[target][j] = reduction->combine ? 5 * j : -3 * j;
    for (int i = 0; i < 3; i++) {
        wf_buffer_read(&buffers[i], 0, result, sizeof result);
        cr_assert(memcmp(result, values[i], sizeof result) == 0, "layouts %d, target %d, buffer %d", laid_out, target,
                  i);
    }
}

Test(reduction, apply_takes_any_mix_of_packed_and_laid_out_buffers)
{
    struct wf_datatype *type;
    struct wf_blocks blocks = {.count = 2, .length = 1, .first = 8, .stride = 8, .type = WF_DATATYPE(INT)};
    cr_assert(wf_datatype_new_resized(&blocks, 0, 20, &type) == WF_OK && wf_datatype_commit(type) == WF_OK);
    struct wf_op *ops[] = {WF_OP(SUM), wf_op_new(subtract, NULL, false)};
    for (size_t i = 0; i < LENGTH(ops); i++) {
        struct wf_reduction reduction;
        cr_assert_eq(wf_reduction_resolve(ops[i], type, &reduction), WF_OK);
        for (int choice = 0; choice < 8 * 3; choice++) check_apply(&reduction, choice % 8, choice / 8);
        wf_op_release(ops[i]);
    }
    wf_datatype_release(type);
}
