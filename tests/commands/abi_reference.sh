#!/usr/bin/env bash
# Our headers agree with MPICH 5's: $MPI_ABI_HEADER names its mpi_abi.h, and its own mpi.h is beside that.
set -euo pipefail
[ -n "${MPI_ABI_HEADER:-}" ] || { echo 'MPI_ABI_HEADER is not set' && exit 77; }
prefix=$(dirname "$(command -v mpicc)")/..

# Every constant, type and field has the same value, size and place.
compare_values() { # OURS THEIRS LEFT-OUT
    {
        cat <<'END'
#include <stddef.h>
#include <stdio.h>
#define SHOW(value) printf("%s = %lld\n", #value, (long long)(value))
int main(void) {
END
        { cc -E -dD -P -I"$(dirname "$2")" "$2" && grep '^#define MPI' "$1"; } | grep -vE "$3" | sed -nE '
            s/^(#define| +) *(MPI_\w+|MPIX_\w*FLOAT16) +[^ ].*/SHOW(\2); SHOW(sizeof(\2));/p
            /^(typedef [^(]*[ *]|\} )MPI_\w+;/{ /_fn;/d; s/.*\b(MPI_\w+);.*/SHOW(sizeof(\1)); SHOW(_Alignof(\1));/p }'
        for field in SOURCE TAG ERROR; do echo "SHOW(offsetof(MPI_Status, MPI_$field));"; done
        echo '}'
    } >show.c
    cc -include "$1" show.c -o ours && ./ours >ours.txt
    cc -I"$(dirname "$2")" -include "$2" show.c -o theirs && ./theirs >theirs.txt
    diff theirs.txt ours.txt
    (($(wc -l <ours.txt) > 1400))
}

# Declaring each function and callback again is an error if the types differ, and naming it is if we lack it.
compare_functions() { # OURS THEIRS LEFT-OUT
    cc -E -P -I"$(dirname "$2")" "$2" | tr -d '\n' | sed 's/; */;\n/g' | grep -E '^(typedef \w+ \(|\w+ P?)MPI_\w+[()]' |
        grep -vE "$3" >declarations
    (($(wc -l <declarations) > 1300))
    {
        sed -nE 's/^\w+ (\w+)\(.*/_Static_assert(sizeof \&\1, "");/p' declarations
        cat declarations
    } >again.c
    cc -std=c11 -Wall -Werror -include "$1" -fsyntax-only again.c
}

standard=("$prefix/include/mpi.h" "$MPI_ABI_HEADER")
compare_values "${standard[@]}" 'MPI_H_ABI|define MPI_ABI_[A-Z][a-z]|MPI_F_STATUS(ES)?_IGNORE'
compare_functions "${standard[@]}" '^$'

# Left out are addresses, MPICH's own marks and fields, and what differs only in const or in the name of a type.
mpich=("$prefix/lib/weft/mpich/include/mpi.h" "$(dirname "$MPI_ABI_HEADER")/mpi.h")
compare_values "${mpich[@]}" 'DUP_FN|_INVALID = 0|COMBINER_\w+_INTEGER|MPI_F08_status|^ +MPI_[A-Z][a-z]|MPI_INCLUDED'
compare_functions "${mpich[@]}" 'MPI_(Address|Type_hindexed|Type_struct)\(|MPI_F08_status'
