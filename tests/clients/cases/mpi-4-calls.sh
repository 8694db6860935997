#!/usr/bin/env bash
# needs: mpi4py-4 mpi4py-4-tests
# mpi4py's own tests as Debian 13 has them, on mpi4py 4.1. They add the calls of MPI 4.
. "$(dirname "$0")/../client.bash"

job "$CLIENTS/mpi4py-4/bin/python" "$here/suite.py" "$CLIENTS/mpi4py-4-tests/test" "$here/mpi4py-4.exceptions" 1600
cat out
