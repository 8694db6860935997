#!/usr/bin/env bash
# How mpiexec carries input and output.
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

echo typed | exits 0 mpiexec -n 3 --tag-output sh -c 'echo "got $(cat)"; echo warned >&2'
prints '[0] got typed' '[1] got ' '[2] got '
says '^\[2\] warned$'

# Lines stay whole, though they are written in pieces, cut into blocks, or longer than any buffer.
exits 0 mpiexec -n 3 sh -c 'printf a$PMIX_RANK; sleep 0.1; echo b$PMIX_RANK'
prints a0b0 a1b1 a2b2
exits 0 mpiexec -n 4 seq 100000 130000
[ "$(sort out | uniq -c | grep -c '^ *4 1.....$')" = 30001 ] || fail 'lines were broken'
exits 0 mpiexec -n 3 sh -c 'for _ in 1 2; do head -c 3000000 /dev/zero | tr "\0" $PMIX_RANK; echo; done'
[ "$(wc -c <out)" = 18000006 ] || fail 'bytes were lost or added'
tr -s 012 <out >squeezed && mv squeezed out
prints 0 0 1 1 2 2

# A last line with no newline stays so, unless another rank's output would run into it.
exits 0 mpiexec printf last
[ "$(wc -c <out)" = 4 ]
exits 0 mpiexec -n 2 printf last
prints last last

head -c 3000000 /dev/urandom >noise
exits 0 mpiexec cat <noise
cmp noise out
exits 0 mpiexec -n 3 head -c 100000 /dev/zero
[ "$(wc -c <out)" = 300000 ]

# A prompt appears, and does not silence the other ranks for good.
mkfifo keyboard
mpiexec sh -c 'printf "name? "; read -r name; echo "hello $name"' : \
    sh -c 'until grep -q name out; do sleep 0.01; done; echo meanwhile' <keyboard >out &
exec 7>keyboard
eventually grep -q meanwhile out
echo you >&7
wait $!
prints 'name? ' meanwhile 'hello you'

[ "$(mpiexec -n 2 seq 200000 | { sleep 0.2 && wc -l; })" = 400000 ] || fail 'a slow reader lost lines'
exits 141 bash -o pipefail -c 'mpiexec -n 2 yes | head -n 1'
prints y
[ ! -s err ]
exits 1 sh -c 'mpiexec echo lost >/dev/full'
says 'No space left'

# A reader that never reads cannot keep a job from ending.
mkfifo stuck
exec 8<>stuck
exits 124 sh -c 'mpiexec --timeout 0.2 -n 2 yes >stuck'

# On a terminal, ranks have one too, so that stdio sends each line at once.
exits 0 python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' mpiexec -n 2 sh -c 'test -t 1 && echo terminal'
prints $'terminal\r' $'terminal\r'
exits 1 mpiexec test -t 1
