# mypy: disable-error-code="import"
"""Runs mpi4py's tests: suite.py FOLDER EXCEPTIONS LEAST

EXCEPTIONS holds patterns for the tests to leave out. At least LEAST others must pass, with all those of spawning and
connecting. What the suite skips for the faults of some MPI is run all the same.
"""

import importlib
import re
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path

from mpi4py import MPI


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for each in suite:
        yield from flatten(each) if isinstance(each, unittest.TestSuite) else [each]


def main(folder: str, exceptions: str, least: str) -> bool:
    lines = Path(exceptions).read_text().splitlines()
    left_out = re.compile("|".join(line for line in lines if line and not line.startswith("#")))
    sys.path.insert(0, folder)
    for name in ("cupy", "numba"):  # The tests spawn nothing unless these are ruled out.
        sys.modules[name] = None  # type: ignore[assignment]
    helpers = importlib.import_module("mpiunittest")
    setattr(helpers, "skipMPI", lambda *_: lambda test: test)

    names = sorted(path.stem for path in Path(folder).glob("test_*.py") if not left_out.search(path.stem + "."))
    tests = [test for test in flatten(unittest.defaultTestLoader.loadTestsFromNames(names))
             if not left_out.search(test.id())]
    dynamic = {test.id() for test in tests if re.match("test_(spawn|dynproc)", test.id())}
    result = unittest.TextTestRunner(verbosity=0).run(unittest.TestSuite(tests))

    skipped = {test.id() for test, _ in result.skipped}
    passed = len({test.id() for test in tests} - skipped)
    if MPI.COMM_WORLD.rank == 0:
        print(f"{passed} ran, {len(dynamic - skipped)} of {len(dynamic)} for spawning and connecting among them")
    return result.wasSuccessful() and passed >= int(least) and bool(dynamic) and not dynamic & skipped


sys.exit(not main(*sys.argv[1:]))
