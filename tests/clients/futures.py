# mypy: disable-error-code="import"
"""Maps over a pool of as many workers as the argument says."""

import sys

from mpi4py import MPI
from mpi4py.futures import MPIPoolExecutor, get_comm_workers


def square(number: int) -> int:
    assert MPI.Get_library_version().startswith("Weft")
    return number * number


def describe() -> str:
    is_spawned = MPI.Comm.Get_parent() != MPI.COMM_NULL
    return f"{get_comm_workers().size} workers, {'spawned' if is_spawned else 'not spawned'}"


if __name__ == "__main__":
    with MPIPoolExecutor(int(sys.argv[1])) as pool:
        assert list(pool.map(square, range(200))) == [number * number for number in range(200)]
        assert isinstance(pool.submit(int, "no number").exception(), ValueError)
        print(pool.submit(describe).result())
