#!/usr/bin/env bash
# Jobs on two hosts find each other. The hosts are network namespaces of this test's own, with no route out.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
if [ "${1:-}" != inside ]; then
    isolated=(unshare --map-root-user --net)
    "${isolated[@]}" ip link add near type veth peer name far || { echo 'namespaces cannot be made here' && exit 77; }
    exec "${isolated[@]}" bash "$0" inside
fi
job=$PROGRAMS/other_job
export WEFT_IFACE=192.0.2.0/24

unshare --net sh -c 'touch made; exec sleep 1000' &
keeper=$!
trap 'kill $keeper' EXIT
far() { nsenter --target $keeper --net "$@"; }
eventually test -f made
ip link add near type veth peer name far netns $keeper
printf 'address add 192.0.2.1/24 dev near\nlink set near up\nlink set lo up\n' | ip -batch -
printf 'address add 192.0.2.2/24 dev far\nlink set far up\nlink set lo up\n' | far ip -batch -
has_carrier() { ip link show near | grep -q 'state UP' && far ip link show far | grep -q 'state UP'; }
eventually has_carrier
is_published() { [ -n "$(weft names)" ]; }

# A client without a network provider is refused. Then all ranks of both sides open theirs, in a second round.
mpiexec -n 3 "$job" server &
eventually is_published
WEFT_PROVIDER=ring exits 0 far mpiexec -n 2 "$job" refused "$(weft names | cut -f 3)" 'no provider in common'
exits 0 far mpiexec -n 2 "$job" client
wait $!

mpiexec -n 2 "$job" strangers serving &
exits 0 far mpiexec -n 3 "$job" strangers calling
wait $!

"$job" joiner serving &
exits 0 far "$job" joiner calling
wait $!

mpiexec -n 2 "$job" survivor &
exits 137 far mpiexec -n 2 "$job" dies_connected
exits 0 far "$job" client
wait $!

# A client with no interface, and a host that has dropped off the network.
"$job" server &
eventually is_published
port=$(weft names | cut -f 3)
WEFT_IFACE=absent exits 0 far "$job" refused "$port" 'needs the network: WEFT_IFACE'
ip address flush dev near
WEFT_TIMEOUT=1 exits 0 far "$job" refused "$port" "the port's owner"
kill $!
