/* Checking links: first whether each end can call the other, then with messages. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/tools/weft/commands.h"
#include "api/tools/weft/doctor.h"
#include "engine/baton.h"
#include "engine/engine.h"
#include "engine/peer.h"
#include "engine/progress.h"
#include "engine/settings.h"

#define TIME_FOR_A_FIGURE (100 * WF_MS)
#define MARGIN (3 * WF_SECOND)

enum { MOST_TRIPS = 1001, SHORT_BYTES = 8, FIRST_LONG_BYTES = 16 * WF_KIB, LONGEST_BYTES = 16 * WF_MIB };

static struct wf_peer *peer_of(int rank)
{
    return allocated(wf_peer_of(wf_engine.world, rank));
}

/* The engine's own verdict says more, so it gets the time to come first. */
static int64_t next_deadline(void)
{
    return wf_now() + wf_settings.timeout_s * WF_SECOND * 13 / 10 + MARGIN;
}

double seconds_until(int64_t deadline)
{
    return (double)WF_MAX(deadline - wf_now(), 0) / (double)WF_SECOND;
}

/* ---- Messages ---- */

static bool finish_by(weft_request *request, int other, weft_message *message, int64_t deadline)
{
    weft_status status = weft_wait(&request, seconds_until(deadline), message);
    if (status != WEFT_ERR_TIMEOUT) return !status;
    wf_baton_take();
    wf_peer_lose_because(peer_of(other), "does not answer");
    wf_baton_give();
    return !weft_wait(&request, WEFT_FOREVER, message);
}

bool send_by(weft_group *world, int to, int tag, const void *data, size_t bytes, int64_t deadline)
{
    weft_request *request;
    return !weft_start_send(world, to, tag, data, bytes, &request) && finish_by(request, to, NULL, deadline);
}

bool receive_by(weft_group *world, int from, int tag, void *buffer, size_t *bytes, int64_t deadline)
{
    weft_request *request;
    weft_message message;
    if (weft_start_receive(world, from, tag, buffer, *bytes, &request) || !finish_by(request, from, &message, deadline))
        return false;
    *bytes = message.length;
    return true;
}

/* ---- Calling ---- */

/* One connection can serve both directions, and would hide a firewall that stands in the way of one. */
static bool call_is_settled(struct wf_peer *peer)
{
    if (wf_peer_ask_card(peer) && wf_peer_route(peer) && !peer->fabric->provider->one_host) wf_peer_watch(peer);
    return peer->loss || (peer->fabric && peer->fabric->provider->one_host) || wf_call_is_connected(peer->way.sentinel);
}

static void call_all(const struct plan *plan)
{
    int64_t deadline = next_deadline();
    bool *settled = allocated(calloc((size_t)plan->link_count + 1, sizeof *settled));
    for (int left = plan->link_count; left && wf_now() < deadline; usleep(5000)) {
        wf_baton_take();
        for (int i = 0; i < plan->link_count; i++)
            if (!settled[i] && (settled[i] = call_is_settled(peer_of(plan->links[i].other)))) left--;
        wf_baton_give();
    }
    free(settled);
}

/* ---- Timing ---- */

struct trial {
    weft_group *world;
    int other;
    char *buffer;
    size_t stalled_at; /* The length of the message that did not get through. */
    double latency, bandwidth;
};

