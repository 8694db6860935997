#!/usr/bin/env bash
# Pausing across hosts: by the ranks themselves, and by commands on either host.
# programs: pause_solver pause_target
source "$(dirname "$0")/../bed.bash"
hosts 2
use_slurm
use_prterun
advances() { eventually has_lines $(($(wc -l <rounds) + 2)) rounds; }
has_endpoints() { on n1 ss -Hxa | grep -q weft-ring || on n2 ss -Hxa | grep -q weft-ring; }

for launcher in srun prterun; do
    exits 0 across $launcher 4 "$PROGRAMS/pause_solver"

    rm -f end
    WEFT_TIMEOUT=1 across $launcher 4 "$PROGRAMS/pause_target" "$PWD/end" >rounds &
    eventually has_lines 1 rounds
    has_endpoints || fail "the test sees no endpoints"
    exits 1 on n1 weft checkpoint saved
    says 'a job on several hosts cannot be saved'
    exits 0 on n1 weft pause --timeout 60
    ! has_endpoints || fail "endpoints are still open"
    sleep 1.5 # Longer than a host may be silent.
    exits 0 on n2 weft resume --timeout 60
    advances
    touch end
    wait $!
done
