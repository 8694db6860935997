#!/usr/bin/env bash
# Every command has a manual page that renders cleanly and names all that its help does.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
command -v man >/dev/null || { echo 'man is not installed' && exit 77; }
bin=$(dirname "$(command -v mpicc)")
export MANPATH=$bin/../share/man MANWIDTH=1000 LC_ALL=C

for command in "$bin"/*; do
    exits 0 man --warnings "${command##*/}"
    [ ! -s err ] || fail "the page of $command has faults"
    mv out "${command##*/}.txt"
done

covers() { # PAGE COMMAND...
    local word
    exits 0 "${@:2}"
    for word in $(grep -oE -e '(^|[ [|])--?[a-zA-Z][a-z:-]*' -e 'WEFT_[A-Z_]+' out | tr -d '[|'); do
        grep -qF -e "$word" "$1.txt" || fail "the page of $1 lacks $word"
    done
}
covers mpiexec mpiexec --help
covers weft-bench weft-bench --help
covers mpicc mpicc -showme:help
for command in $(weft --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'); do
    grep -qx " *$command" weft.txt || fail "the page of weft lacks $command"
    ! weft "$command" --help >/dev/null 2>&1 || covers weft weft "$command" --help
done
