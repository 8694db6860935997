#!/usr/bin/env bash
# `weft ps`, the ways to name a job, and who is answered. It runs in a network namespace, where no other job is seen.
source "$(dirname "$0")/expect.bash"
source "$(dirname "$0")/scenes.bash"
if [ "${1:-}" != inside ]; then
    unshare --net true 2>/dev/null && inside=(unshare --net) || inside=(unshare --net --map-root-user)
    "${inside[@]}" ip link set lo up || exit 77
    # shellcheck disable=SC2016
    exec "${inside[@]}" sh -c 'ip link set lo up && exec bash "$0" inside' "$0"
fi

exits 0 weft ps --json
prints '[]'
exits 1 weft why
says 'no job on this host'

stage receives 2
exits 0 weft ps
shows "^j[0-9a-f]{8} +$job +2 +2 .*/stall receives$" || fail "the job is not listed"
id=$(sed -n '2s/ .*//p' out)
exits 0 weft ps --json
json_holds "[(x['job'], x['mpiexec'], x['ranks'][1]['pid']) for x in j] == [('$id', $job, $(pid_of 1))]"
for name in '' "$id" "$job" "$(pid_of 1)"; do
    exits 0 weft why ${name:+"$name"}
    shows "^job $id: stall, 2 ranks$" || fail "'$name' does not name the job"
done
exits 1 weft why j00000000
says 'not the id or a pid of any job'
exits 2 weft why "$id" "$id"

# Askers that say nothing, too little or nonsense hold up nobody else.
cat >ask.py <<'END'
import socket, struct, subprocess, sys
def connect():
    asker = socket.socket(socket.AF_UNIX)
    asker.connect("\0" + sys.argv[1])
    return asker
def reply(question):
    asker = connect()
    try:
        asker.sendall(question)
        return asker.recv(100)
    except ConnectionError:
        return b""
if len(sys.argv) > 2:
    idle = [connect() for _ in range(100)]
    idle[-1].send(b"half")
    assert reply(b"\xff" * 32) == b"" and b"does not know" in reply(bytes(32))
    subprocess.run(sys.argv[2:], check=True)
print("answered" if reply(struct.pack("=IIQqQ", 0x57460001, 0, 0, 0, 0)) else "refused")
END
socket=$(grep -om 1 'weft-control-.*' /proc/net/unix)
exits 0 python3 ask.py "$socket" weft why --timeout 60
shows '^answered$' '^[01] .*MPI_Recv' || fail "idle askers are in the way"

as_another() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
if as_another true 2>/dev/null; then
    exits 0 as_another /usr/bin/python3 - "$socket" <ask.py
    prints refused
fi

kill -STOP "$(pid_of 1)"
exits 0 weft ps
shows 'rank 1 does not answer|ranks 0-1 do not answer' || fail "the stopped rank is not shown"
kill -CONT "$(pid_of 1)"

(
    stage receives 1
    exits 1 weft why
    says 'you have 2 jobs'
    exits 0 weft why "$job"
    shows 'stall, 1 rank$' || fail "the pid names the wrong job"
)
