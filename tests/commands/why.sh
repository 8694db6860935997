#!/usr/bin/env bash
# `weft why` names what is wrong with a job, and never calls one deadlocked that may go on.
source "$(dirname "$0")/expect.bash"
source "$(dirname "$0")/scenes.bash"

long_ring() {
    judged receives 12 '^deadlock: rank 0 → rank 1 → rank 2 → … → rank 11 → rank 0 \(12 ranks\)$' '^0-11 .* from rank\+1, tag 7'
    exits 0 weft why "${patience[@]}" --json "$(pid_of 5)"
    json_holds "[(v['kind'], v['ranks']) for v in j['verdicts']] == [('deadlock', list(range(12)))]"
    json_holds "j['ranks'][5]['pid'] == $(pid_of 5) and j['ranks'][5]['waits'][0]['call'] == 'MPI_Recv'"
    json_holds "j['ranks'][5]['waits'][0]['needs'][0].items() >= dict(peer=6, tag=7, communicator='MPI_COMM_WORLD').items()"
}

paused() {
    stage receives 4
    exits 0 weft pause "${patience[@]}" "$job"
    why_shows '^the job is paused'
    exits 0 weft resume "${patience[@]}" "$job"
    why_shows '^deadlock: '
}

over_tcp() { WEFT_PROVIDER=tcp WEFT_PROGRESS=thread judged sends 2 '^deadlock: rank 0 → rank 1 → rank 0$'; }

at_timeout() {
    mkdir timeout && cd timeout
    for seconds in 1 4 16; do
        exits 124 mpiexec --timeout $seconds -n 2 "$PROGRAMS/stall" receives
        ! grep -q deadlock err || break
    done
    says '^mpiexec: deadlock: rank 0 → rank 1 → rank 0$'
    says 'MPI_Recv +a message from rank 0, tag 7'
}

play_main_verdicts
play long_ring
play paused
play over_tcp
play at_timeout
play judged self 1 '^deadlock: rank 0 → rank 0$'
play judged probes 3 '^deadlock: rank 0 → rank 1 → rank 0$' '^rank 2 cannot go on either$' '^0-2 .* MPI_Probe +a message from any rank, any tag'
play judged waitall 3 '^deadlock: rank 0 → rank 1 → rank 0$' 'MPI_Waitall +a message from rank 2' '^ +and a message from rank 0'
play judged inter 4 '^deadlock: rank 0 → rank 1 → rank 0$' '^0-3 .* any rank, tag 7, on bridge$'
play judged joined 2 '^deadlock: rank 0 → rank 1 → rank 0$'
play judged communicator 2 '^rank 1 waits for tag 7 on MPI_COMM_WORLD, but holds .* with tag 7 on copy$'
play judged waitany 3 '^the job is waiting for rank 2,' '^0 .* MPI_Waitany' '^1 .* MPI_Waitany' '^ +or a message from rank 0'
play judged any-source 3 '^ranks 0-1 wait for something that may still come$'
play judged thread 2 '^ranks wait for each other, unless another thread of rank 1 acts: rank 0 → rank 1 → rank 0$'
play judged accept 2 '^ranks 0-1 wait for something that may still come$' '^0-1 .* MPI_Comm_accept'
play judged spawn 2 '^job .* 2 ranks$' '^ranks 0-1 wait for another job$'
play judged finalize 3 '^the job is waiting for rank 2,' '^0-1 .* MPI_Finalize'
play judged polling 2 '^0 .* MPI_Test loop +a message from rank 1, tag 7'
await_plays
