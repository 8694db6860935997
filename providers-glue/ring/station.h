/* A process's presence on the host: its listening socket, its pool, and the channels to and from its peers. */
#pragma once

#include "providers-glue/ring/channel.h"

struct wf_ring_station {
    struct wf_ring_reader **readers; /* An array, since every poll walks it. */
    size_t reader_count, reader_capacity;
    struct wf_list incoming; /* All readers, those that await their greeting too. */
    struct wf_ring_pool pool;
    uint64_t address;
    int listener;
    int spare;        /* Given up to turn a caller away when descriptors run out. */
    int bell_fd;      /* Readable when a doorbell has been rung. */
    int attention_fd; /* Readable when a connection comes or goes. */
    bool asleep;
};

/* These return 0 or a negative errno. */
int wf_ring_station_open(struct wf_ring_station *station);
int wf_ring_connect(struct wf_ring_station *station, uint64_t address, struct wf_ring_writer **writer);

void wf_ring_station_close(struct wf_ring_station *station);
void wf_ring_disconnect(struct wf_ring_station *station, struct wf_ring_writer *writer);

/* As in struct wf_ring_ops. */
void wf_ring_attend(struct wf_ring_station *station, wf_ring_deliver *deliver, wf_ring_gone *gone);
void wf_ring_forget(struct wf_ring_station *station, void *sender);

/* Asks peers to ring the doorbell. False if there is news already. */
bool wf_ring_fall_asleep(struct wf_ring_station *station);
void wf_ring_awake(struct wf_ring_station *station);
