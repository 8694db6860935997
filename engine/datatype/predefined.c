/* The predefined datatypes. They are complete at load time, plans included. */
#include "engine/datatype/datatype.h"

#define INTEGER_SCALAR(c_type) (((c_type)-1 > 0 ? WF_SCALAR_UINT8 : WF_SCALAR_INT8) + __builtin_ctz(sizeof(c_type)))

#define COMMON(NAME, FAMILY, SCALAR)                                                                                   \
    .name = "MPI_" #NAME, .family = WF_FAMILY_##FAMILY, .scalar = (SCALAR), .made_of = WF_DATATYPE(NAME),              \
    .predefined = true, .committed = true, .compiled = true

#define BASIC(NAME, FAMILY, SCALAR, bytes, align, external)                                                            \
    [WF_TYPE_##NAME] = {COMMON(NAME, FAMILY, SCALAR),                                                                  \
                        .size = (bytes),                                                                               \
                        .extent = (bytes),                                                                             \
                        .true_extent = (bytes),                                                                        \
                        .dense = true,                                                                                 \
                        .plan = {.count = 1, .size = (bytes)},                                                         \
                        .endless = {.size = PTRDIFF_MAX},                                                              \
                        .basic_elements = 1,                                                                           \
                        .external_size = (external),                                                                   \
                        .alignment = (align)}

#define WHOLE(NAME, FAMILY, c_type, external)                                                                          \
    BASIC(NAME, FAMILY, INTEGER_SCALAR(c_type), sizeof(c_type), _Alignof(c_type), external)
