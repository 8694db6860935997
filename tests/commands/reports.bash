# shellcheck shell=bash
# Checks that a report holds just what tests/jobs/traffic.c sends. Its JSON is left in the file out.
counts_are_right() { # FILE RANKS ENDING [MISSING-RANK]
    exits 0 weft report --json "$1"
    python3 - "${@:2}" <<'END' || fail "the counts in $1 are wrong"
import json, sys
report, size, ending = json.load(open("out")), int(sys.argv[1]), sys.argv[2]
ranks = [rank for rank in range(size) if str(rank) not in sys.argv[3:]]
assert (report["size"], report["ending"]) == (size, ending), report["ending"]
assert [each["rank"] for each in report["ranks"]] == ranks
assert all(0 <= each["seconds_waiting"] <= each["seconds"] for each in report["ranks"])
def flows(kind):
    return {(f["from"], f["to"], f["size_from"]): (f["messages"], f["bytes"]) for f in report["traffic"] if f["kind"] == kind}
expected = {}
for rank in ranks:
    expected[rank, (rank + 1) % size, 8] = (1000, 8500)
    expected[rank, (rank - 1) % size, 262144] = (3, 900000)
    expected[rank, (rank + 1) % size, 0] = (1, 0)
    expected[rank, rank, 64] = (1, 100 + rank)
assert flows("application") == expected, flows("application")
broadcast = sum(count for (_, _, size_from), (count, _) in flows("collective").items() if size_from == 4096)
assert broadcast == size - 1 or len(ranks) < size, flows("collective")
assert all(any(sender == rank for sender, _, _ in flows("control")) for rank in ranks)
END
}
