#!/usr/bin/env bash
# The folders and failures of weft checkpoint and weft restart, with a mock for CRIU. tests/checkpoint has the real one.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"

mkdir mock
cat >mock/criu <<'END'
#!/bin/bash
[ "$1" != -V ] || exit 0
for word; do
    case $word in
    --images-dir=*) images=${word#*=} ;;
    --action-script=*) script=${word#*=} ;;
    esac
done
if [ "$1" = restore ]; then
    printf '%s\n' "$@" >restored
    echo 'Error (mock): it goes no further'
    exit 1
fi
echo "$RANDOM pages" >"$images/pages-1.img"
[ -z "${TROUBLE:-}" ] || { echo "Error (mock): $TROUBLE" && exit 1; }
[ -z "${STALL:-}" ] || { touch stalled && read -r <"$STALL"; }
CRTOOLS_SCRIPT_ACTION=post-dump "$script" <&-
exit
END
chmod +x mock/criu
weft=$(command -v weft)
PATH=$PWD/mock:$PATH

copy() { rm -rf "$2" && cp -r "$1" "$2" && chmod -R u+w,go= "$2"; }
# Every release must read every version of the format. Never change these folders: add one.
for version in "$(dirname "$0")"/../checkpoint/version-*; do
    copy "$version" old
    exits 1 weft restart old
    says 'it goes no further|needs the rights of root|cannot make (a namespace|namespaces)'
    [ ! -e restored ] || grep -q '^--inherit-fd=fd\[[0-9]*\]:home/zoë/out 100%$' restored || fail "a stream was misread"
done

refuses() { # MESSAGE COMMAND...
    copy old damaged
    "${@:2}"
    exits 1 weft restart damaged
    says "$1"
}
images=damaged/$(basename old/weft-images-*)
refuses 'damaged: pages-1.img does not match its checksum' sed -i 's/pages/cages/' "$images/pages-1.img"
refuses 'damaged: pages-1.img has 2 bytes' truncate -s 2 "$images/pages-1.img"
refuses 'damaged: cannot read pages-1.img' rm "$images/pages-1.img"
refuses 'damaged: .* is not a JSON object' truncate -s 40 damaged/weft-manifest.json
refuses 'damaged: .* does not match its checksum' sed -i 's/"ranks": 4/"ranks": 5/' damaged/weft-manifest.json
refuses 'has version 99 of the format' sed -i 's/"version": [0-9]*/"version": 99/' damaged/weft-manifest.json
refuses 'is not a checkpoint' rm damaged/weft-manifest.json
refuses 'other users can write to it' chmod o+w damaged

mpiexec -n 2 "$PROGRAMS/pause_target" end >rounds &
job=$!
trap 'kill $job 2>/dev/null || true' EXIT
advances() { eventually has_lines $(($(wc -l <rounds) + 2)) rounds; }
state() { find saved -type f -exec cksum {} + | sort; }
eventually has_lines 1 rounds

mkdir papers && touch papers/thesis
exits 1 weft checkpoint $job papers
says "holds 'thesis' and is not a checkpoint"
[ "$(ls papers)" = thesis ] || fail "a folder of the user's was touched"
exits 1 weft checkpoint $job papers/thesis
says 'Not a directory'
exits 2 weft checkpoint

if ((EUID != 0)); then
    exits 1 weft checkpoint $job saved
    says 'CRIU needs the rights of root'
    advances
    exit
fi
exits 1 env PATH=/nowhere "$weft" checkpoint $job saved
says 'CRIU is not installed'
[ ! -e saved ] || fail "a failure left a folder"

exits 0 weft checkpoint $job saved
[ -z "$(find saved -perm /077)" ] || fail "the checkpoint is not private"
first=$(state)
exits 1 env TROUBLE='No space left on device' weft checkpoint --stop $job saved
says 'the disk is full'
[ "$(state)" = "$first" ] || fail "a failure changed the older checkpoint"
advances

mkfifo stall
STALL=stall weft checkpoint $job saved 2>/dev/null &
eventually test -e stalled
kill -KILL $!
advances
echo >stall
exits 1 weft restart saved
says 'it goes no further|cannot make (a namespace|namespaces)'

exits 0 weft pause $job
exits 0 weft checkpoint $job saved
[ "$(find saved -name 'weft-images-*' | wc -l)" = 1 ] || fail "older images were left"
exits 0 weft resume --json $job
grep -q '"changed": true' out || fail "a checkpoint resumed a job that it had not paused"

exits 0 weft checkpoint $job saved --stop --json
grep -q '"stopped": true' out || fail "no JSON"
exits 137 wait $job
