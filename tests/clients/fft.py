# mypy: disable-error-code="import"
"""Transforms a three-dimensional array, cut into slabs and into pencils, and back."""

import numpy
from mpi4py import MPI
from mpi4py_fft import PFFT, newDistArray

world = MPI.COMM_WORLD
whole = numpy.random.default_rng(1).random((30, 33, 36))
spectrum = numpy.fft.rfftn(whole) / whole.size

for grid in ((-1,), None):
    transform = PFFT(world, whole.shape, dtype=float, grid=grid)
    part = newDistArray(transform, False)
    part[:] = whole[part.local_slice()]
    assert part.size < whole.size
    result = transform.forward(part)
    assert numpy.allclose(result, spectrum[transform.local_slice(True)], rtol=0, atol=1e-13)
    assert numpy.allclose(transform.backward(result), part, rtol=0, atol=1e-12)
    transform.destroy()

if world.rank == 0:
    print(world.size, "ranks agree")
