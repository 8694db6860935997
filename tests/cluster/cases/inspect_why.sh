#!/usr/bin/env bash
# `weft why` and `weft top` give the same verdicts when the ranks are on two hosts.
# programs: stall
source "$(dirname "$0")/../bed.bash"
source "$(dirname "$0")/../../commands/scenes.bash"
hosts 2
use_prterun
here=(on n1)
hosts_option=(--host 'n1:2,n2:2' --map-by node)

play_main_verdicts
await_plays
play_straggler
