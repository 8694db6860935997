#!/usr/bin/env bash
# The job tests, on three hosts of unequal size whose ranks are not in order.
# programs: collective_algorithms collective_calls datatype_messages intercommunicators messages native
# programs: partitioned ports ports_native threads topologies
source "$(dirname "$0")/../bed.bash"
hosts 3
use_prterun

for test in $(sed -n 's/^# programs: //p' "$0" | xargs); do
    size=$(sed -n 's|^// ranks:.* ||p' "$(dirname "$0")/../../jobs/$test.c")
    exits 0 on n1 mpiexec --host n2,n1:2,n3 -n "$size" "$PROGRAMS/$test"
done
WEFT_PROGRESS=thread exits 0 on n1 mpiexec --host n1,n2,n3 -ppn 2 "$PROGRAMS/collective_calls"
