/* What launcher.c and launcher_cards.c share. */
#pragma once

#include <pmix.h>
#include <stdatomic.h>

extern struct wf_pmix {
    atomic_bool connected;
    pmix_proc_t self;
    int size;
} wf_pmix;

pmix_proc_t wf_pmix_process(pmix_rank_t rank);

/* NULL if it is absent. `reach` is PMIX_OPTIONAL (this process's copy) or PMIX_IMMEDIATE (this host's server too). */
pmix_value_t *wf_pmix_get(pmix_rank_t rank, const char *key, pmix_data_type_t type, const char *reach);
void wf_pmix_release(pmix_value_t *value);

/* After joining, after a fence that has collected the cards, and on leaving. */
void wf_pmix_cards_open(void);
void wf_pmix_cards_share(void);
void wf_pmix_cards_close(void);