/* In seconds, or negative if it fails. The answer is always short. */
static double make_trip(struct trial *trial, size_t bytes)
{
    int64_t start = wf_now(), deadline = next_deadline();
    if (send_by(trial->world, trial->other, TAG_TRIP, trial->buffer, bytes, deadline) &&
        receive_by(trial->world, trial->other, TAG_TRIP, trial->buffer, &(size_t){SHORT_BYTES}, deadline))
        return (double)(wf_now() - start) / (double)WF_SECOND;
    trial->stalled_at = bytes;
    return -1;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool time_short_trips(struct trial *trial)
{
    double times[MOST_TRIPS];
    size_t count = 0;
    for (int64_t end = wf_now() + TIME_FOR_A_FIGURE; count < 3 || (count < MOST_TRIPS && wf_now() < end); count++)
        if ((times[count] = make_trip(trial, SHORT_BYTES)) < 0) return false;
    qsort(times, count, sizeof *times, compare);
    trial->latency = times[count / 2] / 2;
    return true;
}

/* Messages grow for as long as there is time, so a slow link is not given more than it can carry. */
static bool time_long_trips(struct trial *trial)
{
    int64_t end = wf_now() + 2 * TIME_FOR_A_FIGURE;
    for (size_t bytes = FIRST_LONG_BYTES; wf_now() < end; bytes = WF_MIN(2 * bytes, LONGEST_BYTES)) {
        double time = make_trip(trial, bytes);
        if (time < 0) return false;
        trial->bandwidth = WF_MAX(trial->bandwidth, (double)bytes / time);
    }
    return true;
}

/* An empty message ends it. */
static bool lead(struct trial *trial)
{
    return time_short_trips(trial) && time_long_trips(trial) && make_trip(trial, 0) >= 0;
}

static bool follow(struct trial *trial)
{
    for (size_t bytes = 1; bytes;) {
        bytes = LONGEST_BYTES;
        if (!receive_by(trial->world, trial->other, TAG_TRIP, trial->buffer, &bytes, next_deadline() + MARGIN) ||
            !send_by(trial->world, trial->other, TAG_TRIP, trial->buffer, SHORT_BYTES, next_deadline()))
            return false;
    }
    return true;
}

/* ---- Telling ---- */

int print_interfaces(FILE *to, bool offered)
{
    struct wf_interfaces list;
    char text[WF_ADDRESS_TEXT_SIZE];
    int count = 0;
    if (wf_interfaces_list(offered ? wf_settings.interface : NULL, &list)) return 0;
    for (const struct wf_interface *each = list.best; each < list.best + list.count; each++) {
        if ((wf_contact_find(&wf_own_card.contact, &each->address) >= 0) != offered) continue;
        if (!offered && each->kind == WF_INTERFACE_LOOPBACK) continue;
        if (to) fprintf(to, "%s%s (%s)", count ? ", " : "", each->name, wf_address_text(&each->address, text));
        count++;
    }
    return count;
}

static void advise_on_network(FILE *to, const struct wf_peer *peer)
{
    const char *host = peer->card.host, *range = wf_settings.port_range;
    if (peer->way.error == ENETUNREACH)
        fprintf(to, "  No route leads there. Add one, or set WEFT_IFACE to a network that both hosts are on.\n");
    else if (range)
        fprintf(to, "  If %s is up, see that no firewall blocks its TCP ports %s, the WEFT_PORT_RANGE.\n", host, range);
    else
        fprintf(to,
                "  If %s is up and has a firewall, open some TCP ports, and name them: WEFT_PORT_RANGE=50000-50999\n",
                host);
    if (!print_interfaces(NULL, false)) return;
    fprintf(to, "  Unset WEFT_IFACE, or have it name another network. %s also has ", wf_own_card.host);
    print_interfaces(to, false);
    fputs(".\n", to);
}

static void tell_failure(FILE *to, const struct trial *trial)
{
    const struct wf_peer *peer = peer_of(trial->other);
    fprintf(to, "%s -> %s: FAILED: %s\n", wf_own_card.host, peer->has_card ? peer->card.host : "?",
            peer->loss ? peer->loss : weft_last_error());
    if (trial->stalled_at > SHORT_BYTES)
        fprintf(to,
                "  Short messages pass, but not one of %zu KiB. See that the hosts and switches have the same MTU.\n",
                trial->stalled_at / WF_KIB);
    else if (peer->way.error)
        advise_on_network(to, peer);
    else if (peer->fabric && !peer->died)
        fprintf(to,
                "  Its host takes calls. See what it reports of the way back, or raise WEFT_TIMEOUT if it is busy.\n");
}

static void tell_figures(FILE *to, const struct trial *trial)
{
    const struct wf_peer *peer = peer_of(trial->other);
    const struct wf_provider *provider = peer->fabric->provider;
    char path[WF_PATH_TEXT_SIZE];
    fprintf(to, "%s -> %s: %s %s, latency %.1f us, bandwidth %.1f MB/s\n", wf_own_card.host, peer->card.host,
            wf_provider_names[provider->id], provider->one_host ? "within the host" : wf_peer_path_text(peer, path),
            trial->latency * 1e6, trial->bandwidth / 1e6);
}

static void tell(struct findings *findings, const struct link *link, const struct trial *trial)
{
    wf_baton_take();
    (link->failed ? tell_failure : tell_figures)(findings->text, trial);
    wf_baton_give();
    findings->problems += link->failed;
}

/* All greetings are under way at once, so that the links that are dead take one timeout together. */
static void greet_all(weft_group *world, const struct plan *plan)
{
    int64_t deadline = next_deadline();
    call_all(plan);
    for (struct link *link = plan->links; link < plan->links + plan->link_count; link++) {
        weft_request *request;
        link->failed = weft_start_send(world, link->other, TAG_TRIP, NULL, 0, &request) || weft_detach(request);
    }
    for (struct link *link = plan->links; link < plan->links + plan->link_count; link++)
        link->failed |= !receive_by(world, link->other, TAG_TRIP, NULL, &(size_t){0}, deadline);
}

void links_check(weft_group *world, const struct plan *plan, struct findings *findings)
{
    char *buffer = allocated(calloc(LONGEST_BYTES, 1));
    greet_all(world, plan);
    for (struct link *link = plan->links; link < plan->links + plan->link_count; link++) {
        struct trial trial = {.world = world, .other = link->other, .buffer = buffer};
        if (link->measured && !link->failed) link->failed = !(link->leads ? lead : follow)(&trial);
        if (link->failed || (link->measured && link->leads)) tell(findings, link, &trial);
        findings->links += link->leads;
    }
    free(buffer);
}
