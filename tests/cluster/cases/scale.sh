#!/usr/bin/env bash
# 256 ranks on one host and on eight. With fixed neighbours, a rank costs about what it does among 16.
# programs: footprint
source "$(dirname "$0")/../bed.bash"
exits 0 "$(dirname "$0")/../measure" - 16 256
cat out

for hosts in 1 8; do
    read -r few_kib few_descriptors kib descriptors < <(awk -v hosts=$hosts '$1 == hosts { print $5, $6 }' out | xargs)
    ((descriptors <= few_descriptors + 4)) || fail "descriptors grow with the job on $hosts"
    ! grep -q libasan "$PROGRAMS/footprint" || continue
    ((kib <= few_kib + 1024 && kib < 8192)) || fail "memory grows with the job on $hosts"
done
