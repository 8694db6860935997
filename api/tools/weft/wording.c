#include "api/tools/weft/wording.h"

#include <string.h>

enum { MOST_RANGES = 10, SHORTEST_STRIDED_RANGE = 5 };

const char *printable(const char *text)
{
    unsigned char *copy = (unsigned char *)phrase("%s", text);
    for (unsigned char *at = copy; *at; at++) {
        bool upper_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0; /* In UTF-8. */
        if (upper_control) *at++ = '?';
        if (upper_control || *at < ' ' || *at == '\177') *at = '?';
    }
    return (const char *)copy;
}

const char *duration_text(int64_t nanoseconds)
{
    double seconds = in_seconds(nanoseconds);
    if (seconds < 0.001) return "<1 ms";
    if (seconds < 0.9995) return phrase("%.0f ms", seconds * 1000);
    if (seconds < 9.95) return phrase("%.1f s", seconds);
    if (seconds < 600) return phrase("%.0f s", seconds);
    return seconds < 7200 ? phrase("%.0f min", seconds / 60) : phrase("%.1f h", seconds / 3600);
}

static const char *scaled_text(double number, double step, const char *const units[])
{
    int unit = 0;
    while (number >= 999.5 && units[unit + 1]) number /= step, unit++;
    return phrase("%.*f%s", number < 9.95 && number != (double)(int)number, number, units[unit]);
}

const char *count_text(double count)
{
    return scaled_text(count, 1000, (const char *const[]){"", "k", "M", "G", "T", NULL});
}

const char *bytes_text(double bytes)
{
    return scaled_text(bytes, WF_KIB, (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL});
}

/* ---- Ranks ---- */

static int compare_ranks(const void *a, const void *b)
{
    return ORDER(*(const int *)a, *(const int *)b);
}

void ranks_tidy(rank_list *ranks)
{
    size_t kept = 0;
    SORT(*ranks, compare_ranks);
    for (size_t i = 0; i < ranks->count; i++)
        if (!kept || ranks->at[i] != ranks->at[kept - 1]) ranks->at[kept++] = ranks->at[i];
    ranks->count = kept;
}

/* The range at the front of `count` ranks. *length gets how many it covers. */
static const char *first_range(const int *ranks, size_t count, size_t *length)
{
    int stride = count > 1 ? ranks[1] - ranks[0] : 0;
    size_t run = 1;
    while (run < count && ranks[run] - ranks[run - 1] == stride) run++;
    *length = stride == 1 || run >= SHORTEST_STRIDED_RANGE ? run : 1;
    if (*length == 1) return phrase("%d", ranks[0]);
    return stride == 1 ? phrase("%d-%d", ranks[0], ranks[run - 1])
                       : phrase("%d,%d,...,%d", ranks[0], ranks[1], ranks[run - 1]);
}

const char *ranges_text(rank_list ranks)
{
    const char *text = "";
    for (size_t at = 0, ranges = 0, length; at < ranks.count; at += length, ranges++) {
        if (ranges == MOST_RANGES) return phrase("%s and %zu more", text, ranks.count - at);
        text = phrase("%s%s%s", text, at ? "," : "", first_range(ranks.at + at, ranks.count - at, &length));
    }
    return text;
}

const char *ranks_text(rank_list ranks)
{
    return phrase("rank%s %s", ranks.count == 1 ? "" : "s", ranges_text(ranks));
}

const char *ranks_that(rank_list ranks, const char *singular, const char *plural)
{
    return phrase("%s %s", ranks_text(ranks), ranks.count == 1 ? singular : plural);
}

/* ---- Folding ---- */

static int compare_remarks(const void *left, const void *right)
{
    const struct remark *a = left, *b = right;
    int order = strcmp(a->text, b->text);
    return order ? order : ORDER(a->rank, b->rank);
}

static int compare_folds(const void *a, const void *b)
{
    const struct remark *left = ((const struct fold *)a)->remarks, *right = ((const struct fold *)b)->remarks;
    return left->rank != right->rank ? ORDER(left->rank, right->rank) : strcmp(left->text, right->text);
}

fold_list fold_remarks(remark_list remarks)
{
    fold_list folds = {0};
    SORT(remarks, compare_remarks);
    for (size_t i = 0; i < remarks.count;) {
        struct fold fold = {.remarks = &remarks.at[i]};
        for (; i < remarks.count && strcmp(remarks.at[i].text, fold.remarks->text) == 0; i++, fold.count++)
            APPEND(fold.ranks, remarks.at[i].rank);
        ranks_tidy(&fold.ranks);
        APPEND(folds, fold);
    }
    SORT(folds, compare_folds);
    return folds;
}
