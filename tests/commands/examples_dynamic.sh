#!/usr/bin/env bash
# The examples of docs/dynamic.md do what that page shows.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
examples=$(dirname "$0")/../../examples
read -ra flags <<<"${CFLAGS:-}"
mpicc "${flags[@]}" "$examples/client_server.c" -o squares
mpicc "${flags[@]}" "$examples/manager_workers.c" -o manager_workers

./squares 6 >early &
early=$!
./squares serve &
exits 0 ./squares 3 4
prints '3 squared is 9' '4 squared is 16'
wait $early
grep -qx '6 squared is 36' early
exits 0 ./squares stop
wait $!

exits 0 ./manager_workers
prints 'A worker died on task 7, and another takes over.' 'The squares of 1 to 10 add up to 385.'
says 'killed by signal 9'
