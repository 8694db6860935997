#!/usr/bin/env bash
# The examples print what they should, under mpiexec and alone.
# every provider
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
read -ra flags <<<"${CFLAGS:-}"
for example in ring event_loop; do mpicc "${flags[@]}" "$(dirname "$0")/../../examples/$example.c" -o "$example"; done

exits 0 mpiexec -n 4 ./ring
prints 'The token made 4 hops, and the ranks add up to 6.'
exits 0 ./ring
prints 'The token made 1 hops, and the ranks add up to 0.'
exits 0 mpiexec -n 3 ./event_loop
prints 'Hello, rank 1' 'Hello, rank 2'