#define FLOATING(NAME, SCALAR, c_type)                                                                                 \
    BASIC(NAME, REAL, WF_SCALAR_##SCALAR, sizeof(c_type), _Alignof(c_type), sizeof(c_type))
#define TWO_PARTS(NAME, SCALAR, c_type)                                                                                \
    BASIC(NAME, COMPLEX, WF_SCALAR_##SCALAR, 2 * sizeof(c_type), _Alignof(c_type), 2 * sizeof(c_type))

#define C_PAIR(V, I)                                                                                                   \
    struct {                                                                                                           \
        V value;                                                                                                       \
        I index;                                                                                                       \
    }
#define INDEX_AT(V, I) offsetof(C_PAIR(V, I), index)

#define PAIR_BODY(V, I)                                                                                                \
    (&(const struct wf_body){.count = 2,                                                                               \
                             .offsets = (const ptrdiff_t[]){0, INDEX_AT(V, I)},                                        \
                             .starts = (const size_t[]){0, sizeof(V), sizeof(V) + sizeof(I)}})

#define PAIR_LOOP(V, I)                                                                                                \
    {                                                                                                                  \
        .stride = sizeof(C_PAIR(V, I)), .count = 1, .size = sizeof(V) + sizeof(I),                                     \
        .body = INDEX_AT(V, I) == sizeof(V) ? NULL : PAIR_BODY(V, I)                                                   \
    }

#define PAIR(NAME, SCALAR, VALUE, V, INDEX, I, external)                                                               \
    [WF_TYPE_##NAME] = {COMMON(NAME, PAIR, SCALAR),                                                                    \
                        .size = sizeof(V) + sizeof(I),                                                                 \
                        .extent = sizeof(C_PAIR(V, I)),                                                                \
                        .true_extent = INDEX_AT(V, I) + sizeof(I),                                                     \
                        .dense = sizeof(C_PAIR(V, I)) == sizeof(V) + sizeof(I),                                        \
                        .plan = PAIR_LOOP(V, I),                                                                       \
                        .endless = PAIR_LOOP(V, I),                                                                    \
                        .blocks = {.count = 2,                                                                         \
                                   .length = 1,                                                                        \
                                   .stride = INDEX_AT(V, I),                                                           \
                                   .types = (struct wf_datatype *const[]){WF_DATATYPE(VALUE), WF_DATATYPE(INDEX)}},    \
                        .basic_elements = 2,                                                                           \
                        .external_size = (external),                                                                   \
                        .alignment = _Alignof(C_PAIR(V, I))}

_Static_assert(sizeof(long double) == 16 && sizeof(ptrdiff_t) == 8, "Weft needs a 64-bit platform");

struct wf_datatype wf_predefined_types[WF_PREDEFINED_TYPES] = {
    WHOLE(BYTE, BYTE, uint8_t, 1),
    WHOLE(PACKED, OPAQUE, uint8_t, 1),
    WHOLE(CHAR, C_INTEGER, char, 1), /* The standard gives it no reductions, but programs rely on them. */
    BASIC(WCHAR, OPAQUE, WF_SCALAR_UINT32, sizeof(wchar_t), _Alignof(wchar_t), 2),
    WHOLE(SIGNED_CHAR, C_INTEGER, signed char, 1),
    WHOLE(UNSIGNED_CHAR, C_INTEGER, unsigned char, 1),
    WHOLE(SHORT, C_INTEGER, short, 2),
    WHOLE(UNSIGNED_SHORT, C_INTEGER, unsigned short, 2),
    WHOLE(INT, C_INTEGER, int, 4),
    WHOLE(UNSIGNED, C_INTEGER, unsigned, 4),
    WHOLE(LONG, C_INTEGER, long, 4),
    WHOLE(UNSIGNED_LONG, C_INTEGER, unsigned long, 4),
    WHOLE(LONG_LONG_INT, C_INTEGER, long long, 8),
    WHOLE(UNSIGNED_LONG_LONG, C_INTEGER, unsigned long long, 8),
    WHOLE(INT8_T, C_INTEGER, int8_t, 1),
    WHOLE(UINT8_T, C_INTEGER, uint8_t, 1),
    WHOLE(INT16_T, C_INTEGER, int16_t, 2),
    WHOLE(UINT16_T, C_INTEGER, uint16_t, 2),
    WHOLE(INT32_T, C_INTEGER, int32_t, 4),
    WHOLE(UINT32_T, C_INTEGER, uint32_t, 4),
    WHOLE(INT64_T, C_INTEGER, int64_t, 8),
    WHOLE(UINT64_T, C_INTEGER, uint64_t, 8),
    WHOLE(AINT, C_INTEGER, intptr_t, 8), /* Programs also rely on logical reductions of these three. */
    WHOLE(OFFSET, C_INTEGER, int64_t, 8),
    WHOLE(COUNT, C_INTEGER, int64_t, 8),
    FLOATING(FLOAT, FLOAT, float),
    FLOATING(DOUBLE, DOUBLE, double),
    FLOATING(LONG_DOUBLE, LONG_DOUBLE, long double),
    WHOLE(C_BOOL, LOGICAL, uint8_t, 1),
    TWO_PARTS(C_COMPLEX, FLOAT, float),
    TWO_PARTS(C_DOUBLE_COMPLEX, DOUBLE, double),
    TWO_PARTS(C_LONG_DOUBLE_COMPLEX, LONG_DOUBLE, long double),
    WHOLE(CXX_BOOL, LOGICAL, uint8_t, 1),
    TWO_PARTS(CXX_FLOAT_COMPLEX, FLOAT, float),
    TWO_PARTS(CXX_DOUBLE_COMPLEX, DOUBLE, double),
    TWO_PARTS(CXX_LONG_DOUBLE_COMPLEX, LONG_DOUBLE, long double),

    WHOLE(CHARACTER, OPAQUE, uint8_t, 1),
    WHOLE(LOGICAL, LOGICAL, int32_t, 4),
    WHOLE(INTEGER, FORTRAN_INTEGER, int32_t, 4),
    FLOATING(REAL, FLOAT, float),
    FLOATING(DOUBLE_PRECISION, DOUBLE, double),
    TWO_PARTS(COMPLEX, FLOAT, float),
    TWO_PARTS(DOUBLE_COMPLEX, DOUBLE, double),
    WHOLE(LOGICAL1, LOGICAL, int8_t, 1),
    WHOLE(LOGICAL2, LOGICAL, int16_t, 2),
    WHOLE(LOGICAL4, LOGICAL, int32_t, 4),
    WHOLE(LOGICAL8, LOGICAL, int64_t, 8),
    WHOLE(LOGICAL16, LOGICAL, wf_int128, 16),
    WHOLE(INTEGER1, FORTRAN_INTEGER, int8_t, 1),
    WHOLE(INTEGER2, FORTRAN_INTEGER, int16_t, 2),
    WHOLE(INTEGER4, FORTRAN_INTEGER, int32_t, 4),
    WHOLE(INTEGER8, FORTRAN_INTEGER, int64_t, 8),
    WHOLE(INTEGER16, FORTRAN_INTEGER, wf_int128, 16),
    FLOATING(REAL2, HALF, uint16_t),
    FLOATING(REAL4, FLOAT, float),
    FLOATING(REAL8, DOUBLE, double),
    FLOATING(REAL16, QUAD, wf_quad),
    TWO_PARTS(COMPLEX4, HALF, uint16_t),
    TWO_PARTS(COMPLEX8, FLOAT, float),
    TWO_PARTS(COMPLEX16, DOUBLE, double),
    TWO_PARTS(COMPLEX32, QUAD, wf_quad),

    PAIR(FLOAT_INT, WF_SCALAR_FLOAT, FLOAT, float, INT, int, 8),
    PAIR(DOUBLE_INT, WF_SCALAR_DOUBLE, DOUBLE, double, INT, int, 12),
    PAIR(LONG_DOUBLE_INT, WF_SCALAR_LONG_DOUBLE, LONG_DOUBLE, long double, INT, int, 20),
    PAIR(SHORT_INT, WF_SCALAR_INT16, SHORT, short, INT, int, 6),
    PAIR(2INT, WF_SCALAR_INT32, INT, int, INT, int, 8),
    PAIR(LONG_INT, WF_SCALAR_INT64, LONG, long, INT, int, 8),
    PAIR(2INTEGER, WF_SCALAR_INT32, INTEGER, int32_t, INTEGER, int32_t, 8),
    PAIR(2REAL, WF_SCALAR_FLOAT, REAL, float, REAL, float, 8),
    PAIR(2DOUBLE_PRECISION, WF_SCALAR_DOUBLE, DOUBLE_PRECISION, double, DOUBLE_PRECISION, double, 16),
};
