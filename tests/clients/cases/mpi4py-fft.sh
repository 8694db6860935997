#!/usr/bin/env bash
# needs: mpi4py-4
# A distributed Fourier transform, against NumPy's.
. "$(dirname "$0")/../client.bash"

job "$CLIENTS/mpi4py-4/bin/python" "$here/fft.py"
prints "$RANKS ranks agree"
