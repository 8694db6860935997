#!/usr/bin/env python3
"""Times ping-pongs through each interface, and real programs, on Weft and on its peers, and prints a Markdown table.

The implementations take turns. The cores may move between runs, so the ratio is the median of each round's own."""
import argparse
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from implementations import PACKAGES, TITLES, Failed, Implementation, Setting, run_bounded

TOP = Path(__file__).resolve().parent.parent
CLIENTS = TOP / "build/clients"
LIMIT_S = 120
NUMBER = r"[\d.]+(?:[eE][-+]\d+)?"
Figures = dict[str, float]


@dataclass(frozen=True)
class Program:
    name: str
    command: Callable[[Implementation], list[str] | None]  # None if it cannot run there.
    read: Callable[[str], Figures]


def on_mpich_abi(each: Implementation, *command: str | Path) -> list[str] | None:
    """A library that is loaded already beats an RPATH. Weft's mpiexec needs no help."""
    preload = [] if each.name == "weft" else ["env", f"LD_PRELOAD={each.prefix}/lib/libmpi.so.12"]
    return None if each.name == "ompi5" else [*preload, *map(str, command)]


def fortran(each: Implementation, source: Path) -> list[str]:
    """The peers' modules were written by a newer gfortran, so they get one that includes mpif.h."""
    program = Path(tempfile.mkdtemp(dir=each.program.parent)) / source.stem
    if each.name == "weft":
        command: list[str | Path] = [f"{each.prefix}/bin/mpifort", source]
    else:
        module = program.with_name("mpi.f90")
        module.write_text("module mpi\ninclude 'mpif.h'\nend module\n")
        headers = next(CLIENTS.glob("mpich-4/usr/include/*/mpich")) if each.name == "impi" else each.prefix / "include"
        command = ["gfortran", "-w", "-fallow-argument-mismatch", f"-I{program.parent}", f"-I{headers}", module, source,
                   f"-L{each.prefix}/lib", f"-Wl,-rpath,{each.prefix}/lib,--allow-shlib-undefined",
                   "-lmpi_mpifh" if each.name == "ompi5" else "-lmpifort", "-lmpi"]
    subprocess.run([*command, "-O2", "-o", program], check=True, cwd=program.parent)
    return [str(program)]


def mpi4py(each: Implementation) -> list[str] | None:
    script = TOP / "bench/pingpong.py"
    return on_mpich_abi(each, CLIENTS / "mpi4py-4/bin/python", script) or [
        str(CLIENTS / "mpi4py-open-mpi/bin/python"), str(script)]


def by_size(pattern: str) -> Callable[[str], Figures]:
    return lambda output: {size: float(time) for size, time in re.findall(pattern, output, re.M)}


def seconds(pattern: str) -> Callable[[str], Figures]:
    return lambda output: {"": 1e6 * float(time) for time in re.findall(pattern, output, re.M)[-1:]}


def read_imb(output: str) -> Figures:
    """The geometric mean of the first time in each row, over all benchmarks and sizes."""
    times = re.findall(rf"^ +\d+ +\d+ +(?:{NUMBER} +)?(\d+\.\d+) ", output, re.M)
    return {"": statistics.geometric_mean(float(time) for time in times if float(time))} if times else {}


def programs(mpich_bench: Path) -> list[Program]:
    bench = ["--csv", "--sizes", "8,1K,16K,256K,4M", "pingpong"]
    in_csv, in_columns = by_size(rf"^pingpong,2,(\d+),({NUMBER})"), by_size(rf"^ +(\d+) +({NUMBER})")
    solve = [f"{TOP}/tests/clients/poisson.py", *"-ksp_type cg -ksp_rtol 1e-12 -pc_type jacobi -log_view".split()]
    imb = "PingPong Sendrecv Exchange Allreduce Reduce Allgather Alltoall Bcast -msglog 3:20 -iter 200".split()
    return [
        Program("MPICH's ABI", lambda each: on_mpich_abi(each, mpich_bench, *bench) or [str(each.program), *bench],
                in_csv),
        Program("Fortran", lambda each: fortran(each, TOP / "bench/pingpong.f90"), in_columns),
        Program("mpi4py", mpi4py, in_columns),
        Program("IMB-MPI1", lambda each: on_mpich_abi(each, CLIENTS / "intel/bin/IMB-MPI1", *imb), read_imb),
        Program("PETSc's CG", lambda each: on_mpich_abi(each, CLIENTS / "petsc/bin/python", *solve),
                seconds(rf"^KSPSolve +\d+ +\S+ +({NUMBER})")),
        Program("Fortran CG", lambda each: fortran(each, TOP / "examples/conjugate_gradient.f90"),
                seconds(rf"took +({NUMBER}) s")),
    ]


def run(each: Implementation, command: list[str] | None, program: Program) -> Figures:
    launcher, env = each.launcher(Setting.named("node"))
    env |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    try:
        return program.read(run_bounded([*launcher, *command], env, LIMIT_S)) if command else {}
    except Failed:
        return {}


def print_rows(program: Program, implementations: list[Implementation], rounds: int) -> None:
    commands = {each: program.command(each) for each in implementations}
    taken = [{each.name: run(each, command, program) for each, command in commands.items()} for _ in range(rounds)]
    for label in taken[0]["weft"] or [""]:
        seen = {each.name: [turn[each.name][label] for turn in taken if label in turn[each.name]] for each in commands}
        whole = {name: times for name, times in seen.items() if len(times) == rounds}
        cells = [f"{float(f'{statistics.median(whole[each.name]):.3g}'):,.10g}" if each.name in whole
                 else "failed" if command else "" for each, command in commands.items()]
        ours = whole.pop("weft", [])
        ratios = [statistics.median(a / b for a, b in zip(times, ours)) for times in whole.values() if ours]
        print(f"| {program.name} {label} | {' | '.join(cells)} | {min(ratios, default=0):.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft", type=Path, required=True, metavar="PREFIX", help="where Weft is installed")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("regex", nargs="?", default="", metavar="REGEX", help="picks programs")
    options = parser.parse_args()
    subprocess.run([TOP / "tests/clients/fetch", CLIENTS, "mpi4py-4", "mpi4py-open-mpi", "mpich-4", "intel", "petsc"],
                   check=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peers = {peer: Implementation.peer(peer, folder) for peer in PACKAGES}
        implementations = [*peers.values(), Implementation("weft", options.weft.resolve(), folder / "weft")]
        print("| Program | " + " | ".join(TITLES[each.name] for each in implementations) + " | Ratio |")
        print("|---|" + "--:|" * (len(implementations) + 1))
        for program in programs(peers["mpich5"].program):
            if re.search(options.regex, program.name):
                print_rows(program, implementations, options.rounds)


if __name__ == "__main__":
    main()
