#include "collectives/shapes/balance.h"

#include <criterion/criterion.h>
#include <limits.h>

/* The least spread of `count` falling factors of `product`, none above `limit`, after a first factor of `peak`. */
static int least_spread(int product, int count, int limit, int peak)
{
    if (count == 0) return product == 1 ? peak - limit : INT_MAX;
    int least = INT_MAX;
    for (int factor = 1; factor <= WF_MIN(limit, product); factor++) {
        if (product % factor) continue;
        int spread = least_spread(product / factor, count - 1, factor, WF_MAX(peak, factor));
        least = WF_MIN(least, spread);
    }
    return least;
}

Test(balance, no_factors_are_closer)
{
    for (int points = 1; points <= 800; points++) {
        for (int count = 1; count <= 5; count++) {
            int extents[5] = {0}, product = 1;
            bool good = wf_balance_extents(points, count, extents) == WF_OK;
            for (int i = 0; i < count; product *= extents[i++]) good &= i == 0 || extents[i] <= extents[i - 1];
            good &= product == points && extents[0] - extents[count - 1] == least_spread(points, count, points, 0);
            if (!good) cr_assert_fail("%d points in %d dimensions", points, count);
        }
    }
}

Test(balance, given_extents_stay_and_must_divide)
{
    int extents[] = {0, 3, 0};
    cr_assert_eq(wf_balance_extents(7, 3, extents), WF_ERR_ARG);
    cr_assert_eq(wf_balance_extents(60, 3, extents), WF_OK);
    cr_assert_arr_eq(extents, ((int[]){5, 3, 4}), sizeof extents);
    cr_assert_eq(wf_balance_extents(120, 3, extents), WF_ERR_ARG);
    cr_assert_eq(wf_balance_extents(4, 2, (int[]){-2, 0}), WF_ERR_ARG);
}

Test(balance, the_largest_cases_are_solved)
{
    int many[100] = {0}, prime[2] = {0}, most_divisors[4] = {0};
    cr_assert(!wf_balance_extents(1 << 30, 100, many) && many[0] == 2 && many[29] == 2 && many[30] == 1 &&
              many[99] == 1);
    cr_assert(!wf_balance_extents(INT_MAX, 2, prime) && prime[0] == INT_MAX && prime[1] == 1);
    cr_assert(!wf_balance_extents(2095133040, 4, most_divisors) && most_divisors[0] - most_divisors[3] < 30);
}
