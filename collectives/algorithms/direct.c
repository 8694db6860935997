/* Patterns in which every block goes straight to its owner. */
#include "collectives/algorithms/patterns.h"

typedef void transfer_step(struct wf_schedule *s, struct wf_route route, struct wf_buffer buffer);

static inline void fan(struct wf_schedule *s, const struct wf_team *team, const struct wf_buffers *blocks,
                       transfer_step *transfer)
{
    for (int member = 0, open = 0; member < team->size; member++) {
        if (member == team->rank) continue;
        if (open++ == wf_tuning.window) {
            wf_step_wait(s);
            open = 1;
        }
        struct wf_route route = wf_member(team, member);
        transfer(s, route, wf_buffer_at(blocks, route.rank));
    }
}

void wf_fan_out(struct wf_schedule *s, const struct wf_team *team, const struct wf_buffers *blocks)
{
    fan(s, team, blocks, wf_step_send);
}

void wf_fan_in(struct wf_schedule *s, const struct wf_team *team, const struct wf_buffers *blocks)
{
    fan(s, team, blocks, wf_step_receive);
}

void wf_flat_bcast(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer)
{
    struct wf_buffers same = wf_buffers_repeating(buffer);
    if (team->rank == 0)
        wf_fan_out(s, team, &same);
    else
        wf_step_receive(s, wf_member(team, 0), buffer);
    wf_step_wait(s);
}

/* In turn t, ranks whose sum is t meet. Both are then in the same turn, so however each groups its turns into rounds,
 * none can wait for a later one. */
struct turns {
    int count, peers;
    int rank, self; /* This process among its own side, and among its peers. */
    bool sparse;
};

static struct turns turns_of(const struct wf_schedule *s, const struct wf_buffers *receive)
{
    struct wf_team peers = wf_peers_team(s);
    int count = WF_MAX(peers.size, s->comm->local->size);
    return (struct turns){count, peers.size, s->comm->rank, peers.rank, wf_exchange_is_sparse(s->comm, receive)};
}

static int partner_in(const struct turns *turns, int turn)
{
    return turn - turns->rank + (turn < turns->rank ? turns->count : 0);
}

static inline void take_turns(struct wf_schedule *s, const struct turns *turns, int first, int end,
                              const struct wf_buffers *blocks, transfer_step *transfer)
{
    for (int turn = first; turn < end; turn++) {
        int peer = partner_in(turns, turn);
        if (peer == turns->self || peer >= turns->peers) continue;
        struct wf_buffer block = wf_buffer_at(blocks, peer);
        if (block.bytes || !turns->sparse) transfer(s, wf_peer(s, peer), block);
    }
}

void wf_exchange(struct wf_schedule *s, const struct wf_buffers *send, const struct wf_buffers *receive)
{
    struct turns turns = turns_of(s, receive);
    for (int first = 0, end; first < turns.count; first = end) {
        end = WF_MIN(first + wf_tuning.window, turns.count);
        take_turns(s, &turns, first, end, send, wf_step_send);
        take_turns(s, &turns, first, end, receive, wf_step_receive);
        if (first == 0 && turns.self != WF_NOT_MEMBER)
            wf_step_copy(s, wf_buffer_at(receive, turns.self), wf_buffer_at(send, turns.self));
        wf_step_wait(s);
    }
}

static size_t room_to_set_aside(const struct wf_buffers *blocks, int count)
{
    size_t largest = 0, total = 0;
    for (int peer = 0; peer < count; peer++) {
        size_t bytes = wf_buffer_at(blocks, peer).bytes;
        largest = WF_MAX(largest, bytes);
        total += bytes;
    }
    return WF_MAX(largest, WF_MIN(total, wf_tuning.in_place_bytes));
}

void wf_exchange_in_place(struct wf_schedule *s, const struct wf_buffers *blocks)
{
    struct turns turns = turns_of(s, blocks);
    size_t room = room_to_set_aside(blocks, turns.count), used = 0;
    char *aside = wf_scratch(s, room);
    for (int turn = 0, open = 0; turn < turns.count; turn++) {
        int peer = partner_in(&turns, turn);
        struct wf_buffer block = wf_buffer_at(blocks, peer);
        if (peer == turns.self || (turns.sparse && !block.bytes)) continue;
        if (open == wf_tuning.window || block.bytes > room - used) {
            wf_step_wait(s);
            used = 0;
            open = 0;
        }
        struct wf_buffer copy = wf_bytes(aside + used, block.bytes);
        wf_step_copy(s, copy, block);
        wf_step_send(s, wf_peer(s, peer), copy);
        wf_step_receive(s, wf_peer(s, peer), block);
        used += block.bytes;
        open++;
    }
    wf_step_wait(s);
}
