"""Builds and runs the tests that MPICH's suite lists, and counts the verdicts by folder.

A test passes as it does in the suite's own runner: it prints "No Errors" and nothing else, or, where its line says
so, makes mpiexec fail. Lines that MPICH itself expects to fail are run like the rest. A test is skipped only if the
file `exceptions` excuses it, or the machine lacks the memory that it declares. $AT_ONCE tests run at a time.
"""

import argparse
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

FOLDERS = """
    pt2pt coll comm datatype group attr info init errhan topo part spawn
    threads/pt2pt threads/coll threads/comm threads/init threads/part threads/spawn
    errors/pt2pt errors/coll errors/comm errors/datatype errors/group errors/attr errors/topo errors/spawn
""".split()
FOLDERS += [f"{language}/{folder}" for language in ("f77", "f90")
            for folder in "attr coll comm datatype ext info init io profile pt2pt rma spawn topo".split()]
FOLDERS += ["f90/f90types", "f90/misc", "f90/timer"]
LISTS = ["testlist", "testlist.dtp"]  # The others only vary MPICH's settings.
VERDICTS = ["passed", "failed", "skipped"]
DEFAULT_SECONDS = 180
UNIVERSE = "64"  # A test that finds no room to spawn in passes without trying.
ROOM_FOR_LARGE_TEST = threading.Lock()


@dataclass
class Test:
    folder: str
    program: str
    ranks: str
    options: list[str]

    @property
    def name(self) -> str:
        return f"{self.folder}/{self.program}"

    def values(self, key: str) -> list[str]:
        return [option.partition("=")[2] for option in self.options if option.startswith(key + "=")]

    def number(self, key: str, default: float) -> float:
        return max(map(float, self.values(key)), default=default)

    def __str__(self) -> str:
        return " ".join([self.name, "-n", self.ranks, *self.values("arg")])


def read_words(path: Path) -> list[list[str]]:
    lines = [line.partition("#")[0].split() for line in path.read_text().splitlines()]
    return [words for words in lines if words]


EXCUSES = {words[0]: " ".join(words[1:]) for words in read_words(Path(__file__).with_name("exceptions"))}


@dataclass
class Suite:
    mpiexec: Path
    source: Path
    built: Path

    def tests(self, folder: str) -> list[Test]:
        """A list that configure made takes the place of one in the source."""
        found = []
        for name in LISTS:
            places = [root / folder / name for root in (self.built, self.source) if (root / folder / name).exists()]
            for words in read_words(places[0]) if places else []:
                found.append(Test(folder, words[0], words[1] if len(words) > 1 else "2", words[2:]))
        return [test for place, test in enumerate(found) if test not in found[:place]]

    def select(self, choice: str) -> list[Test]:
        if (self.source / choice).is_dir():
            inner = [folder for folder in FOLDERS if folder.startswith(choice + "/")]
            return [test for folder in inner or [choice] for test in self.tests(folder)]
        folder, _, program = choice.rpartition("/")
        return [test for test in self.tests(folder) if test.program == program]

    def build(self, folder: str, tests: list[Test]) -> None:
        missing = {test.program for test in tests if not (excuse_for(test) or (self.built / test.name).exists())}
        if missing:
            with open(self.built / folder / "build.log", "w") as log:
                subprocess.run(["make", "-k", f"-j{os.cpu_count()}", *missing], cwd=self.built / folder,
                               stdout=log, stderr=log)

    def complaint(self, test: Test) -> str:
        """Runs the test. Returns what was wrong, or nothing."""
        if not (self.built / test.name).exists():
            return f"it did not build: see {self.built / test.folder}/build.log"
        seconds = int(test.number("timeLimit", DEFAULT_SECONDS))
        settings = dict(setting.split("=", 1) for setting in test.values("env"))
        command = [str(self.mpiexec), "--timeout", str(seconds), "-usize", UNIVERSE, "-n", test.ranks,
                   f"./{test.program}"]
        result = subprocess.run(command + test.values("arg"), cwd=self.built / test.folder, text=True, errors="replace",
                                env={"WEFT_IFACE": "lo", **os.environ, **settings}, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if test.values("resultTest"):
            good = result.returncode != 0
        else:
            good = result.returncode == 0 and result.stdout.lower().split() == ["no", "errors"]
        return "" if good else f"{result.stdout}exit status {result.returncode}"

    def judge(self, test: Test) -> str:
        excuse = excuse_for(test)
        if excuse:
            print(f"skipped  {test}: {excuse}", flush=True)
            return "skipped"
        begun = time.monotonic()
        with ROOM_FOR_LARGE_TEST if test.values("mem") else threading.Lock():
            complaint = self.complaint(test)
        if complaint:
            details = "".join(f"\n    {line}" for line in complaint.splitlines()[-12:])
            print(f"failed   {test} ({time.monotonic() - begun:.0f} s){details}", flush=True)
        return "failed" if complaint else "passed"


def excuse_for(test: Test) -> str:
    gigabytes = test.number("mem", 0)
    if gigabytes * 1e9 > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        return f"needs {gigabytes} GB of memory"
    return next((reason for pattern, reason in EXCUSES.items() if fnmatch(test.name, pattern)), "")


def print_table(rows: dict[str, Counter[str]]) -> None:
    print(f"\n{'folder':<18}" + "".join(f"{verdict:>9}" for verdict in VERDICTS))
    for folder, counts in rows.items():
        print(f"{folder:<18}" + "".join(f"{counts[verdict]:>9}" for verdict in VERDICTS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("mpiexec", "source", "built"):
        parser.add_argument(name, type=Path)
    parser.add_argument("choices", nargs="*", default=FOLDERS, help="folders, or folder/program")
    arguments = parser.parse_args()
    suite = Suite(arguments.mpiexec, arguments.source, arguments.built)

    by_folder: dict[str, list[Test]] = {}
    for choice in arguments.choices:
        tests = suite.select(choice.rstrip("/"))
        if not tests:
            parser.error(f"the suite has no folder or test '{choice}'")
        for test in tests:
            by_folder.setdefault(test.folder, []).append(test)

    rows = {}
    with ThreadPoolExecutor(int(os.environ.get("AT_ONCE", 2))) as pool:
        for folder, tests in by_folder.items():
            print(f"running  {folder}", flush=True)
            suite.build(folder, tests)
            rows[folder] = Counter(pool.map(suite.judge, tests))
    total = sum(rows.values(), Counter[str]())
    print_table({**rows, "all": total})
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
