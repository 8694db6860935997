#!/usr/bin/env bash
# `weft info`, and what becomes of good, bad and unknown WEFT_* variables.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
read -ra flags <<<"${CFLAGS:-}"
mpicc "${flags[@]}" "$(dirname "$0")/../../examples/ring.c" -o ring

WEFT_PROVIDER=$' TCP\r' WEFT_UNMATCHED_LIMIT='2 MiB' exits 0 weft info
for line in '^  libfabric +[0-9]' '^  ring +not chosen' '^  tcp +used for everything; .* on lo ' ' x PU' \
    '^  WEFT_UNMATCHED_LIMIT=2 MiB .*default 32M'; do
    grep -qE "$line" out || fail "weft info lacks: $line"
done
exits 2 weft nothing
says "no command 'nothing'"

WEFT_PROVIDER=udp exits 1 weft info
says "WEFT_PROVIDER is 'udp', but takes auto, ring, shm, tcp or verbs"
for value in 1 -5M 32X 99999999999999999999G; do
    WEFT_UNMATCHED_LIMIT=$value exits 1 weft info
    says "WEFT_UNMATCHED_LIMIT is '$value', but takes a size from 64K"
done

! WEFT_SPIN=long mpiexec -n 3 ./ring >out 2>err || fail "a bad setting did not stop the job"
grep -q "WEFT_SPIN is 'long', but takes a whole number" err || fail "the setting is not named"
! WEFT_PROVIDER=tcp WEFT_IFACE=none0 ./ring >out 2>err || fail "a missing interface did not stop the job"
says 'WEFT_IFACE=none0 matches no interface .* lo \(127.0.0.1\)'

WEFT_CC=cc WEFT_CXX=c++ WEFT_FC=gfortran exits 0 ./ring
[ ! -s err ] || fail "the wrappers' settings draw a warning"

WEFT_PROVIDR=tcp weft_iface=lo exits 0 mpiexec -n 3 ./ring
says 'WEFT_PROVIDR is not a setting .* nearest is WEFT_PROVIDER'
says 'weft_iface is not a setting .* nearest is WEFT_IFACE'
