/* Alltoall, among all ranks or between neighbours. */
#include "collectives/algorithms/patterns.h"
#include "providers-glue/hash.h"

/* Copies the blocks whose index has `bit` set to or from a parcel, and returns its size. */
static size_t move_parcel(struct wf_schedule *s, char *blocks, const struct wf_pieces *pieces, int count, int bit,
                          char *parcel, bool into_parcel)
{
    size_t bytes = 0;
    for (int first = bit; first < count; first += 2 * bit) {
        struct wf_buffer run = wf_piece_run(blocks, pieces, first, WF_MIN(first + bit, count));
        struct wf_buffer packed = wf_bytes(parcel + bytes, run.bytes);
        wf_step_copy(s, into_parcel ? packed : run, into_parcel ? run : packed);
        bytes += run.bytes;
    }
    return bytes;
}

/* Bruck's algorithm. A block that has to go i members further stays at index i, and makes a hop for each bit of i. */
static void alltoall_in_hops(struct wf_schedule *s, const struct wf_team *team, const struct wf_buffers *send,
                             const struct wf_buffers *receive)
{
    int size = team->size, above = size - team->rank;
    struct wf_pieces pieces = wf_pieces_of_size(receive->first.bytes, size);
    char *blocks = wf_scratch(s, 2 * pieces.bytes), *out = blocks + pieces.bytes, *in = out + pieces.bytes / 2;
    wf_step_copy(s, wf_piece_run(blocks, &pieces, 0, above), wf_buffer_run(send, team->rank, above));
    wf_step_copy(s, wf_piece_run(blocks, &pieces, above, size), wf_buffer_run(send, 0, team->rank));
    for (int bit = 1; bit < size; bit *= 2) {
        size_t bytes = move_parcel(s, blocks, &pieces, size, bit, out, true);
        wf_step_send(s, wf_member(team, wf_member_at(team, bit)), wf_bytes(out, bytes));
        wf_step_receive(s, wf_member(team, wf_member_at(team, -bit)), wf_bytes(in, bytes));
        wf_step_wait(s);
        move_parcel(s, blocks, &pieces, size, bit, in, false);
    }
    for (int i = 0; i < size; i++)
        wf_step_copy(s, wf_buffer_at(receive, wf_member_at(team, -i)), wf_piece(blocks, &pieces, i));
}

static void alltoall_directly(struct wf_schedule *s, const struct wf_buffers *send, const struct wf_buffers *receive)
{
    if (send)
        wf_exchange(s, send, receive);
    else
        wf_exchange_in_place(s, receive);
}

/* A block that is empty at one end only would leave the other waiting. So both ends of each block that is not empty
 * enter the same hash in a tally, where the two cancel out. */
static void tally_blocks(struct wf_schedule *s, const struct wf_team *team, const struct wf_buffers *send,
                         const struct wf_buffers *receive)
{
    static struct wf_reduction cancelling;
    uint64_t *tallies = wf_scratch(s, 2 * sizeof *tallies), own = 0;
    for (int peer = 0; peer < team->size; peer++) {
        int out[] = {team->rank, peer}, in[] = {peer, team->rank};
        if (send->list[peer].bytes) own ^= wf_hash(0, out, sizeof out);
        if (receive->list[peer].bytes) own ^= wf_hash(0, in, sizeof in);
    }
    tallies[0] = own; /* The first scratch memory of a schedule is its own, and cannot be lacking. */
    if (!cancelling.op) (void)wf_reduction_resolve(WF_OP(BXOR), WF_DATATYPE(UINT64_T), &cancelling);
    s->reduction = &cancelling;
    wf_team_allreduce(s, team, (struct wf_vector){(char *)&tallies[0], (char *)&tallies[1], sizeof own});
    wf_step_wait(s);
    wf_step_require_zero(s, (char *)&tallies[1]);
}

wf_status wf_alltoall(struct wf_comm *comm, const struct wf_buffers *send, const struct wf_buffers *receive,
                      struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, NULL, later);
    struct wf_team team = wf_peers_team(s);
    bool sparse = wf_exchange_is_sparse(comm, receive);
    if (!sparse && (team.size <= wf_tuning.few_ranks || receive->list || wf_comm_is_inter(comm))) {
        alltoall_directly(s, send, receive);
    } else if (!sparse && wf_is_short(receive->first.bytes, wf_tuning.alltoall_block_bytes)) {
        alltoall_in_hops(s, &team, send ? send : receive, receive);
    } else {
        if (sparse)
            tally_blocks(s, &team, send ? send : receive, receive);
        else
            wf_disseminate_signal(s, &team);
        if (wf_step_if_agreed(s)) {
            alltoall_directly(s, send, receive);
            wf_step_end_if(s);
        }
    }
    return wf_schedule_end(s, later);
}

/* All in one round: a member cannot know which of its edges a neighbour would leave for later. */
wf_status wf_neighbour_exchange(struct wf_comm *comm, const struct wf_neighbours *neighbours,
                                const struct wf_buffers *send, const struct wf_buffers *receive, struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, NULL, later);
    for (int edge = 0; edge < neighbours->destination_count; edge++) {
        int rank = neighbours->destinations[edge];
        if (rank != WF_NOBODY) wf_step_send(s, wf_peer(s, rank), wf_buffer_at(send, edge));
    }
    for (int i = 0; i < neighbours->source_count; i++) {
        int edge = neighbours->cartesian ? i ^ 1 : i, rank = neighbours->sources[edge];
        if (rank != WF_NOBODY) wf_step_receive(s, wf_peer(s, rank), wf_buffer_at(receive, edge));
    }
    return wf_schedule_end(s, later);
}
