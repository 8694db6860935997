#!/usr/bin/env bash
# Where ranks are placed, on made-up machines and on this one.
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

places() { # EXPECTED ARGUMENT...
    exits 0 mpiexec --report-bindings "${@:2}" true
    local found
    found=$(sed -E 's/.* is bound to CPUs //; s/, and its progress thread.*//; s/.* are not bound.*/unbound/' err | xargs)
    [ "$found" = "$1" ] || fail "placed on $found, not $1"
}

unset OMP_NUM_THREADS
export HWLOC_SYNTHETIC='package:2 [numa] l3:2 core:2 pu:2'
places '0-15' -n 1
places '0-7 8-15' -n 2
places '0-3 4-7 8-15' -n 3
places '0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15' -n 8
places "$(echo {0..15})" -n 16
places unbound -n 17
places unbound -n 2 --bind-to none
places '0-1 2-3 4-5' -n 3 --bind-to core
places unbound -n 9 --bind-to core
places '0 1 2' -n 3 --bind-to hwthread
places '0-7 8-15 0-7' -n 3 --bind-to socket
places '0-7 8-15' -n 2 --map-by numa
places '0-1 8-9 2-3' -n 3 --map-by package --bind-to core
places '0-3 0-3 4-7' -n 3 --map-by core --bind-to l3cache
places '0-5 6-11' -n 2 --map-by slot:PE=3
places '0-5 8-13' -n 2 --map-by package:PE=3
places unbound -n 3 --map-by package:PE=3
places '0-7 8-15' -n 2 --bind-to l2cache
HWLOC_SYNTHETIC='package:2 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)' places '0,4 1,5' -n 2 --bind-to core
HWLOC_SYNTHETIC='pu:4' places '0 1' -n 2 --bind-to core

# The cores that serve the network's interrupts come last, with all their hardware threads.
places '2-3 4-5 6-7' -n 3 --bind-to core --interrupt-cpus 1
places '2-3 4-5 6-7 10-11 12-13 14-15 0-1' -n 7 --bind-to core --interrupt-cpus 0,8
places '2 3 4' -n 3 --bind-to hwthread --interrupt-cpus 0
places '2-3 10-11 4-5' -n 3 --map-by package --bind-to core --interrupt-cpus 0,8
places '2-7 8-13' -n 2 --map-by package:PE=3 --interrupt-cpus 0
places '2-7 10-15' -n 2 --interrupt-cpus 0,8
places '2-3 4-5 6-7 8-9 10-11 12-13 14-15' -n 7 --interrupt-cpus 0
places '0-7 8-15' -n 2 --interrupt-cpus 0,8 -x OMP_NUM_THREADS=4
places '0-7 8-15' -n 2 --interrupt-cpus 0-7
places '0-1 2-3' -n 2 --bind-to core --interrupt-cpus 0-15
places '0-1 2-3' -n 2 --bind-to core --interrupt-cpus none

# Progress threads get the nearest cores that no rank owns.
spares() { # EXPECTED ARGUMENT...
    exits 0 mpiexec --report-bindings "${@:2}" true
    local found
    found=$(sed -E 's/.* progress thread to //; s/.* is bound to .*/none/' err | xargs)
    [ "$found" = "$1" ] || fail "progress threads on $found, not $1"
}
spares '2-3 10-11' -n 2
spares '6-7 6-7' -n 2 --bind-to core --interrupt-cpus 4
spares '6-7 6-7 6-7' -n 3 --bind-to core
spares '0-1 0-1 0-1 0-1 0-1 0-1 0-1' -n 7 --bind-to core --interrupt-cpus 0
spares 'none none' -n 2 -x OMP_NUM_THREADS=4
spares "$(printf '15 %.0s' {1..14})15" -n 15 --bind-to hwthread
(
    export HWLOC_SYNTHETIC='package:2 group:4 [numa] l3:1 core:4 pu:2'
    places '2-3 10-11 16-17' -n 3 --map-by numa --bind-to core --interrupt-cpus 0,9
    spares '4-7 12-15 18-23' -n 3 --map-by numa --bind-to core --interrupt-cpus 0,9
    # One core would be too little for the threads of 31 ranks, so it serves its own node's.
    spares "$(printf 'none %.0s' {1..28})62-63 62-63 62-63" -n 31 --bind-to core
)

# A second job keeps off the cores of the first, until that dies.
beside() { # ARGUMENT...
    rm -f pids
    mpiexec "$@" sh -c 'echo $PPID >>pids; exec sleep 1000' &
    eventually has_lines 1 pids
}
stop() {
    kill -KILL $!
    wait $! 2>/dev/null || eventually are_gone pids
}
beside -n 2
places '2-7 10-15' -n 2
places '2-3 4-5 6-7 10-11' -n 4 --bind-to core
stop
beside -n 2 -x OMP_NUM_THREADS=4
places unbound -n 1
stop
places '0-7 8-15' -n 2

# Other jobs may hold this machine's CPUs, so the report says what to expect.
unset HWLOC_SYNTHETIC
exits 0 mpiexec --report-bindings --bind-to hwthread sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status
expected=$(sed -n 's/.* is bound to CPUs \([0-9]*\).*/\1/p' err)
prints "${expected:-$(sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status)}"
