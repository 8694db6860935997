# shellcheck shell=bash
# What the scripts in cases/ share. They run in an empty folder with $RANKS, $PREFIX and $CLIENTS set.
here=$(dirname "${BASH_SOURCE[0]}")
. "$here/../commands/expect.bash"

# The command succeeds, and by the loader's own account at least that many processes started Weft and none another MPI.
on_weft() { # PROCESSES COMMAND...
    rm -f loaded.*
    exits 0 env LD_DEBUG=libs LD_DEBUG_OUTPUT="$PWD/loaded" "${@:2}"
    sed -nE 's/.*calling init: (.*\/libmpi(ch)?(fort|_abi)?\.so.*)/\1/p' loaded.* >libraries
    ! grep -vF "$PREFIX/lib/" libraries || fail 'another MPI was loaded'
    (($(grep -vc 'fort\.so' libraries) >= $1)) || fail "fewer than $1 processes loaded Weft"
}

job() { on_weft "$RANKS" mpiexec -n "$RANKS" "$@"; }

# That many lines of out match.
counts() { [ "$(grep -cE -e "$2" out)" = "$1" ] || fail "expected $1 lines like: $2"; } # COUNT REGEX
