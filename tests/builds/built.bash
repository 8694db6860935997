# shellcheck shell=bash
# For scripts that build the programs in this folder into the current one.
# shellcheck source=../commands/expect.bash
. "$(dirname "${BASH_SOURCE[0]}")/../commands/expect.bash"
sources=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
prefix=$(dirname "$(dirname "$(realpath "$(command -v mpicc)")")")
export sources

skip() { echo "$*" && exit 77; }

needs() { # COMMAND...
    local command
    for command; do command -v "$command" >/dev/null || skip "$command is not installed"; done
}

[[ $(ldd "$prefix/lib/libweft.so") != *lib[at]san* ]] || skip 'these programs are built without a sanitizer'
[ -e "$prefix/bin/mpifort" ] || skip 'Weft was built without Fortran'

run_on_weft() { # PROGRAM...
    local program
    for program; do
        exits 0 mpiexec -n 3 "./$program"
        prints 'Weft 3'
        # mpiexec would also run a program that was built for another MPI on Weft.
        exits 0 ldd "./$program"
        grep -qF "libmpi_abi.so.1 => $prefix/lib/" out || fail "$program is not linked to Weft"
    done
}

loads_late() { exits 0 python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "./$1"; } # LIBRARY
