#!/usr/bin/env bash
# needs: mpi4py-3 mpi4py-3-tests
# mpi4py's own tests as Debian 12 has them, on the release that they were written for.
. "$(dirname "$0")/../client.bash"
python=$CLIENTS/mpi4py-3/bin/python tests=$CLIENTS/mpi4py-3-tests

job "$python" "$here/suite.py" "$tests/test" "$here/mpi4py-3.exceptions" 1150
cat out
job "$python" -m mpi4py.futures "$tests/demo/futures/test_futures.py"
says '^OK'
