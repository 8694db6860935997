/* Each operation is one formula, from which the compiler vectorises a loop per type and instruction set. Tables choose
 * among them: ifunc resolvers would run before the sanitizers are ready. */
#include "collectives/reduction_kernels.h"

#include <math.h>

#ifdef __clang__
#pragma clang fp contract(off)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
/* Fused multiply-adds round differently. Without traps, conditions can become selections. */
#pragma GCC optimize("fp-contract=off", "no-trapping-math", "tree-vectorize")
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// NOLINTBEGIN(bugprone-macro-parentheses, misc-redundant-expression): arguments are types, and x != x finds NaN

/* Formulas: set `o` from `a` and `b`, whose numbers have type T. */

#define WHOLE_SUM(T, o, a, b) o = (T)(a + b)
#define WHOLE_PROD(T, o, a, b) o = (T)(1U * a * b) /* Unsigned, so that no promotion to int can overflow. */
#define WHOLE_MIN(T, o, a, b) o = a < b ? a : b
#define WHOLE_MAX(T, o, a, b) o = a > b ? a : b
#define LAND(T, o, a, b) o = (a != 0) & (b != 0)
#define LOR(T, o, a, b) o = (a | b) != 0
#define LXOR(T, o, a, b) o = (a != 0) ^ (b != 0)
#define BAND(T, o, a, b) o = a & b
#define BOR(T, o, a, b) o = a | b
#define BXOR(T, o, a, b) o = a ^ b

/* Clears what a long double leaves unwritten, so that equal results are equal bytes. */
#define PADDING(T) _Generic((T)0, long double : sizeof(T) - WF_LONG_DOUBLE_BYTES, default : 0)
#define STORE(T, o, value)                                                                                             \
    do {                                                                                                               \
        o = value;                                                                                                     \
        if (PADDING(T) > 0) __builtin_memset((char *)&o + sizeof(T) - PADDING(T), 0, PADDING(T));                      \
    } while (0)

/* Which of two NaNs an instruction returns depends on the order of its operands, which is the compiler's choice. */
#define STORE_REAL(T, o, value)                                                                                        \
    do {                                                                                                               \
        T exact = (T)(value);                                                                                          \
        STORE(T, o, exact == exact ? exact : (T)NAN);                                                                  \
    } while (0)

#define REAL_SUM(T, o, a, b) STORE_REAL(T, o, a + b)
#define REAL_PROD(T, o, a, b) STORE_REAL(T, o, (a) * (b))

/* For operands that are neither less nor greater, `tie` is right if they are zeros, and NaN if one is NaN. */
#define REAL_PICK(T, o, a, b, beats, tie)                                                                              \
    STORE_REAL(T, o, b beats a ? b : (a beats b) | ((a == b) & (a != 0)) ? a : tie)
#define REAL_MIN(T, o, a, b) REAL_PICK(T, o, a, b, <, -(-a - b))
#define REAL_MAX(T, o, a, b) REAL_PICK(T, o, a, b, >, a + b)

#define COMPLEX_SUM(T, o, a, b)                                                                                        \
    STORE_REAL(T, o.first, a.first + b.first);                                                                         \
    STORE_REAL(T, o.second, a.second + b.second)

/* The products pass the test for NaN first, or GCC's vectoriser would fuse them with the sums in spite of the pragma.
 */
#define COMPLEX_PROD(T, o, a, b)                                                                                       \
    T rr, ii, ri, ir;                                                                                                  \
    STORE_REAL(T, rr, (a.first) * (b.first));                                                                          \
    STORE_REAL(T, ii, (a.second) * (b.second));                                                                        \
    STORE_REAL(T, ri, (a.first) * (b.second));                                                                         \
    STORE_REAL(T, ir, (a.second) * (b.first));                                                                         \
    STORE_REAL(T, o.first, rr - ii);                                                                                   \
    STORE_REAL(T, o.second, ri + ir)

