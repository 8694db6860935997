#include "engine/buffered.h"

#include <stdlib.h>

#include "engine/progress.h"

/* A message's copy, or a flush that waits for all entries before it. */
struct entry {
    struct wf_list node;
    struct wf_send_pool *pool;
    struct wf_request *flush;
    size_t cost;
    char data[];
};

void wf_send_pool_init(struct wf_send_pool *pool, size_t capacity, size_t overhead)
{
    *pool = (struct wf_send_pool){.capacity = capacity, .overhead = overhead};
    wf_list_init(&pool->entries);
}

static void finish_flushes(struct wf_send_pool *pool)
{
    while (!wf_list_is_empty(&pool->entries) && WF_CONTAINER(pool->entries.next, struct entry, node)->flush) {
        struct entry *entry = WF_CONTAINER(wf_list_take_first(&pool->entries), struct entry, node);
        wf_request_complete(entry->flush, WF_OK);
        free(entry);
    }
}

static void sent(struct wf_request *send)
{
    struct entry *entry = send->listener;
    wf_list_remove(&entry->node);
    if (entry->pool) {
        entry->pool->used -= entry->cost;
        finish_flushes(entry->pool);
    }
    free(entry);
    wf_request_free(send);
}

static bool has_room(const struct wf_send_pool *pool, size_t cost)
{
    return cost <= pool->capacity - pool->used;
}

wf_status wf_send_buffered(struct wf_send_pool *pool, struct wf_comm *comm, const struct wf_buffer *buffer, int dest,
                           int tag)
{
    size_t cost = buffer->bytes + pool->overhead;
    if (!has_room(pool, cost)) wf_progress_catch_up();
    if (!has_room(pool, cost))
        return wf_fail(WF_ERR_BUFFER, "the message needs %zu bytes of the attached buffer, which has %zu of %zu free",
                       cost, pool->capacity - pool->used, pool->capacity);
    struct entry *entry = malloc(sizeof *entry + buffer->bytes);
    if (!entry) return wf_no_memory();
    *entry = (struct entry){.pool = pool, .cost = cost};
    wf_buffer_read(buffer, 0, entry->data, buffer->bytes);
    struct wf_buffer copy = wf_bytes(entry->data, buffer->bytes);
    struct wf_request *send;
    wf_status status = wf_send(comm, &copy, dest, tag, 0, &send);
    if (!send) {
        free(entry);
        return status;
    }
    wf_request_then(send, sent, entry);
    pool->used += cost;
    wf_list_append(&pool->entries, &entry->node);
    return WF_OK;
}

wf_status wf_send_pool_flush(struct wf_send_pool *pool, struct wf_request **request)
{
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry) return wf_no_memory();
    if (!(*request = entry->flush = wf_request_new(NULL, NULL, NULL))) {
        free(entry);
        return WF_ERR_NO_MEMORY;
    }
    wf_list_append(&pool->entries, &entry->node);
    finish_flushes(pool);
    return WF_OK;
}

void wf_send_pool_abandon(struct wf_send_pool *pool)
{
    while (!wf_list_is_empty(&pool->entries)) {
        WF_CONTAINER(wf_list_take_first(&pool->entries), struct entry, node)->pool = NULL;
        finish_flushes(pool);
    }
}
