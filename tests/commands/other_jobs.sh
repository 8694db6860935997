#!/usr/bin/env bash
# Jobs that were started apart find each other, and outlive each other.
# every provider
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
job=$PROGRAMS/other_job

mpiexec -n 3 "$job" survivor patient &
exits 137 mpiexec -n 2 "$job" dies_connected
exits 0 "$job" client
exits 0 "$job" leaves_connected
wait $!

mpiexec -n 2 "$job" dies_connected 2>/dev/null &
exits 58 mpiexec "$job" unprepared
says 'MPI_Recv on rank 0: rank 1 of another job \(process [0-9]+ on .*\) (has ended|cannot be reached)'
wait $! && fail 'the client did not die'
pid=$(sed -n 's/.*(process \([0-9]*\) on.*/\1/p' err)
[ -z "$(find /dev/shm -name "$pid:*")" ] || fail 'the dead client has left files'

# A client that died in the queue is passed over, and the port of a server that has ended is refused.
"$job" server go &
exits 137 mpiexec "$job" dies_queued
port=$(weft names | cut -f 3)
touch go
exits 0 mpiexec -n 2 "$job" client
wait $!
exits 0 mpiexec -n 2 "$job" refused "$port" 'owner is gone'
