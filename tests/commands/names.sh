#!/usr/bin/env bash
# Names are seen by other jobs and by `weft names`, last no longer than their owners, and stay in a private folder.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
job=$PROGRAMS/other_job
name=$'../a\tb'
unset WEFT_NAME_DIR
export HOME=$PWD/home

publish() {
    rm -f said
    "$job" publisher "$name" >said &
    eventually has_lines 1 said
}

exits 0 weft names
prints
publish
exits 0 weft names
prints "../a\\011b	process $! on $(uname -n)	its port"
[ "$(cd home && find . -mindepth 1 -printf '%y%m ')" = 'd700 d700 f600 ' ] || fail 'the files are not private'
exits 51 "$job" publisher "$name"
says "published already, by process $! on"

# A dead owner's name can be published anew, and its file is swept up.
kill -KILL $!
wait
publish
kill -KILL $!
wait
exits 0 weft names
prints
[ -z "$(ls home/.weft/names)" ] || fail 'a dead name was left'

touch enough
exits 0 "$job" publisher "$name"
[ -z "$(ls home/.weft/names)" ] || fail 'a name outlasted MPI_Finalize'

mkdir -m 777 open
WEFT_NAME_DIR=open exits 51 "$job" publisher x
says 'only this user can write to'
WEFT_NAME_DIR=said/names exits 1 weft names
says 'WEFT_NAME_DIR.*Not a directory'
