#!/usr/bin/env bash
# mpiexec's command line, with programs that know nothing of MPI.
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

exits 0 mpiexec -n 2 uname
prints Linux Linux
exits 0 mpirun -np 2 sh -c 'echo a$PMIX_RANK' : sh -c 'echo "b$PMIX_RANK $0 $1"' -n '' : --np 1 echo c
prints a0 a1 'b2 -n ' c
exits 0 mpiexec --oversubscribe --allow-run-as-root --map-by :OVERSUBSCRIBE --mca a b -host localhost:2 echo ran
prints ran ran
exits 0 mpiexec --version
grep -q Weft out
exits 0 mpiexec --help
grep -q -e --bind-to out

show='echo $A,$B,$C,$D'
A=0 D=4 exits 0 mpiexec -x A=1 -x D -genv B 'x=2' -env C 3 sh -c "$show" : -env A 5 sh -c "$show"
prints 1,x=2,3,4 5,x=2,,4
GLIBC_TUNABLES=glibc.malloc.arena_max=2 exits 0 mpiexec printenv GLIBC_TUNABLES
prints glibc.malloc.arena_max=2:glibc.rtld.optional_static_tls=4096
exits 0 mpiexec mpiexec -n 2 printenv PMIX_RANK
prints 0 1

# Ranks inherit what a plain command would, and nothing of mpiexec's.
inherits() {
    "$@" sed -nE 's/^(SigBlk|SigIgn).*(.{7})$/\1 \2/p' /proc/self/status
    "$@" ls /proc/self/fd
    "$@" sh -c 'ulimit -n; env | grep -c ^HWLOC || true'
}
(ulimit -Sn 100 && inherits env >plain && inherits mpiexec >launched)
diff plain launched
exits 0 sh -c 'exec mpiexec -n 2 sh -c "cat; echo closed" <&- 2>&-'
prints closed closed
TMPDIR=/nonexistent exits 0 mpiexec true

mkdir -p 'a place' tools
printf '#!/bin/sh\npwd -P\n' | tee here >tools/there
chmod +x here tools/there
exits 0 mpiexec here : -wdir 'a place' ./here : -path tools there
prints "$(pwd -P)" "$(pwd -P)/a place" "$(pwd -P)"

refuses() { # STATUS MESSAGE ARGUMENT...
    exits "$1" mpiexec "${@:3}"
    says "$2"
    has_lines 2 err && fail 'more than one message'
    prints
}
refuses 2 'program to run is missing'
refuses 2 'program to run is missing' true :
refuses 2 'program to run is missing' -n 2 : true
refuses 2 'unknown option --frobnicate' true : --frobnicate true
refuses 2 '-n takes a value' -n
for count in 0 -1 2x '' 99999999999; do refuses 2 "-n takes a whole number.*'$count'" -n "$count" true; done
refuses 2 '--timeout takes a number of seconds' --timeout nan true
refuses 2 '-genv takes a name and a value' -genv A
refuses 2 "-x takes a variable's name" -x =1 true
refuses 2 "--bind-to takes .*'moon'" --bind-to moon true
refuses 2 "qualifier 'sideways'" --map-by core:sideways true
refuses 127 'from 1 to 65535 ranks' -n 65535 true : true
refuses 2 "--interrupt-cpus takes CPUs.*'1-x'" --interrupt-cpus 1-x true
refuses 127 'cannot start true in nowhere: No such file' -wdir nowhere true
refuses 127 'cannot start missing: No such file' -n 3 echo early : -n 3 missing
refuses 127 'cannot start ./plain: Permission denied' -n 3 ./plain
refuses 127 'cannot start ./tools: Is a directory' -n 3 ./tools
chmod +x plain
refuses 127 'cannot start ./plain: Exec format error' -n 2 sleep 100 : -n 3 ./plain
(ulimit -n 100 && refuses 127 '50 ranks need .* descriptors' -n 50 true)

(ulimit -Sn 256 && exits 0 mpiexec -n 256 printenv PMIX_RANK)
prints {0..255}
