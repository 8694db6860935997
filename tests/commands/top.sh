#!/usr/bin/env bash
# `weft top` marks a straggler, and finds what shares its core.
source "$(dirname "$0")/expect.bash"
source "$(dirname "$0")/scenes.bash"

play_straggler
exits 0 weft top "${patience[@]}" --json --count 2 --interval 0.1 "$job"
has_lines 2 out || fail "--count 2 should give two lines"
exits 2 weft top --count many
exits 2 weft top --interval 0

# It ends with the job.
weft top "${patience[@]}" --count 0 --interval 0.1 "$job" >tables &
watcher=$!
eventually has_lines 1 tables
kill "$job"
wait $watcher
