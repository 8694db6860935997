#!/usr/bin/env bash
# libfabric's own tools can load ring, and pass checked data over it.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
command -v fi_pingpong >/dev/null || { echo "needs the package libfabric-bin" && exit 77; }
FI_PROVIDER_PATH=$(dirname "$(command -v mpicc)")/../lib/libfabric
export FI_PROVIDER_PATH
! ldd "$FI_PROVIDER_PATH/libring-fi.so" | grep -q 'lib[at]san' || { echo "the tools lack the sanitizer" && exit 77; }

exits 0 fi_info -p ring
grep -q 'type: FI_EP_RDM' out || fail "no endpoint is offered"

port=$((20000 + $$ % 10000))
for size in 8 5000 32768; do
    port=$((port + 1))
    options=(-p ring -e rdm -c -I 20 -S "$size")
    fi_pingpong "${options[@]}" -B "$port" >server &
    eventually grep -qi ":$(printf %04x "$port") 0*:0000 0A" /proc/net/tcp /proc/net/tcp6
    exits 0 fi_pingpong "${options[@]}" -P "$port" 127.0.0.1
    wait $!
    grep -qE ' 20 +=20 ' out || fail "not all messages came back"
done
