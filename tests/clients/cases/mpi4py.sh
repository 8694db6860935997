#!/usr/bin/env bash
# needs: mpi4py-4
# mpi4py 4.1: messages, and mpi4py.futures both spawning and not.
. "$(dirname "$0")/../client.bash"
python=$CLIENTS/mpi4py-4/bin/python

job "$python" "$here/messages.py"
prints "$RANKS ranks agree"
job "$python" -W error -m mpi4py.bench ringtest -n 100000 -l 20
counts 1 "\\($RANKS processes, 100000 bytes\\)"

job "$python" -m mpi4py.futures "$here/futures.py" $((RANKS - 1))
prints "$((RANKS - 1)) workers, not spawned"
on_weft $((RANKS + 1)) mpiexec -n 1 "$python" "$here/futures.py" "$RANKS"
prints "$RANKS workers, spawned"

eval "$(weft env)"
on_weft $((RANKS + 1)) "$python" "$here/futures.py" "$RANKS"
prints "$RANKS workers, spawned"
