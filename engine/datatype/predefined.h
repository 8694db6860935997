/* The names of the predefined datatypes, and how the machine holds their values. */
#pragma once

#include <float.h>

__extension__ typedef __int128 wf_int128;
__extension__ typedef unsigned __int128 wf_uint128;

/* IEEE binary128: gfortran's REAL*16, and external32's long double. */
#if LDBL_MANT_DIG == 113
typedef long double wf_quad;
#else
typedef __float128 wf_quad;
#endif

/* x87 numbers fill only ten of their bytes. */
enum { WF_LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

/* The machine's number in a value, or in each half of a complex one. */
enum wf_scalar {
    WF_SCALAR_INT8,
    WF_SCALAR_INT16,
    WF_SCALAR_INT32,
    WF_SCALAR_INT64,
    WF_SCALAR_INT128,
    WF_SCALAR_UINT8,
    WF_SCALAR_UINT16,
    WF_SCALAR_UINT32,
    WF_SCALAR_UINT64,
    WF_SCALAR_HALF,
    WF_SCALAR_FLOAT,
    WF_SCALAR_DOUBLE,
    WF_SCALAR_LONG_DOUBLE,
    WF_SCALAR_QUAD,
    WF_SCALARS
};

/* The groups by which the standard says which reductions a type has. */
enum wf_family {
    WF_FAMILY_OPAQUE,
    WF_FAMILY_BYTE,
    WF_FAMILY_C_INTEGER,
    WF_FAMILY_FORTRAN_INTEGER,
    WF_FAMILY_LOGICAL,
    WF_FAMILY_REAL,
    WF_FAMILY_COMPLEX,
    WF_FAMILY_PAIR
};

enum wf_predefined {
    WF_TYPE_BYTE,
    WF_TYPE_PACKED,
    WF_TYPE_CHAR,
    WF_TYPE_WCHAR,
    WF_TYPE_SIGNED_CHAR,
    WF_TYPE_UNSIGNED_CHAR,
    WF_TYPE_SHORT,
    WF_TYPE_UNSIGNED_SHORT,
    WF_TYPE_INT,
    WF_TYPE_UNSIGNED,
    WF_TYPE_LONG,
    WF_TYPE_UNSIGNED_LONG,
    WF_TYPE_LONG_LONG_INT,
    WF_TYPE_UNSIGNED_LONG_LONG,
    WF_TYPE_INT8_T,
    WF_TYPE_UINT8_T,
    WF_TYPE_INT16_T,
    WF_TYPE_UINT16_T,
    WF_TYPE_INT32_T,
    WF_TYPE_UINT32_T,
    WF_TYPE_INT64_T,
    WF_TYPE_UINT64_T,
    WF_TYPE_AINT,
    WF_TYPE_OFFSET,
    WF_TYPE_COUNT,
    WF_TYPE_FLOAT,
    WF_TYPE_DOUBLE,
    WF_TYPE_LONG_DOUBLE,
    WF_TYPE_C_BOOL,
    WF_TYPE_C_COMPLEX,
    WF_TYPE_C_DOUBLE_COMPLEX,
    WF_TYPE_C_LONG_DOUBLE_COMPLEX,
    WF_TYPE_CXX_BOOL,
    WF_TYPE_CXX_FLOAT_COMPLEX,
    WF_TYPE_CXX_DOUBLE_COMPLEX,
    WF_TYPE_CXX_LONG_DOUBLE_COMPLEX,

    /* Fortran's, as gfortran lays them out. */
    WF_TYPE_CHARACTER,
    WF_TYPE_LOGICAL,
    WF_TYPE_INTEGER,
    WF_TYPE_REAL,
    WF_TYPE_DOUBLE_PRECISION,
    WF_TYPE_COMPLEX,
    WF_TYPE_DOUBLE_COMPLEX,
    WF_TYPE_LOGICAL1,
    WF_TYPE_LOGICAL2,
    WF_TYPE_LOGICAL4,
    WF_TYPE_LOGICAL8,
    WF_TYPE_LOGICAL16,
    WF_TYPE_INTEGER1,
    WF_TYPE_INTEGER2,
    WF_TYPE_INTEGER4,
    WF_TYPE_INTEGER8,
    WF_TYPE_INTEGER16,
    WF_TYPE_REAL2,
    WF_TYPE_REAL4,
    WF_TYPE_REAL8,
    WF_TYPE_REAL16,
    WF_TYPE_COMPLEX4,
    WF_TYPE_COMPLEX8,
    WF_TYPE_COMPLEX16,
    WF_TYPE_COMPLEX32,

    /* A value and its index. */
    WF_TYPE_FLOAT_INT,
    WF_TYPE_DOUBLE_INT,
    WF_TYPE_LONG_DOUBLE_INT,
    WF_TYPE_SHORT_INT,
    WF_TYPE_2INT,
    WF_TYPE_LONG_INT,
    WF_TYPE_2INTEGER,
    WF_TYPE_2REAL,
    WF_TYPE_2DOUBLE_PRECISION,

    WF_PREDEFINED_TYPES
};