/* As in MIN and MAX, a NaN beats every number. Among equals the lower index wins. */
#define BEATS(x, y, beats) ((x beats y) | ((x != x) & (y == y)))
#define PAIR_PICK(T, o, a, b, beats)                                                                                   \
    bool take_a = BEATS(a.first, b.first, beats) | (!BEATS(b.first, a.first, beats) & (a.second < b.second));          \
    STORE(T, o.first, take_a ? a.first : b.first);                                                                     \
    o.second = take_a ? a.second : b.second
#define MINLOC(T, o, a, b) PAIR_PICK(T, o, a, b, <)
#define MAXLOC(T, o, a, b) PAIR_PICK(T, o, a, b, >)

/* Loops: over elements of type E. An element's result depends on no other, even when `out` is an operand. */

#define LOOP(name, E, T, FORMULA, attributes)                                                                          \
    static attributes void name(void *out, const void *left, const void *right, size_t count)                          \
    {                                                                                                                  \
        typedef E element __attribute__((aligned(1), may_alias));                                                      \
        INDEPENDENT for (size_t i = 0; i < count; i++)                                                                 \
        {                                                                                                              \
            const E a = ((const element *)left)[i], b = ((const element *)right)[i];                                   \
            FORMULA(T, ((element *)out)[i], a, b);                                                                     \
        }                                                                                                              \
    }

