# shellcheck shell=bash
# Assertions for scripts. A command's output is left in the files out and err.
set -euo pipefail

fail() {
    echo "line ${BASH_LINENO[-2]}: $*"
    tail -n 15 out err 2>/dev/null | cut -c 1-200
    exit 1
}

exits() { # STATUS COMMAND...
    local status=0
    "${@:2}" >out 2>err || status=$?
    ((status == $1)) || fail "status $status, not $1, from: ${*:2}"
}

# The lines of out are these, in any order.
prints() { [ "$(sort out)" = "$(printf '%s\n' "$@" | sort)" ] || fail "expected the lines: $*"; }

# Exactly one line of err matches.
says() { [ "$(grep -cE -e "$1" err)" = 1 ] || fail "expected one message like: $1"; }

eventually() { # COMMAND...
    for _ in {1..3000}; do
        "$@" && return
        sleep 0.01
    done
    fail "never true: $*"
}

has_lines() { [ -f "$2" ] && (($(wc -l <"$2") >= $1)); } # COUNT FILE

# No process that the file lists is running.
are_gone() {
    local pid
    while read -r pid; do
        ! grep -qs '^State:.[^Z]' "/proc/$pid/status" || return 1
    done <"$1"
}
