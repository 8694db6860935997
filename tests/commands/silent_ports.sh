#!/usr/bin/env bash
# A client gives up on an owner that does not answer or whose secret it lacks, and the owner comes to no harm.
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
job=$PROGRAMS/other_job
is_published() { [ -n "$(weft names)" ]; }

trial() { # PROVIDER
    mkdir "$1" && cd "$1"
    export WEFT_PROVIDER=$1 WEFT_NAME_DIR=$PWD/names
    "$job" server go &
    local server=$! port
    # shellcheck disable=SC2064
    trap "kill -CONT $server 2>/dev/null; touch go" EXIT
    eventually is_published
    port=$(weft names | cut -f 3)
    exits 0 "$job" refused "$("$PROGRAMS/wrong_secret" "$port")" "the port's owner"
    if [ "$1" = ring ]; then
        kill -STOP $server
        exits 0 "$job" refused "$port" 'does not answer'
        kill -CONT $server
        exits 0 env WEFT_PROVIDER=tcp "$job" refused "$port" 'no provider in common'
    fi
    touch go
    # On tcp this client has to open its network endpoint, though the server is on its host.
    exits 0 env -u WEFT_PROVIDER "$job" client
    wait $server
    trap - EXIT
}

trial ring &
first=$!
(trial tcp)
wait $first
