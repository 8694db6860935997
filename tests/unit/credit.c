#include "engine/credit.h"

#include <criterion/criterion.h>

#include "tests/jobs/check.h"

enum { LIMIT = 32 * WF_MIB, SENDERS = 50 };

struct link {
    struct wf_allowance allowance;
    int64_t credit; /* As the sender sees it. */
};

static struct link open_link(const struct wf_budget *budget)
{
    return (struct link){wf_allowance_open(budget), budget->first_allowance};
}

/* As the engine does it: without credit only an offer goes, which costs nothing. Returns what the message cost. */
static int64_t send_message(struct link *link, struct wf_budget *budget, int64_t bytes, bool matched)
{
    int64_t cost = bytes + WF_FRAME_COST <= link->credit ? bytes + WF_FRAME_COST : 0;
    link->credit -= cost;
    if (!matched) budget->held += cost;
    if (wf_allowance_spend(&link->allowance, cost)) link->credit += wf_allowance_top_up(&link->allowance, budget);
    return cost;
}

Test(credit, floods_stay_within_the_limit_and_links_recover)
{
    struct wf_budget budget = wf_budget_new(LIMIT, SENDERS);
    struct link links[SENDERS];
    uint64_t seed = 1;
    for (int i = 0; i < SENDERS; i++) links[i] = open_link(&budget);
    for (int i = 0; i < 300000; i++) {
        int sender = random_below(&seed, 1 + random_below(&seed, SENDERS));
        send_message(&links[sender], &budget, random_below(&seed, 8 * WF_KIB), random_below(&seed, 4) == 0);
        cr_assert_leq(budget.held, LIMIT);
    }
    cr_assert_gt(budget.held, LIMIT / 2, "the budget is there to be used");
    cr_assert_eq(send_message(&links[0], &budget, 8 * WF_KIB, false), 0);

    budget.held = 0;
    for (int i = 0; i < SENDERS; i++) {
        send_message(&links[i], &budget, 8 * WF_KIB, true);
        cr_assert_gt(send_message(&links[i], &budget, 8 * WF_KIB, true), 0);
        wf_allowance_close(&links[i].allowance, &budget);
    }
    cr_assert_eq(budget.promised, 0);
}

Test(credit, a_busy_link_grows_and_never_runs_dry)
{
    struct wf_budget budget = wf_budget_new(LIMIT, 100000);
    struct link link = open_link(&budget);
    cr_assert_eq(link.credit, 4 * WF_KIB);
    for (int i = 0; i < 100000; i++) cr_assert_gt(send_message(&link, &budget, WF_KIB, true), 0);
    cr_assert_eq(link.allowance.window, 4 * WF_MIB);
}
