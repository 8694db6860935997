/* Numbers, names and sets of ranks, for people. The texts are in scratch memory. */
#pragma once

#include "api/tools/weft/scratch.h"

/* Without anything that could break a line or command a terminal. */
const char *printable(const char *text);

const char *duration_text(int64_t nanoseconds);
const char *count_text(double count);
const char *bytes_text(double bytes);

static inline double in_seconds(int64_t nanoseconds)
{
    return (double)nanoseconds / (double)WF_SECOND;
}

typedef LIST(int) rank_list;

/* Sorts them, and drops repeats. */
void ranks_tidy(rank_list *ranks);

/* Of tidy ranks: "0-3,7", and "ranks 0-3,7" or "rank 7". A long list is cut short. */
const char *ranges_text(rank_list ranks);
const char *ranks_text(rank_list ranks);

/* The ranks, and then the words that agree with their number. */
const char *ranks_that(rank_list ranks, const char *singular, const char *plural);

/* Something that is said of one rank, and perhaps of others too. */
struct remark {
    int rank;
    const char *text;
    const void *detail;
};

typedef LIST(struct remark) remark_list;

struct fold {
    rank_list ranks;
    const struct remark *remarks; /* Those with one text, by rank. */
    size_t count;
};

typedef LIST(struct fold) fold_list;

/* Sorts the remarks. The folds are in the order of their first ranks. */
fold_list fold_remarks(remark_list remarks);
