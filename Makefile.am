ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir) -I$(srcdir)/api/include -Igenerated \
	$(FABRIC_CFLAGS) $(HWLOC_CFLAGS) $(PMIX_CFLAGS) $(JEMALLOC_CFLAGS) $(XXHASH_CFLAGS) $(JANSSON_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fno-plt -fno-semantic-interposition $(WARN_CFLAGS) $(TUNING_CFLAGS) $(LTO_CFLAGS)

lib_LTLIBRARIES =
bin_PROGRAMS =
bin_SCRIPTS =
include_HEADERS =
nodist_include_HEADERS =
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md CHANGELOG.md autogen.sh list-sources dev .clang-format .clang-tidy .gitignore $(other_files)

include sources.am
include api/native/build.am
include api/mpi/build.am
include api/fortran/build.am
include api/tools/build.am
include bench/build.am
include man/build.am
include tests/build.am
