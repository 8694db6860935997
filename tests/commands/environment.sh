#!/usr/bin/env bash
# The MPI calls that move no messages, and so need to run on one provider only.
set -euo pipefail

mpiexec -n 2 "$PROGRAMS/environment_errors"
mpiexec -n 2 "$PROGRAMS/environment_attributes"
mpiexec -n 2 "$PROGRAMS/environment_queries" one two

ends() { # WAY STATUS MESSAGE
    local status=0
    mpiexec -n 2 "$PROGRAMS/environment_fatal" "$1" 2>errors || status=$?
    ((status == $2)) && grep -qF "$3" errors && return
    echo "$1: expected status $2 and '$3', but got $status and:" && cat errors && exit 1
}

ends abort 42 'MPI_Abort was called with the code 42'
ends fatal 5 'MPI_Comm_size on rank 1: comm is MPI_COMM_NULL (MPI_ERR_COMM)'
ends own 16 'the mesh is torn'
ends early 16 'MPI_Comm_rank: called before MPI_Init'
ends late 16 'called after MPI_Finalize'
