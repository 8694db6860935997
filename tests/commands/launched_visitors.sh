#!/usr/bin/env bash
# Whatever else connects to mpiexec's port neither joins the job nor holds it up.
# shellcheck disable=SC2016
# shellcheck source=expect.bash
. "$(dirname "$0")/expect.bash"
program=$PROGRAMS/launched

exits 0 mpiexec -n 2 bash -c '
    port=/dev/tcp/127.0.0.1/${PMIX_SERVER_URI4##*:}
    exec 7<>"$port" 8<>"$port" 9<>"$port"
    printf half >&8
    printf "GET / HTTP/1.0\r\n\r\n" >&9
    exec "$0"' "$program"
prints 'rank 0 of 2, program 0' 'rank 1 of 2, program 0'

# In a user namespace of its own, another user's process tells PMIx that it is root, and PMIx would believe it.
other=(setpriv --reuid 65534 --regid 65534 --clear-groups unshare --map-root-user)
if ((EUID != 0)) || ! "${other[@]}" "$program" >out 2>err; then
    echo 'cannot run the program as another user' && exit 77
fi
exits 0 mpiexec sh -c '! "$@" "$0" && "$0"' "$program" "${other[@]}"
prints 'rank 0 of 1, program 0'
says 'cannot reach the launcher'
