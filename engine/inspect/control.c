#include "engine/inspect/control.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/alarm.h"
#include "engine/endpoint.h"
#include "engine/engine.h"
#include "engine/inspect/control_wire.h"
#include "engine/inspect/passing_on.h"
#include "engine/service.h"
#include "engine/settings.h"
#include "providers-glue/beacon.h"
#include "providers-glue/control_socket.h"
#include "providers-glue/hash.h"
#include "providers-glue/port_range.h"

#define PATIENCE (10 * WF_SECOND)  /* With an asker that neither writes nor reads. */
#define ACCEPT_AGAIN (100 * WF_MS) /* When descriptors have run out. */

enum { MOST_ASKING = 64 }; /* On one listener, with their questions unfinished. Past that, the oldest is dropped. */

struct listener {
    struct wf_service service;
    struct wf_alarm retry;
    struct wf_list asking;
    int asking_count;
};

struct asker {
    struct wf_question question;
    struct wf_service service;
    struct wf_alarm patience;
    struct listener *listener;
    struct wf_list node; /* In the listener's list, and then in `served`. */
    enum { ASKING, WAITING, READING_ANSWER } stage;
    struct wf_question_head head;
    size_t head_done;
    char *bytes; /* The question's body, and then the whole answer. */
    size_t size, done;
};

static struct listener local = {.service.descriptor = -1, .asking = WF_LIST_EMPTY(local.asking)};
static struct listener network = {.service.descriptor = -1, .asking = WF_LIST_EMPTY(network.asking)};
static struct wf_list served = WF_LIST_EMPTY(served);
static uint64_t secret;

static wf_answerer *answerers[WF_TOPIC_COUNT];

void wf_control_serve(enum wf_topic topic, wf_answerer *answerer)
{
    answerers[topic] = answerer;
}

/* ---- Answers ---- */

static void close_socket(struct wf_service *service)
{
    wf_control_hang_up(service->descriptor);
    wf_service_close(service);
}

static void drop(struct asker *asker)
{
    if (asker->stage == ASKING) asker->listener->asking_count--;
    if (asker->stage == WAITING && asker->question.abandoned) asker->question.abandoned(&asker->question);
    close_socket(&asker->service);
    wf_alarm_clear(&asker->patience);
    wf_list_remove(&asker->node);
    free(asker->bytes);
    free(asker);
}

static void lose_patience(struct wf_alarm *alarm)
{
    drop(WF_CONTAINER(alarm, struct asker, patience));
}

static void write_answer(struct asker *asker)
{
    if (wf_control_send(asker->service.descriptor, asker->bytes, asker->size, &asker->done) != -EAGAIN) {
        drop(asker);
        return;
    }
    wf_service_await_room(&asker->service);
    wf_alarm_set(&asker->patience, wf_now() + PATIENCE, lose_patience);
}

static void reply(struct wf_question *question, bool refused, const void *body, size_t bytes)
{
    struct asker *asker = WF_CONTAINER(question, struct asker, question);
    struct wf_answer_head head = {WF_CONTROL_VERSION, refused, bytes};
    char *answer = malloc(sizeof head + bytes);
    asker->stage = READING_ANSWER;
    if (!answer) {
        drop(asker);
        return;
    }
    memcpy(answer, &head, sizeof head);
    if (bytes) memcpy(answer + sizeof head, body, bytes);
    free(asker->bytes);
    asker->bytes = answer;
    asker->size = sizeof head + bytes;
    asker->done = 0;
    write_answer(asker);
}

void wf_question_answer(struct wf_question *question, const void *body, size_t bytes)
{
    reply(question, false, body, bytes);
}

void wf_question_refuse(struct wf_question *question)
{
    reply(question, true, wf_last_error(), strlen(wf_last_error()));
}

/* ---- Questions ---- */

static void take_question(struct asker *asker)
{
    const struct wf_question_head *head = &asker->head;
    struct wf_question *question = &asker->question;
    asker->stage = WAITING;
    asker->listener->asking_count--;
    wf_list_remove(&asker->node);
    wf_list_append(&served, &asker->node);
    wf_alarm_clear(&asker->patience);
    *question = (struct wf_question){.topic = head->topic, .body = asker->bytes, .bytes = head->bytes};
    if (head->version != WF_CONTROL_VERSION || head->topic >= WF_TOPIC_COUNT || !answerers[head->topic]) {
        wf_set_last_error("it runs Weft " PACKAGE_VERSION ", which does not know the question");
        wf_question_refuse(question);
    } else if (head->pass_within) {
        wf_pass_on(question, head->pass_within);
    } else {
        answerers[head->topic](question);
    }
}

