#!/usr/bin/env bash
# needs: petsc
# petsc4py solves Poisson's equation with CG, with hypre's multigrid, and with MUMPS, which is Fortran.
. "$(dirname "$0")/../client.bash"

solve() { job "$CLIENTS/petsc/bin/python" "$here/poisson.py" "$@"; }
solve -ksp_type cg -ksp_rtol 1e-12 -pc_type jacobi
prints "$RANKS ranks, cg, jacobi"
solve -ksp_type cg -ksp_rtol 1e-12 -pc_type hypre
prints "$RANKS ranks, cg, hypre"
solve -ksp_type preonly -pc_type lu -pc_factor_mat_solver_type mumps
prints "$RANKS ranks, preonly, mumps"
