/* Finding out what competes with this process's main thread for its CPU, from two looks at /proc. */
#pragma once

#include "providers-glue/status.h"

/* Shares are of the time between the looks. */
struct wf_rivals {
    int32_t cpu;
    int32_t pid; /* Of the busiest other process there, or 0. */
    char process[16];
    double process_share;
    double delay_share; /* The thread was ready, but something else ran. */
    double interrupt_share, interrupts_per_second;
    char interrupt[64]; /* The busiest, whose rate that is. Empty if no device has interrupted. */
};

struct wf_rival_search;

/* The first look. NULL when memory runs out. */
struct wf_rival_search *wf_rivals_begin(void);

/* The second, which frees the search. */
void wf_rivals_end(struct wf_rival_search *search, struct wf_rivals *rivals);

/* The device that has interrupted a CPU most between two texts of /proc/interrupts. Returns how often. */
uint64_t wf_busiest_interrupt(const char *before, const char *after, int cpu, char *name, size_t size);

/* The ticks that a CPU has spent in hard and soft interrupts, by a text of /proc/stat. */
uint64_t wf_interrupt_ticks(const char *stat, int cpu);
