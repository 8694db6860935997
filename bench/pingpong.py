# mypy: disable-error-code="import"
"""One-way latency between two ranks through mpi4py, on any MPI: mpiexec -n 2 python pingpong.py"""

from collections.abc import Callable

from mpi4py import MPI

SECONDS_EACH = 0.2
world = MPI.COMM_WORLD
rank, other = world.rank, 1 - world.rank


def buffer_trips(data: bytearray, trips: int) -> None:
    send, receive, message = world.Send, world.Recv, [data, MPI.BYTE]
    first, second = (send, receive) if rank == 0 else (receive, send)
    for _ in range(trips):
        first(message, other, 0)
        second(message, other, 0)


def pickle_trips(data: bytearray, trips: int) -> None:
    for _ in range(trips):
        if rank == 1:
            data = world.recv(None, other, 0)
        world.send(data, other, 0)
        if rank == 0:
            data = world.recv(None, other, 0)


def one_way_us(run: Callable[[bytearray, int], None], size: int) -> float:
    data, trips = bytearray(b"x" * size), 1
    while True:
        world.Barrier()
        start = MPI.Wtime()
        run(data, trips)
        took: float = world.bcast(MPI.Wtime() - start)
        if took > SECONDS_EACH:
            return took / (2 * trips) * 1e6
        trips *= 2


if world.size != 2:
    raise SystemExit(f"pingpong needs 2 ranks, not {world.size}")
if rank == 0:
    print(MPI.Get_library_version().splitlines()[0])
    print(f"{'bytes':>10} {'buffer, us':>12} {'pickle, us':>12}")
for size in (8, 1 << 10, 16 << 10, 256 << 10, 4 << 20):
    times = one_way_us(buffer_trips, size), one_way_us(pickle_trips, size)
    if rank == 0:
        print(f"{size:10} {times[0]:12.3f} {times[1]:12.3f}")
