#include "collectives/shapes/balance.h"

#include <limits.h>
#include <string.h>

enum {
    MAX_DIVISORS = 1600, /* No int has more. */
    MAX_FACTORS = 31     /* An int has at most 30 above 1, so with more than these the rest are 1 and change nothing. */
};

struct search {
    int divisors[MAX_DIVISORS], divisor_count; /* Rising. */
    int count;                                 /* Of factors. */
    int trial[MAX_FACTORS], best[MAX_FACTORS]; /* Falling. */
    int best_spread;
};

static void list_divisors(struct search *search, int number)
{
    int *divisors = search->divisors, count = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0) divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (number / divisors[i] != divisors[i]) divisors[count++] = number / divisors[i];
    search->divisor_count = count;
}

/* Stops counting once it is past any int. */
static int64_t power(int base, int exponent)
{
    int64_t result = 1;
    while (exponent-- > 0 && result <= INT_MAX) result *= base;
    return result;
}

/* The closer of two results has the smaller spread or, failing that, the larger small factors. */
static void keep_if_closer(struct search *search)
{
    int last = search->count - 1, spread = search->trial[0] - search->trial[last];
    while (last > 0 && search->trial[last] == search->best[last]) last--;
    if (spread == search->best_spread && search->trial[last] < search->best[last]) return;
    search->best_spread = spread;
    memcpy(search->best, search->trial, sizeof search->best);
}

/* Tries each way to make `product` of the factors from `position` on, none of them past divisors[top]. */
static void try_factors(struct search *search, int position, int product, int top)
{
    int after = search->count - position - 1;
    for (int i = 0; i <= top && search->divisors[i] <= product; i++) {
        int factor = search->divisors[i], rest = product / factor;
        if (product % factor != 0 || power(factor, after) < rest) continue;
        search->trial[position] = factor;
        int least = search->trial[0] - search->best_spread; /* A smaller factor would widen the spread. */
        if (factor < least) continue;
        if (least > 1 && power(least, after) > rest) return;
        if (after > 0)
            try_factors(search, position + 1, rest, i);
        else
            keep_if_closer(search);
    }
}

wf_status wf_balance_extents(int points, int dimensions, int *extents)
{
    int product = points, open = 0;
    for (int i = 0; i < dimensions; i++) {
        if (extents[i] < 0) return wf_fail(WF_ERR_ARG, "dimension %d has %d points", i, extents[i]);
        if (extents[i] == 0)
            open++;
        else if (product % extents[i] == 0)
            product /= extents[i];
        else
            return wf_fail(WF_ERR_ARG, "%d is not a multiple of the product of the given dimensions", points);
    }
    if (open == 0 && product == 1) return WF_OK;
    if (open == 0) return wf_fail(WF_ERR_ARG, "the dimensions give %d points, not %d", points / product, points);

    struct search search = {.count = WF_MIN(open, MAX_FACTORS), .best_spread = INT_MAX};
    list_divisors(&search, product);
    try_factors(&search, 0, product, search.divisor_count - 1);
    for (int i = 0, next = 0; i < dimensions; i++)
        if (extents[i] == 0) extents[i] = next < search.count ? search.best[next++] : 1;
    return WF_OK;
}
