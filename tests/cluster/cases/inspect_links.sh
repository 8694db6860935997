#!/usr/bin/env bash
# `weft why` tells of links that are down, and finds its way to hosts that have several addresses.
# programs: stall
source "$(dirname "$0")/../bed.bash"
source "$(dirname "$0")/../../commands/scenes.bash"
hosts 3
use_prterun
here=(on n1)
export WEFT_TIMEOUT=600

cut_off() {
    hosts_option=(--host 'n1:2,n2:2')
    stage receives 4
    why_shows '^deadlock: '
    ip link set to-n2 down
    patience=(--timeout 1)
    why_shows '^the link to host n2 is down \(10\.77\.0\.2:' '^2-3 .* cannot be reached on host n2'
    ip link set to-n2 up
}
(cut_off)
eventually is_plugged_in n2

# The asker reaches both ends.
cut_between_others() {
    hosts_option=(--host 'n1,n2,n3')
    stage token 3
    why_shows '^the job '
    on n3 nft 'add table ip cut; add chain ip cut in { type filter hook input priority 0; }; add rule ip cut in ip saddr 10.77.0.2 drop'
    why_shows '^the link to host n3 is down: .* from host n2 '
    on n3 nft 'delete table ip cut'
}
(cut_between_others)

# The first address of n2 leads nowhere, and the listeners keep to their ports.
ip -n n2 link add dead up type veth peer name end && ip -n n2 link set end up
ip -n n2 address add 10.77.0.99/32 dev dead
on n2 nft 'add table ip cut; add chain ip cut in { type filter hook input priority 0; }; add rule ip cut in ip daddr 10.77.0.99 drop'
hosts_option=(--host 'n1,n2')
WEFT_IFACE=dead,eth0 WEFT_PORT_RANGE=50000-50003 judged tag 2 '^rank 1 waits for tag 7, but holds'
on n2 ss -Hltnp | grep '"stall"' | awk '{ print $4 }' >ports
! grep -v ':5000[0-3]$' ports || fail "a rank listens outside WEFT_PORT_RANGE"

# Without the secret, nothing is said.
sed -i 's/.*://' ports
on n1 python3 - <<'END' || fail "a stranger on another host was answered"
import socket, struct
for port in open("ports"):
    asker = socket.create_connection(("10.77.0.2", int(port)), timeout=1)
    asker.sendall(struct.pack("=IIQqQ", 0x57460001, 0, 0, 0, 0))
    try:
        assert not asker.recv(100).startswith(struct.pack("=I", 0x57460001))
    except OSError:
        pass
END
