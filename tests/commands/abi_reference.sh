#!/usr/bin/env bash
# Our mpi.h agrees with another implementation's header for the standard ABI, which $MPI_ABI_HEADER names.
set -euo pipefail
[ -n "${MPI_ABI_HEADER:-}" ] || { echo 'MPI_ABI_HEADER is not set' && exit 77; }
ours=$(dirname "$(command -v mpicc)")/../include/mpi.h

# Every constant, type and field has the same value, size and place.
{
    cat <<'END'
#include <stddef.h>
#include <stdio.h>
#define SHOW(value) printf("%s = %lld\n", #value, (long long)(value))
int main(void) {
END
    cc -E -dD -P "$MPI_ABI_HEADER" | sed -nE '/MPI_H_ABI|define MPI_ABI_[A-Z][a-z]/d
        s/^(#define| +) *(MPI_\w+) +[^ ].*/SHOW(\2); SHOW(sizeof(\2));/p
        /^(typedef [^(]*[ *]|\} )MPI_\w+;/{ /_fn;/d; s/.*\b(MPI_\w+);.*/SHOW(sizeof(\1)); SHOW(_Alignof(\1));/p }'
    for field in SOURCE TAG ERROR; do echo "SHOW(offsetof(MPI_Status, MPI_$field));"; done
    echo '}'
} >show.c
cc -include "$ours" show.c -o ours && ./ours >ours.txt
cc -include "$MPI_ABI_HEADER" show.c -o theirs && ./theirs >theirs.txt
diff theirs.txt ours.txt
(($(wc -l <ours.txt) > 700))

# Declaring each function and callback again is an error if the types differ, and naming it is if we lack it.
cc -E -P "$MPI_ABI_HEADER" | grep -E '^(typedef \w+ \(|\w+ P?)MPI_\w+[()]' >declarations
(($(wc -l <declarations) > 1300))
{
    sed -nE 's/^\w+ (\w+)\(.*/_Static_assert(sizeof \&\1, "");/p' declarations
    cat declarations
} >again.c
cc -std=c11 -Wall -Werror -include "$ours" -fsyntax-only again.c
