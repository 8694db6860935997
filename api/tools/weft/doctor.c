/* weft doctor. Findings travel to rank 0, which prints them in order. A rank that cannot pass its own on prints them.
 */
#include "api/tools/weft/doctor.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/tools/weft/commands.h"
#include "engine/baton.h"
#include "engine/card.h"
#include "engine/endpoint.h"
#include "engine/engine.h"
#include "engine/settings.h"
#include "providers-glue/job_hosts.h"

#define QUICK_TIMEOUT "8"

enum { START_LIMIT_S = 120 };

static const char purpose[] =
    "Checks the links between the hosts of a job. Start it as you would a program, as in 'mpiexec --host a,b weft "
    "doctor' "
    "or 'srun --mpi=pmix weft doctor'. It prints each link's provider, interface, latency and bandwidth, or what is "
    "wrong "
    "and the setting that would mend it.\vThe exit status is 0 if all links work. Unless WEFT_TIMEOUT is set, a host "
    "has " QUICK_TIMEOUT " seconds to answer.";

/* ---- The launcher's calls have no timeouts ---- */

static char last_words[WF_ERROR_TEXT_SIZE];

static void give_up(int signal WF_UNUSED)
{
    (void)!write(STDERR_FILENO, last_words, strlen(last_words));
    _exit(EXIT_FAILURE);
}

static void allow(int64_t seconds, const char *step)
{
    alarm(0);
    snprintf(last_words, sizeof last_words,
             "weft doctor: the launcher has not %s all ranks in %d s; see that it can reach every host\n", step,
             (int)seconds);
    signal(SIGALRM, give_up);
    alarm((unsigned)seconds);
}

/* ---- Reports ---- */

struct report {
    int links, problems;
    char text[];
};

static bool has_failed(const struct plan *plan, int rank)
{
    for (int i = 0; i < plan->link_count; i++)
        if (plan->links[i].other == rank && plan->links[i].failed) return true;
    return false;
}

static bool take_report(weft_group *world, int child, struct findings *findings, int64_t deadline)
{
    weft_message message;
    if (weft_probe(world, child, TAG_REPORT, seconds_until(deadline), &message)) return false;
    struct report *report = allocated(calloc(sizeof *report + message.length + 1, 1));
    deadline = WF_MAX(deadline, wf_now() + wf_settings.timeout_s * WF_SECOND);
    bool taken = receive_by(world, child, TAG_REPORT, report, &message.length, deadline) &&
                 send_by(world, child, TAG_RECEIPT, NULL, 0, deadline);
    if (taken) {
        fputs(report->text, findings->text);
        findings->links += report->links;
        findings->problems += report->problems;
    }
    free(report);
    return taken;
}

static void take_reports(weft_group *world, const struct plan *plan, struct findings *findings, int64_t deadline)
{
    for (const int *child = plan->children; child < plan->children + plan->child_count; child++) {
        if (has_failed(plan, *child) || take_report(world, *child, findings, deadline)) continue;
        fprintf(findings->text, "%s: FAILED: no report from rank %d: %s\n", wf_own_card.host, *child,
                weft_last_error());
        findings->problems++;
    }
}

static bool pass_on(weft_group *world, int parent, const struct findings *findings, const char *text, int64_t deadline)
{
    size_t bytes = sizeof(struct report) + strlen(text);
    struct report *report = allocated(malloc(bytes + 1));
    *report = (struct report){findings->links, findings->problems};
    memcpy(report->text, text, strlen(text) + 1);
    bool passed = send_by(world, parent, TAG_REPORT, report, bytes, deadline) &&
                  receive_by(world, parent, TAG_RECEIPT, NULL, &(size_t){0}, deadline);
    free(report);
    return passed;
}

/* ---- The examination ---- */

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

/* A job on one host has not needed the network so far. */
static void describe_host(const struct plan *plan, struct findings *findings)
{
    wf_baton_take();
    wf_status status = wf_endpoints_open_network();
    wf_baton_give();
    fprintf(findings->text, "%s: ", wf_own_card.host);
    if (status) {
        fprintf(findings->text, "FAILED: %s\n", wf_last_error());
        findings->problems++;
        return;
    }
    fprintf(findings->text, "%d rank%s, ", plan->local_ranks, plural(plan->local_ranks));
    fputs(wf_own_card.stock == WF_PROVIDER_TCP ? "reached at " : "kept off the network by WEFT_PROVIDER",
          findings->text);
    if (wf_own_card.stock == WF_PROVIDER_TCP) print_interfaces(findings->text, true);
    fputc('\n', findings->text);
}

static void sum_up(const struct plan *plan, const struct findings *findings)
{
    if (findings->problems)
        printf("Found problems: see the lines marked FAILED.\n");
    else if (plan->hosts == 1)
        printf(
            "No problems on this host. To check a network, start 'weft doctor' on several hosts, with a launcher.\n");
    else
        printf("No problems: %d link%s checked between %d hosts.\n", findings->links, plural(findings->links),
               plan->hosts);
}

/* Returns the exit status. Rank 0 prints as it goes, because a launcher may end it when another rank fails. */
static int examine(weft_group *world, const struct plan *plan, struct findings *findings)
{
    char *text = NULL;
    size_t length;
    bool first = plan->parent < 0;
    findings->text = first ? stdout : allocated(open_memstream(&text, &length));
    if (first || !wf_launcher_is_local(plan->parent)) describe_host(plan, findings);
    links_check(world, plan, findings);

    /* A rank may finish early, while others still wait for links that are dead. Each level gives the one below time. */
    int64_t step = (2 * wf_settings.timeout_s + 10) * WF_SECOND, now = wf_now();
    take_reports(world, plan, findings, now + (first ? 2 : 1) * step);
    if (first) {
        sum_up(plan, findings);
        return findings->problems ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    if (fclose(findings->text)) die("out of memory");
    bool passed = pass_on(world, plan->parent, findings, text, now + 3 * step);
    if (!passed) fputs(text, stdout);
    free(text);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static struct plan make_plan(void)
{
    const struct wf_job *job = &wf_engine.job;
    const int *hosts = NULL;
    if (wf_job_spans_hosts() && wf_job_hosts(job->size, &hosts)) die("%s", wf_last_error());
    if (wf_job_spans_hosts() && !hosts) die("the launcher does not tell which ranks share a host");
    int *one_host = allocated(calloc((size_t)job->size, sizeof *one_host));
    struct plan plan = plan_make(hosts ? hosts : one_host, job->size, job->rank);
    free(one_host);
    return plan;
}

int command_doctor(int count, char **words)
{
    weft_group *world;
    struct findings findings = {0};
    char host[256] = "";
    parse_no_options(count, words, purpose);
    setenv("WEFT_TIMEOUT", QUICK_TIMEOUT, false);
    setlinebuf(stdout);
    gethostname(host, sizeof host - 1);
    allow(START_LIMIT_S, "started");
    if (weft_init(&world)) die("%s: FAILED: %s", host, weft_last_error());
    struct plan plan = make_plan();
    alarm(0);
    int status = examine(world, &plan, &findings);
    plan_free(&plan);

    allow(START_LIMIT_S + 6 * wf_settings.timeout_s, "ended");
    if (weft_finalize() && !findings.problems && !status) die("%s: FAILED: %s", host, weft_last_error());
    return status;
}
