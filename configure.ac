AC_INIT([Weft], [0.1.0], [], [weft])
AC_CONFIG_SRCDIR([engine/baton.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_ARG_VAR([CXX], [the C++ compiler that mpicxx runs])
: ${CXX=g++}
AC_PROG_LN_S

AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [build without mpifort, mpif.h and the mpi module])])
AC_PROG_FC([gfortran])
fortran=no
AS_IF([test "$enable_fortran" != no && test -n "$FC"], [
    AC_MSG_CHECKING([whether $FC can pass buffers of any type and rank])
    AC_LANG_PUSH([Fortran])
    saved_FCFLAGS=$FCFLAGS FCFLAGS="$FCFLAGS -fallow-argument-mismatch"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [[
      interface
        subroutine send(buf)
!GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
          type(*) :: buf(*)
        end subroutine
      end interface
      call send(1)]])], [fortran=yes])
    FCFLAGS=$saved_FCFLAGS
    AC_LANG_POP([Fortran])
    AC_MSG_RESULT([$fortran])])
AS_IF([test "$fortran" = no], [FC=no])
AS_IF([test "$fortran,$enable_fortran" = no,yes], [AC_MSG_ERROR([Fortran needs gfortran 10 or later: install the package gfortran])])
AM_CONDITIONAL([FORTRAN], [test "$fortran" = yes])

LT_INIT([disable-static])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config's macros are missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the package pkg-config])])

dnl WEFT_NEED(PREFIX, MODULE, DEBIAN-PACKAGE): all that is missing is named in one message.
missing=
AC_DEFUN([WEFT_NEED], [PKG_CHECK_MODULES([$1], [$2], [], [missing="$missing $3"])])
WEFT_NEED([FABRIC], [libfabric >= 1.17], [libfabric-dev])
WEFT_NEED([HWLOC], [hwloc >= 2.4], [libhwloc-dev])
WEFT_NEED([PMIX], [pmix >= 4.2], [libpmix-dev])
WEFT_NEED([JEMALLOC], [jemalloc >= 5.0], [libjemalloc-dev])
WEFT_NEED([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
WEFT_NEED([JANSSON], [jansson >= 2.13], [libjansson-dev])
AM_PATH_PYTHON([3.9], [], [missing="$missing python3"])

AC_ARG_ENABLE([tests], [AS_HELP_STRING([--disable-tests], [build without the unit tests, which need Criterion])])
AS_IF([test "$enable_tests" != no], [WEFT_NEED([CRITERION], [criterion >= 2.4], [libcriterion-dev])])
AM_CONDITIONAL([UNIT_TESTS], [test "$enable_tests" != no])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([libraries are missing or too old. On Debian: apt-get install$missing])])

AC_ARG_ENABLE([lto], [AS_HELP_STRING([--disable-lto], [build without link-time optimisation])])
AS_IF([test "$enable_lto" != no], [LTO_CFLAGS=-flto=auto])
AC_SUBST([LTO_CFLAGS])

dnl A wide load of what was stored in pieces waits for all older stores, and those include a ring's cache misses.
dnl String instructions start too slowly for small structures.
for flag in -fno-tree-slp-vectorize -mstringop-strategy=libcall; do
    AC_MSG_CHECKING([whether $CC takes $flag])
    saved_CFLAGS=$CFLAGS CFLAGS="$CFLAGS -Werror $flag"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM], [taken=yes TUNING_CFLAGS="$TUNING_CFLAGS $flag"], [taken=no])
    AC_MSG_RESULT([$taken])
    CFLAGS=$saved_CFLAGS
done
AC_SUBST([TUNING_CFLAGS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARN_CFLAGS="-Wall -Wextra -Wconversion -Wno-sign-conversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings"
WARN_CFLAGS="$WARN_CFLAGS -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$fortran,$enable_fortran" = no,],
    [AC_MSG_WARN([building without mpifort, mpif.h and the mpi module, which need the package gfortran (10 or later)])])
