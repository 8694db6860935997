#!/usr/bin/env bash
# After start-up no rank sends PMIx a byte, though each meets all others; and an idle job sends next to nothing.
# programs: cluster
# shellcheck disable=SC2016
source "$(dirname "$0")/../bed.bash"
hosts 2
use_slurm
use_prterun

count_packets() { on n1 awk '$1 ~ /eth0|lo/ { sum += $3 + $11 } END { print sum }' /proc/net/dev; }

stays_quiet() { # SECONDS COMMAND...
    rm -f go wake out
    "${@:2}" "$PROGRAMS/cluster" quiet >out 2>err &
    eventually has_lines 8 out
    touch go
    eventually has_lines 16 out
    if (($1)); then
        sleep 2
        local before sent
        before=$(count_packets)
        sleep "$1"
        sent=$(($(count_packets) - before))
        echo "$sent packets in $1 s"
        ((sent <= 6 * $1)) || fail "8 idle ranks caused $sent packets in $1 s"
    fi
    touch wake
    wait $! || fail "from: ${*:2}"
}

stays_quiet 0 on n1 mpiexec -n 8
stays_quiet 0 on n1 mpiexec --host n2:8
stays_quiet 0 across srun 8
stays_quiet 0 across mpirun.openmpi 8
stays_quiet 10 across prterun 8
