# mypy: disable-error-code="import"
"""Buffers and pickles through mpi4py, in the ways that scripts send them."""

from concurrent.futures import ThreadPoolExecutor

import numpy
from mpi4py import MPI
from mpi4py.util import pkl5

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
left, right = (rank - 1) % size, (rank + 1) % size
assert MPI.Get_library_version().startswith("Weft")

for length in (0, 1, 1000, 3_000_000):
    received, status = numpy.empty(length), MPI.Status()
    world.Sendrecv(numpy.arange(length) + float(rank), right, 5, received, status=status)
    assert (status.source, status.tag, status.Get_count(MPI.DOUBLE)) == (left, 5, length)
    assert numpy.array_equal(received, numpy.arange(length) + left)
    world.Iallreduce(MPI.IN_PLACE, received).Wait()
    assert numpy.array_equal(received, numpy.arange(length) * size + sum(range(size)))

assert world.allgather({"rank": rank}) == [{"rank": each} for each in range(size)]
assert world.allreduce([rank]) == list(range(size))
assert pkl5.Intracomm(world).sendrecv(numpy.full(1_000_000, rank), right).sum() == 1_000_000 * left


def pass_round(tag: int) -> bool:
    return all(world.sendrecv((rank, tag, i), right, tag, source=left, recvtag=tag) == (left, tag, i)
               for i in range(50))


with ThreadPoolExecutor(4) as threads:
    assert all(threads.map(pass_round, range(4)))

try:
    world.Send(b"", dest=size)
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RANK and f"dest is {size}" in str(error)
else:
    raise AssertionError("a bad rank went unnoticed")

if rank == 0:
    print(size, "ranks agree")
