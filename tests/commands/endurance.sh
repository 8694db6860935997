#!/usr/bin/env bash
# A server lives through $CLIENTS clients, of which a tenth are killed at random moments, and a parent through $SPAWNS
# spawns. Both are multiples of 10. In full: CLIENTS=1000 SPAWNS=1000 LIMIT=3000 ./dev test endurance
# every provider
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
endurance=$PROGRAMS/endurance
clients=${CLIENTS:-60}

"$endurance" server $((clients - clients / 10)) &
# The last client waits for the others, so that no doomed one finds the server gone.
seq $((clients - 1)) | xargs -n 1 -P 4 sh -c '"$0" client "$1"; echo $? >>statuses' "$endurance" 2>err
"$endurance" client 0
wait $!
(($(grep -cx 137 statuses) == clients / 10 && $(grep -cvx '0\|137' statuses) == 0)) || fail 'clients failed'

mpiexec "$endurance" parent "${SPAWNS:-20}"
"$endurance" parent "${SPAWNS:-20}"