/* PLAIN and VECTOR define `name` as an array of loops, indexed by instruction set. */
#define PLAIN(name, E, T, FORMULA)                                                                                     \
    LOOP(name##_baseline, E, T, FORMULA, )                                                                             \
    static wf_combine *const name[] = {name##_baseline, name##_baseline, name##_baseline};

#ifdef __x86_64__
#define VECTOR(name, E, T, FORMULA)                                                                                    \
    LOOP(name##_baseline, E, T, FORMULA, )                                                                             \
    LOOP(name##_avx2, E, T, FORMULA, __attribute__((target("avx2"))))                                                  \
    LOOP(name##_avx512, E, T, FORMULA, __attribute__((target("avx512f,avx512bw,avx512dq"))))                           \
    static wf_combine *const name[] = {name##_baseline, name##_avx2, name##_avx512};
#else
#define VECTOR PLAIN
#endif

/* Families: all the loops of one type, and its row in a table. KIND is PLAIN or VECTOR. */

/* Only order depends on the sign. */
#define DEFINE_INTEGERS(KIND, bits, S, U)                                                                              \
    KIND(sum_##bits, U, U, WHOLE_SUM)                                                                                  \
    KIND(prod_##bits, U, U, WHOLE_PROD)                                                                                \
    KIND(land_##bits, U, U, LAND)                                                                                      \
    KIND(lor_##bits, U, U, LOR)                                                                                        \
    KIND(lxor_##bits, U, U, LXOR)                                                                                      \
    KIND(band_##bits, U, U, BAND)                                                                                      \
    KIND(bor_##bits, U, U, BOR)                                                                                        \
    KIND(bxor_##bits, U, U, BXOR)                                                                                      \
    DEFINE_ORDER(KIND, int##bits, S)
#define DEFINE_ORDER(KIND, name, T) KIND(min_##name, T, T, WHOLE_MIN) KIND(max_##name, T, T, WHOLE_MAX)
#define INTEGERS(sign, bits)                                                                                           \
    {                                                                                                                  \
        [WF_OP_SUM] = sum_##bits, [WF_OP_PROD] = prod_##bits, [WF_OP_MIN] = min_##sign##bits,                          \
        [WF_OP_MAX] = max_##sign##bits, [WF_OP_LAND] = land_##bits, [WF_OP_LOR] = lor_##bits,                          \
        [WF_OP_LXOR] = lxor_##bits, [WF_OP_BAND] = band_##bits, [WF_OP_BOR] = bor_##bits, [WF_OP_BXOR] = bxor_##bits   \
    }

#define DEFINE_COUPLE(name, FIRST, SECOND)                                                                             \
    typedef struct __attribute__((packed, may_alias)) {                                                                \
        FIRST first;                                                                                                   \
        SECOND second;                                                                                                 \
    } name;

#define DEFINE_REALS(KIND, name, T)                                                                                    \
    KIND(sum_##name, T, T, REAL_SUM)                                                                                   \
    KIND(prod_##name, T, T, REAL_PROD)                                                                                 \
    KIND(min_##name, T, T, REAL_MIN)                                                                                   \
    KIND(max_##name, T, T, REAL_MAX)                                                                                   \
    DEFINE_COUPLE(complex_##name, T, T)                                                                                \
    KIND(sum_complex_##name, complex_##name, T, COMPLEX_SUM)                                                           \
    KIND(prod_complex_##name, complex_##name, T, COMPLEX_PROD)
#define REALS(name)                                                                                                    \
    {                                                                                                                  \
        [WF_OP_SUM] = sum_##name, [WF_OP_PROD] = prod_##name, [WF_OP_MIN] = min_##name, [WF_OP_MAX] = max_##name       \
    }
#define COMPLEXES(name)                                                                                                \
    {                                                                                                                  \
        [WF_OP_SUM] = sum_complex_##name, [WF_OP_PROD] = prod_complex_##name                                           \
    }

#define DEFINE_PAIRS(KIND, name, VALUE, INDEX)                                                                         \
    DEFINE_COUPLE(name, VALUE, INDEX)                                                                                  \
    KIND(minloc_##name, name, VALUE, MINLOC)                                                                           \
    KIND(maxloc_##name, name, VALUE, MAXLOC)
#define PAIRS(name)                                                                                                    \
    {                                                                                                                  \
        [WF_OP_MINLOC] = minloc_##name, [WF_OP_MAXLOC] = maxloc_##name                                                 \
    }

// clang-format off
DEFINE_INTEGERS(VECTOR, 8, int8_t, uint8_t)
DEFINE_INTEGERS(VECTOR, 16, int16_t, uint16_t)
DEFINE_INTEGERS(VECTOR, 32, int32_t, uint32_t)
DEFINE_INTEGERS(VECTOR, 64, int64_t, uint64_t)
DEFINE_INTEGERS(PLAIN, 128, wf_int128, wf_uint128)
DEFINE_ORDER(VECTOR, uint8, uint8_t)
DEFINE_ORDER(VECTOR, uint16, uint16_t)
DEFINE_ORDER(VECTOR, uint32, uint32_t)
DEFINE_ORDER(VECTOR, uint64, uint64_t)
DEFINE_REALS(VECTOR, float, float)
DEFINE_REALS(VECTOR, double, double)
DEFINE_REALS(PLAIN, long_double, long double)
DEFINE_REALS(PLAIN, quad, wf_quad)
#ifdef __FLT16_MANT_DIG__
DEFINE_REALS(PLAIN, half, _Float16)
#endif
DEFINE_PAIRS(VECTOR, float_int, float, int)
DEFINE_PAIRS(VECTOR, int_int, int, int)
DEFINE_PAIRS(VECTOR, float_float, float, float)
DEFINE_PAIRS(VECTOR, double_double, double, double)
DEFINE_PAIRS(PLAIN, double_int, double, int)
DEFINE_PAIRS(PLAIN, long_double_int, long double, int)
DEFINE_PAIRS(PLAIN, short_int, short, int)
DEFINE_PAIRS(PLAIN, long_int, long, int)
// clang-format on

// NOLINTEND(bugprone-macro-parentheses, misc-redundant-expression)

typedef wf_combine *const *const row[WF_OP_MAXLOC + 1];

static row scalar_rows[WF_SCALARS] = {
    [WF_SCALAR_INT8] = INTEGERS(int, 8),     [WF_SCALAR_UINT8] = INTEGERS(uint, 8),
    [WF_SCALAR_INT16] = INTEGERS(int, 16),   [WF_SCALAR_UINT16] = INTEGERS(uint, 16),
    [WF_SCALAR_INT32] = INTEGERS(int, 32),   [WF_SCALAR_UINT32] = INTEGERS(uint, 32),
    [WF_SCALAR_INT64] = INTEGERS(int, 64),   [WF_SCALAR_UINT64] = INTEGERS(uint, 64),
    [WF_SCALAR_INT128] = INTEGERS(int, 128), [WF_SCALAR_FLOAT] = REALS(float),
    [WF_SCALAR_DOUBLE] = REALS(double),      [WF_SCALAR_LONG_DOUBLE] = REALS(long_double),
    [WF_SCALAR_QUAD] = REALS(quad),
#ifdef __FLT16_MANT_DIG__
    [WF_SCALAR_HALF] = REALS(half),
#endif
};

static row complex_rows[WF_SCALARS] = {
    [WF_SCALAR_FLOAT] = COMPLEXES(float),
    [WF_SCALAR_DOUBLE] = COMPLEXES(double),
    [WF_SCALAR_LONG_DOUBLE] = COMPLEXES(long_double),
    [WF_SCALAR_QUAD] = COMPLEXES(quad),
#ifdef __FLT16_MANT_DIG__
    [WF_SCALAR_HALF] = COMPLEXES(half),
#endif
};

static row int_indexed_rows[WF_SCALARS] = {
    [WF_SCALAR_INT16] = PAIRS(short_int),   [WF_SCALAR_INT32] = PAIRS(int_int),
    [WF_SCALAR_INT64] = PAIRS(long_int),    [WF_SCALAR_FLOAT] = PAIRS(float_int),
    [WF_SCALAR_DOUBLE] = PAIRS(double_int), [WF_SCALAR_LONG_DOUBLE] = PAIRS(long_double_int),
};

static row real_indexed_rows[WF_SCALARS] = {
    [WF_SCALAR_FLOAT] = PAIRS(float_float),
    [WF_SCALAR_DOUBLE] = PAIRS(double_double),
};

static row *rows_of(const struct wf_datatype *type)
{
    if (type->family == WF_FAMILY_COMPLEX) return complex_rows;
    if (type->family != WF_FAMILY_PAIR) return scalar_rows;
    return type->blocks.types[1]->family == WF_FAMILY_REAL ? real_indexed_rows : int_indexed_rows;
}

enum {
    ARITHMETIC = 1 << WF_OP_SUM | 1 << WF_OP_PROD,
    ORDER = 1 << WF_OP_MIN | 1 << WF_OP_MAX,
    LOGIC = 1 << WF_OP_LAND | 1 << WF_OP_LOR | 1 << WF_OP_LXOR,
    BITS = 1 << WF_OP_BAND | 1 << WF_OP_BOR | 1 << WF_OP_BXOR,
    LOCATION = 1 << WF_OP_MINLOC | 1 << WF_OP_MAXLOC
};

static const unsigned ops_of_family[] = {
    [WF_FAMILY_OPAQUE] = 0,
    [WF_FAMILY_BYTE] = BITS,
    [WF_FAMILY_C_INTEGER] = ARITHMETIC | ORDER | LOGIC | BITS,
    [WF_FAMILY_FORTRAN_INTEGER] = ARITHMETIC | ORDER | BITS,
    [WF_FAMILY_LOGICAL] = LOGIC,
    [WF_FAMILY_REAL] = ARITHMETIC | ORDER,
    [WF_FAMILY_COMPLEX] = ARITHMETIC,
    [WF_FAMILY_PAIR] = LOCATION,
};

enum wf_instructions wf_best_instructions(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) return WF_AVX512;
    if (__builtin_cpu_supports("avx2")) return WF_AVX2;
#endif
    return WF_BASELINE;
}

wf_combine *wf_reduction_kernel(enum wf_op_kind op, const struct wf_datatype *type, enum wf_instructions instructions)
{
    if (!(ops_of_family[type->family] & 1U << op)) return NULL;
    wf_combine *const *loops = rows_of(type)[type->scalar][op];
    return loops ? loops[instructions] : NULL;
}
