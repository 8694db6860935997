#!/usr/bin/env bash
# The library exports what mpi.h declares and nothing else, under the name that other MPIs' programs look for.
set -euo pipefail
prefix=$(dirname "$(command -v mpicc)")/..
library=$prefix/lib/libmpi_abi.so.1

sed -nE 's/^\w+ (P?MPI_\w+)\(.*/\1/p' "$prefix/include/mpi.h" | sort >declared
nm -D --defined-only "$library" | awk '$2 != "A" && $3 !~ /^weft_mpi_/ { print $3 }' | sort >exported
diff declared exported
[ "$(grep -c '^MPI_' exported)" = 664 ]
[ "$(grep -c '^PMPI_' exported)" = 664 ]

cat >program.c <<'END'
#include <mpi.h>
int main(void) { return MPI_Comm_c2f(MPI_COMM_WORLD) + MPI_Finalize(); }
END
for standard in c89 c11; do cc -std=$standard -pedantic -Wall -Wextra -Werror -I"$prefix/include" -c program.c; done
if command -v c++ >/dev/null; then c++ -x c++ -pedantic -Wall -Wextra -Werror -I"$prefix/include" -c program.c; fi
