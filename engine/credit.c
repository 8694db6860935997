#include "engine/credit.h"

enum { LEAST_ALLOWANCE = 4 * WF_KIB, MOST_FIRST_ALLOWANCE = 256 * WF_KIB, WIDEST_WINDOW = 4 * WF_MIB };

/* A quarter of the limit is set aside for first allowances. */
struct wf_budget wf_budget_new(int64_t limit, int job_size)
{
    int64_t share = WF_MIN(limit / 4 / job_size, MOST_FIRST_ALLOWANCE);
    return (struct wf_budget){.limit = limit - limit / 4, .first_allowance = WF_MAX(share, LEAST_ALLOWANCE)};
}

bool wf_budget_has_room(const struct wf_budget *budget, size_t bytes)
{
    int64_t room = budget->limit - budget->held - budget->promised;
    return room >= 0 && bytes <= (size_t)room;
}

struct wf_allowance wf_allowance_open(const struct wf_budget *budget)
{
    return (struct wf_allowance){budget->first_allowance, budget->first_allowance};
}

void wf_allowance_close(struct wf_allowance *allowance, struct wf_budget *budget)
{
    budget->promised -= allowance->window - budget->first_allowance;
    *allowance = wf_allowance_open(budget);
}

int64_t wf_allowance_top_up(struct wf_allowance *allowance, struct wf_budget *budget)
{
    if (!wf_budget_has_room(budget, 0)) return 0;
    int64_t growth = allowance->window;
    if (2 * growth <= WIDEST_WINDOW && 2 * (budget->promised + growth) <= budget->limit &&
        wf_budget_has_room(budget, growth)) {
        allowance->window += growth;
        budget->promised += growth;
    }
    int64_t credit = allowance->window - allowance->left;
    allowance->left = allowance->window;
    return credit;
}
