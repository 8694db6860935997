#include "providers-glue/ring/station.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "providers-glue/fence.h"
#include "providers-glue/ring/segment.h"

enum { EVENTS_AT_ONCE = 64 };

static int watch(int epoll, int operation, int descriptor, uint32_t events, struct wf_ring_end *end)
{
    return epoll_ctl(epoll, operation, descriptor, &(struct epoll_event){.events = events, .data.ptr = end}) ? -errno
                                                                                                             : 0;
}

/* Bells are edge-triggered, so that a socket which has hung up does not keep a sleeper awake. */
static int watch_bell(struct wf_ring_station *station, struct wf_ring_end *end)
{
    return watch(station->bell_fd, EPOLL_CTL_ADD, end->socket, EPOLLIN | EPOLLET, end);
}

/* A forked child may share the socket, so closing alone would neither end the watch nor tell the peer. */
static void close_end(struct wf_ring_station *station, struct wf_ring_end *end)
{
    epoll_ctl(station->bell_fd, EPOLL_CTL_DEL, end->socket, NULL);
    epoll_ctl(station->attention_fd, EPOLL_CTL_DEL, end->socket, NULL);
    shutdown(end->socket, SHUT_RDWR);
    close(end->socket);
    if (end->segment) munmap(end->segment, WF_RING_SEGMENT_BYTES);
}

/* ---- Outgoing channels ---- */

static int greet(struct wf_ring_station *station, struct wf_ring_writer *writer)
{
    void *segment;
    int file = wf_ring_segment_create(WF_RING_SEGMENT_BYTES, &segment);
    if (file < 0) return file;
    wf_ring_writer_start(writer, segment, &station->pool);
    int error = wf_ring_send_greeting(writer->end.socket, (int[]){file, station->pool.descriptor});
    close(file);
    if (!error) error = watch_bell(station, &writer->end);
    return error ? error : watch(station->attention_fd, EPOLL_CTL_ADD, writer->end.socket, EPOLLRDHUP, &writer->end);
}

int wf_ring_connect(struct wf_ring_station *station, uint64_t address, struct wf_ring_writer **writer)
{
    struct wf_ring_writer *fresh = calloc(1, sizeof *fresh);
    if (!fresh) return -ENOMEM;
    int socket = fresh->end.socket = wf_ring_dial(address, &fresh->pid);
    if (socket < 0) {
        free(fresh);
        return socket;
    }
    int error = greet(station, fresh);
    if (error)
        wf_ring_disconnect(station, fresh);
    else
        *writer = fresh;
    return error;
}

void wf_ring_disconnect(struct wf_ring_station *station, struct wf_ring_writer *writer)
{
    if (writer->end.segment) wf_ring_writer_stop(writer);
    close_end(station, &writer->end);
    free(writer);
}

/* ---- Incoming channels ---- */

static void drop_reader(struct wf_ring_station *station, struct wf_ring_reader *reader)
{
    for (size_t i = 0; i < station->reader_count; i++)
        if (station->readers[i] == reader) station->readers[i] = station->readers[--station->reader_count];
    wf_list_remove(&reader->end.node);
    close_end(station, &reader->end);
    if (reader->pool) munmap((void *)reader->pool, WF_RING_POOL_BYTES);
    free(reader);
}

static int enlist(struct wf_ring_station *station, struct wf_ring_reader *reader)
{
    if (station->reader_count == station->reader_capacity) {
        size_t capacity = 2 * station->reader_capacity + 8;
        struct wf_ring_reader **readers = reallocarray(station->readers, capacity, sizeof *readers);
        if (!readers) return -ENOMEM;
        station->readers = readers;
        station->reader_capacity = capacity;
    }
    station->readers[station->reader_count++] = reader;
    return 0;
}

static int hear_greeting(struct wf_ring_station *station, struct wf_ring_reader *reader)
{
    int files[WF_RING_GREETING_FILES];
    int error = wf_ring_receive_greeting(reader->end.socket, files);
    if (error) return error;
    reader->end.segment = wf_ring_segment_map(files[0], WF_RING_SEGMENT_BYTES);
    reader->pool = wf_ring_segment_map(files[1], WF_RING_POOL_BYTES);
    close(files[0]);
    close(files[1]);
    if (!reader->end.segment || !reader->pool) return -EPROTO;
    wf_ring_reader_start(reader, reader->end.segment, reader->pool);
    error = watch_bell(station, &reader->end);
    if (!error) error = watch(station->attention_fd, EPOLL_CTL_MOD, reader->end.socket, EPOLLRDHUP, &reader->end);
    return error ? error : enlist(station, reader);
}

static void await_greeting(struct wf_ring_station *station, struct wf_ring_reader *reader)
{
    int error = hear_greeting(station, reader);
    if (error && error != -EAGAIN) drop_reader(station, reader);
}

/* A caller left in the queue would wait for ever. Hanging up gives it an error. */
static void turn_away(struct wf_ring_station *station)
{
    close(station->spare);
    int socket = wf_ring_accept(station->listener);
    if (socket >= 0) close(socket);
    station->spare = epoll_create1(EPOLL_CLOEXEC);
}

static void accept_callers(struct wf_ring_station *station)
{
    int socket;
    while ((socket = wf_ring_accept(station->listener)) >= 0) {
        struct wf_ring_reader *reader = calloc(1, sizeof *reader);
        if (!reader || watch(station->attention_fd, EPOLL_CTL_ADD, socket, EPOLLIN | EPOLLRDHUP, &reader->end)) {
            free(reader);
            close(socket);
            continue;
        }
        reader->end.socket = socket;
        wf_list_append(&station->incoming, &reader->end.node);
        await_greeting(station, reader);
    }
    if (socket == -EMFILE || socket == -ENFILE) turn_away(station);
}

