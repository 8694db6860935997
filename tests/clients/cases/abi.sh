#!/usr/bin/env bash
# needs: mpi4py-4
# Programs built against MPICH 5's headers and libraries run on Weft, and Weft's run on MPICH's libmpi_abi.
. "$(dirname "$0")/../client.bash"
mpich=$CLIENTS/mpi4py-4 jobs=$here/../jobs

build() { # SOURCE FLAG...
    cc -D_GNU_SOURCE -pthread -I"$mpich/include" "$@" -L"$mpich/lib" -Wl,--disable-new-dtags,-rpath,"$mpich/lib" -lm -o program
}

for abi in '-lmpi' '-DMPI_ABI -lmpi_abi'; do
    read -ra flags <<<"$abi"
    for name in messages collective_calls; do
        build "$jobs/$name.c" "${flags[@]}"
        job ./program
    done
done
build "$jobs/ready_made.c" -lmpi
RANKS=2 job ./program

mpicc "$here/../../examples/ring.c" -o ring
job ./ring
mv out on-weft
exits 0 env LD_LIBRARY_PATH="$mpich/lib" LD_DEBUG=libs LD_DEBUG_OUTPUT="$PWD/theirs" FI_PROVIDER=tcp FI_TCP_IFACE=lo \
    UCX_TLS=self,sm "$mpich/bin/mpiexec" -launcher fork -hosts 127.0.0.1 -iface lo -n "$RANKS" ./ring
[ "$(cat theirs.* | grep -c "calling init: $mpich/lib/libmpi_abi")" = "$RANKS" ] || fail 'it did not run on MPICH'
[ ! -s err ] || fail 'expected no message'
diff <(sort on-weft) <(sort out)