static int read_question(struct asker *asker)
{
    struct wf_question_head *head = &asker->head;
    int error = wf_control_receive(asker->service.descriptor, head, sizeof *head, &asker->head_done);
    if (error) return error;
    if (asker->listener == &network && (head->secret != secret || head->pass_within)) return -EPERM;
    if (head->bytes > WF_LONGEST_QUESTION) return -EMSGSIZE;
    if (!asker->bytes && !(asker->bytes = malloc(head->bytes + 1))) return -ENOMEM;
    return wf_control_receive(asker->service.descriptor, asker->bytes, head->bytes, &asker->done);
}

static void attend(struct wf_service *service)
{
    struct asker *asker = WF_CONTAINER(service, struct asker, service);
    if (asker->stage == READING_ANSWER) {
        write_answer(asker);
        return;
    }
    /* One that waits for its answer has nothing more to say, so it has gone. */
    int error = asker->stage == ASKING ? read_question(asker) : -ECONNRESET;
    if (!error)
        take_question(asker);
    else if (error != -EAGAIN)
        drop(asker);
}

/* ---- Listeners ---- */

static void admit(struct listener *listener, int connection)
{
    if (listener->asking_count == MOST_ASKING) drop(WF_CONTAINER(listener->asking.next, struct asker, node));
    struct asker *asker = malloc(sizeof *asker);
    if (asker) *asker = (struct asker){.service.ready = attend, .listener = listener};
    if (!asker || wf_service_start(&asker->service, connection)) {
        close(connection);
        free(asker);
        return;
    }
    wf_list_append(&listener->asking, &asker->node);
    listener->asking_count++;
    wf_alarm_set(&asker->patience, wf_now() + PATIENCE, lose_patience);
    attend(&asker->service);
}

static void listen_again(struct wf_alarm *alarm)
{
    wf_service_mute(&WF_CONTAINER(alarm, struct listener, retry)->service, false);
}

static void accept_one(struct wf_service *service)
{
    struct listener *listener = WF_CONTAINER(service, struct listener, service);
    int connection = wf_control_accept(service->descriptor, listener == &local);
    if (connection >= 0) {
        admit(listener, connection);
    } else if (connection != -EAGAIN && connection != -EPERM) {
        wf_service_mute(service, true);
        wf_alarm_set(&listener->retry, wf_now() + ACCEPT_AGAIN, listen_again);
    }
}

static wf_status start_listener(struct listener *listener, int socket)
{
    if (socket < 0) return wf_fail(WF_ERR_SYSTEM, "cannot listen for questions: %s", strerror(-socket));
    listener->service.ready = accept_one;
    return wf_service_adopt(&listener->service, socket);
}

/* A rank may need a port for its endpoint, one to dial from and one for a beacon. It has first call on those. */
static bool ports_are_plenty(const struct wf_contact *contact)
{
    return wf_port_range_size() / wf_engine.job.local_size > 2 + wf_contact_has_several(contact);
}

static wf_status listen_on_network(struct wf_contact *contact)
{
    int socket;
    *contact = wf_endpoints.stock.contact;
    wf_status status = contact->count ? WF_OK : wf_contact_choose(wf_settings.interface, contact);
    contact->port = 0;
    if (!status && !ports_are_plenty(contact)) status = WF_ERR_SETTING;
    if (!status) status = wf_beacon_open(contact, &socket); /* It listens just as a beacon does. */
    if (!status) status = start_listener(&network, socket);
    if (!status) contact->port = contact->beacon_port;
    return status;
}

/* The listener is apart from the links, so that it works while those are stuck or closed, and disturbs none. The job
 * can run without it. */
static wf_status start_for_other_hosts(void)
{
    struct wf_control_address own = {.secret = secret = wf_random(), .pid = getpid()};
    gethostname(own.host, sizeof own.host - 1);
    (void)listen_on_network(&own.contact);
    wf_passing_on_start(&own.contact);
    return wf_launcher_put_control(&own, sizeof own);
}

wf_status wf_control_start(void)
{
    const struct wf_job *job = &wf_engine.job;
    struct wf_control_name name = {job->id, job->rank, job->size, wf_random(), 0};
    wf_status status = start_listener(&local, wf_control_listen(&name));
    return !status && wf_job_spans_hosts() ? start_for_other_hosts() : status;
}

static void drop_all(struct wf_list *askers)
{
    while (!wf_list_is_empty(askers)) drop(WF_CONTAINER(wf_list_take_first(askers), struct asker, node));
}

static void stop_listener(struct listener *listener)
{
    close_socket(&listener->service);
    wf_alarm_clear(&listener->retry);
    drop_all(&listener->asking);
}

void wf_control_stop(void)
{
    stop_listener(&local);
    stop_listener(&network);
    drop_all(&served);
    wf_passing_on_stop();
}