/* What the writer left is delivered first. If some of it must wait, the hang-up is reported again. */
static void see_off(struct wf_ring_station *station, struct wf_ring_reader *reader, wf_ring_deliver *deliver,
                    wf_ring_gone *gone)
{
    while (!reader->broken && wf_ring_has_message(reader))
        if (!wf_ring_read(reader, deliver) && !reader->broken) return;
    if (reader->end.peer) gone(reader->end.peer);
    drop_reader(station, reader);
}

void wf_ring_attend(struct wf_ring_station *station, wf_ring_deliver *deliver, wf_ring_gone *gone)
{
    /* One event at a time, because a delivery may close any writer. */
    struct epoll_event event;
    accept_callers(station);
    for (int i = 0; i < EVENTS_AT_ONCE && epoll_wait(station->attention_fd, &event, 1, 0) == 1; i++) {
        struct wf_ring_end *end = event.data.ptr;
        if (!end) {
            accept_callers(station);
        } else if (end->writes) {
            epoll_ctl(station->attention_fd, EPOLL_CTL_DEL, end->socket, NULL);
            if (end->peer) gone(end->peer);
        } else if (end->segment) {
            see_off(station, WF_CONTAINER(end, struct wf_ring_reader, end), deliver, gone);
        } else {
            await_greeting(station, WF_CONTAINER(end, struct wf_ring_reader, end));
        }
    }
}

void wf_ring_forget(struct wf_ring_station *station, void *sender)
{
    for (size_t i = station->reader_count; i-- > 0;)
        if (station->readers[i]->end.peer == sender) drop_reader(station, station->readers[i]);
}

/* ---- Sleeping ---- */

static void set_bells(struct wf_ring_station *station, bool asleep)
{
    station->asleep = asleep;
    for (size_t i = 0; i < station->reader_count; i++) {
        _Atomic uint32_t *bell = &station->readers[i]->end.segment->reader_bell;
        if (asleep)
            atomic_fetch_or(bell, WF_BELL_ASLEEP);
        else
            atomic_fetch_and(bell, ~(uint32_t)WF_BELL_ASLEEP);
    }
}

bool wf_ring_fall_asleep(struct wf_ring_station *station)
{
    set_bells(station, true);
    /* A writer's bell is left set on waking: that costs one needless ring at most. */
    WF_LIST_EACH (node, &station->pool.writers) {
        struct wf_ring_writer *writer = WF_CONTAINER(node, struct wf_ring_writer, end.node);
        if (writer->starved) atomic_fetch_or(&writer->end.segment->writer_bell, WF_BELL_ASLEEP);
    }
    if (wf_fences_available()) wf_fence_processes();

    bool quiet = true;
    for (size_t i = 0; i < station->reader_count; i++)
        if (!station->readers[i]->broken && wf_ring_has_message(station->readers[i])) quiet = false;
    WF_LIST_EACH (node, &station->pool.writers) {
        struct wf_ring_writer *writer = WF_CONTAINER(node, struct wf_ring_writer, end.node);
        if (writer->starved && wf_ring_writer_relieved(writer)) writer->starved = quiet = false;
    }
    return quiet;
}

void wf_ring_awake(struct wf_ring_station *station)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    char rings[256];
    set_bells(station, false);
    int count = epoll_wait(station->bell_fd, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        const struct wf_ring_end *end = events[i].data.ptr;
        if (end) (void)recv(end->socket, rings, sizeof rings, MSG_DONTWAIT);
    }
}

/* ---- The station ---- */

int wf_ring_station_open(struct wf_ring_station *station)
{
    void *memory = NULL;
    *station = (struct wf_ring_station){.listener = -1, .spare = -1, .bell_fd = -1, .attention_fd = -1};
    wf_list_init(&station->incoming);
    arc4random_buf(&station->address, sizeof station->address);
    int file = wf_ring_segment_create(WF_RING_POOL_BYTES, &memory);
    wf_ring_pool_init(&station->pool, memory, file);
    if (file < 0) return file;
    if ((station->spare = epoll_create1(EPOLL_CLOEXEC)) < 0 || (station->bell_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        (station->attention_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
        return -errno;
    station->listener = wf_ring_listen(station->address);
    if (station->listener < 0) return station->listener;
    int error = watch(station->bell_fd, EPOLL_CTL_ADD, station->attention_fd, EPOLLIN, NULL);
    return error ? error : watch(station->attention_fd, EPOLL_CTL_ADD, station->listener, EPOLLIN, NULL);
}

void wf_ring_station_close(struct wf_ring_station *station)
{
    WF_LIST_EACH (node, &station->pool.writers)
        wf_ring_disconnect(station, WF_CONTAINER(node, struct wf_ring_writer, end.node));
    WF_LIST_EACH (node, &station->incoming) drop_reader(station, WF_CONTAINER(node, struct wf_ring_reader, end.node));
    free(station->readers);
    if (station->pool.memory) munmap(station->pool.memory, WF_RING_POOL_BYTES);
    int descriptors[] = {station->pool.descriptor, station->listener, station->spare, station->bell_fd,
                         station->attention_fd};
    for (size_t i = 0; i < WF_LENGTH(descriptors); i++)
        if (descriptors[i] >= 0) close(descriptors[i]);
}
