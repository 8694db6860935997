#!/usr/bin/env bash
# weft-bench runs every benchmark, whose payloads it checks, and refuses bad options.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

has_rows() { (($(grep -c "^$1,.*[0-9],\(us\|%cpu\)," out) == $2)) || fail "expected $2 rows like $1"; }

exits 0 mpiexec -n 5 weft-bench --csv --time 0 --sizes 0,100,70K --offset 8 messages collectives datatypes native
has_rows 'pingpong,5' 3
has_rows 'alltoallw,5' 3
has_rows 'weft_barrier,5' 1
exits 0 mpiexec -n 3 weft-bench --csv --time 0 --sizes 3 communicators scaling threads uneven burst
has_rows '[a-z]*,3' 12
exits 0 mpiexec -n 2 weft-bench --batches --time 0 --sizes 0,8,100,70K memory socket
has_rows 'memory_allreduce,2,71680' 7
has_rows 'socket_column,2,100' 7

exits 0 mpiexec -n 2 weft-bench --csv --time 0 --sizes '1K..4K, 1m' --memory 64K bcast
has_rows bcast 3
says 'bcast 1048576 skipped: its buffers would exceed --memory'
exits 0 weft-bench pingpong --sizes 8
says 'skipped: it needs two ranks'
exits 64 weft-bench pinpong
says "there is no benchmark 'pinpong'"
exits 64 weft-bench --sizes 8..2 pingpong
says "not '8..2'"
