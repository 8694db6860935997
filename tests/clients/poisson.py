# mypy: disable-error-code="import"
"""Solves the five-point Laplacian for a known solution, with the solver that PETSc's options name."""

import sys

import numpy
import petsc4py

SIDE = 60
petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402 (It reads the options as it is imported.)

matrix = PETSc.Mat().createAIJ([SIDE * SIDE] * 2, nnz=(5, 2))
rows = range(*matrix.getOwnershipRange())
for row in rows:
    y, x = divmod(row, SIDE)
    matrix[row, row] = 4
    for j, i in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
        if 0 <= i < SIDE and 0 <= j < SIDE:
            matrix[row, j * SIDE + i] = -1
matrix.assemble()

solution, source = matrix.createVecs()
known = solution.duplicate()
known.setArray(numpy.sin(rows))
matrix.mult(known, source)

solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setFromOptions()
solver.solve(source, solution)
assert solver.getConvergedReason() > 0 and (solution - known).norm() < 1e-7 * known.norm()

method = solver.getPC()
name = method.getFactorSolverType() if method.getType() == "lu" else method.getType()
PETSc.Sys.Print(f"{PETSc.COMM_WORLD.size} ranks, {solver.getType()}, {name}")
