#include "providers-glue/rivals.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "providers-glue/procfs.h"

struct thread_time {
    int thread;
    int64_t cpu_time;
};

struct look {
    int64_t time, delay;
    char *stat, *interrupts; /* NULL if they cannot be read. */
};

struct wf_rival_search {
    struct look first;
    struct thread_time *times; /* Of the threads of other processes. */
    size_t count, room;

    int pid; /* The process whose threads are being visited. */
    void (*visit)(struct wf_rival_search *search, int thread, const struct wf_task *task);
    struct wf_rivals *rivals;
    int64_t most_time;
};

/* ---- Interrupts ---- */

static const char *next_line(const char *text)
{
    const char *end = strchrnul(text, '\n');
    return end + (*end == '\n');
}

uint64_t wf_interrupt_ticks(const char *stat, int cpu)
{
    enum { HARD = 5, SOFT = 6 };
    char label[32];
    int length = snprintf(label, sizeof label, "\ncpu%d ", cpu);
    char *at = strstr(stat, label);
    uint64_t ticks = 0;
    if (at) at += length;
    for (int field = 0; at && field <= SOFT; field++) {
        uint64_t value = strtoull(at, &at, 10);
        if (field >= HARD) ticks += value;
    }
    return ticks;
}

/* CPUs that are offline have none. Returns -1 for those. */
static int column_of(const char *interrupts, int cpu)
{
    const char *at = interrupts, *end = next_line(interrupts);
    for (int column = 0; (at = strstr(at, "CPU")) && at < end; column++)
        if (strtol(at += strlen("CPU"), NULL, 10) == cpu) return column;
    return -1;
}

/* The number of a device's line. Those of timers and the like have a name instead, and give -1. */
static long read_line(const char *line, int column, uint64_t *count)
{
    char *at;
    long number = strtol(line, &at, 10);
    if (at == line || *at++ != ':') return -1;
    for (int i = 0; i <= column; i++) *count = strtoull(at, &at, 10);
    return number;
}

static void name_interrupt(const char *line, long number, char *name, size_t size)
{
    const char *end = next_line(line), *word;
    while (end > line && isspace((unsigned char)end[-1])) end--;
    for (word = end; word > line && !isspace((unsigned char)word[-1]);) word--;
    snprintf(name, size, "%ld (%.*s)", number, (int)(end - word), word);
}

/* Both texts are in the order of the numbers. */
uint64_t wf_busiest_interrupt(const char *before, const char *after, int cpu, char *name, size_t size)
{
    int column = column_of(after, cpu);
    uint64_t most = 0, earlier = 0, later = 0;
    if (column < 0 || column != column_of(before, cpu)) return 0;
    for (const char *line = next_line(after); *line; line = next_line(line)) {
        long number = read_line(line, column, &later), old = -1;
        while (number >= 0 && *before && (old = read_line(before, column, &earlier)) < number)
            before = next_line(before);
        if (number < 0 || old != number || later <= earlier + most) continue;
        most = later - earlier;
        name_interrupt(line, number, name, size);
    }
    return most;
}

/* ---- Other processes ---- */

static void visit_thread(int thread, void *argument)
{
    struct wf_rival_search *search = argument;
    struct wf_task task;
    if (wf_task_read(search->pid, thread, &task)) search->visit(search, thread, &task);
}

static void visit_process(int pid, void *argument)
{
    struct wf_rival_search *search = argument;
    search->pid = pid;
    if (pid != getpid()) wf_tasks_each(pid, visit_thread, search);
}

static void note_time(struct wf_rival_search *search, int thread, const struct wf_task *task)
{
    if (search->count == search->room) {
        struct thread_time *times = reallocarray(search->times, 2 * search->room, sizeof *times);
        if (!times) return;
        search->times = times;
        search->room *= 2;
    }
    search->times[search->count++] = (struct thread_time){thread, task->cpu_time};
}

static int compare_threads(const void *a, const void *b)
{
    return ((const struct thread_time *)a)->thread - ((const struct thread_time *)b)->thread;
}

static void weigh_rival(struct wf_rival_search *search, int thread, const struct wf_task *task)
{
    const struct thread_time *earlier = bsearch(&(struct thread_time){.thread = thread}, search->times, search->count,
                                                sizeof *earlier, compare_threads);
    if (!earlier || task->cpu != search->rivals->cpu || task->cpu_time - earlier->cpu_time <= search->most_time) return;
    search->most_time = task->cpu_time - earlier->cpu_time;
    search->rivals->pid = search->pid;
    memcpy(search->rivals->process, task->name, sizeof task->name);
}

/* ---- The two looks ---- */

static char *read_whole(const char *path)
{
    char *text = NULL;
    FILE *file = fopen(path, "re");
    bool read = file && getdelim(&text, &(size_t){0}, '\0', file) > 0;
    if (file) fclose(file);
    if (read) return text;
    free(text);
    return NULL;
}

static struct look look(void)
{
    char times[96], *rest;
    wf_proc_read(times, sizeof times, "/proc/self/schedstat");
    (void)strtoll(times, &rest, 10); /* Time running comes first. */
    return (struct look){wf_now(), strtoll(rest, NULL, 10), read_whole("/proc/stat"), read_whole("/proc/interrupts")};
}

struct wf_rival_search *wf_rivals_begin(void)
{
    enum { FIRST_ROOM = 256 };
    struct wf_rival_search *search = malloc(sizeof *search);
    if (!search) return NULL;
    *search = (struct wf_rival_search){
        .times = calloc(FIRST_ROOM, sizeof *search->times), .room = FIRST_ROOM, .visit = note_time};
    if (!search->times) {
        free(search);
        return NULL;
    }
    search->first = look();
    wf_tasks_each(0, visit_process, search);
    qsort(search->times, search->count, sizeof *search->times, compare_threads);
    return search;
}

static void compare_looks(const struct look *first, const struct look *second, struct wf_rivals *rivals)
{
    double span = (double)(second->time - first->time), seconds = span / (double)WF_SECOND;
    rivals->delay_share = (double)(second->delay - first->delay) / span;
    if (first->stat && second->stat)
        rivals->interrupt_share = (double)(int64_t)(wf_interrupt_ticks(second->stat, rivals->cpu) -
                                                    wf_interrupt_ticks(first->stat, rivals->cpu)) /
                                  (double)sysconf(_SC_CLK_TCK) / seconds;
    if (first->interrupts && second->interrupts)
        rivals->interrupts_per_second = (double)wf_busiest_interrupt(first->interrupts, second->interrupts, rivals->cpu,
                                                                     rivals->interrupt, sizeof rivals->interrupt) /
                                        seconds;
}

void wf_rivals_end(struct wf_rival_search *search, struct wf_rivals *rivals)
{
    struct wf_task own;
    struct look looks[] = {search->first, look()};
    *rivals = (struct wf_rivals){.cpu = wf_task_read(getpid(), getpid(), &own) ? own.cpu : -1};
    compare_looks(&looks[0], &looks[1], rivals);
    search->visit = weigh_rival;
    search->rivals = rivals;
    wf_tasks_each(0, visit_process, search);
    rivals->process_share = (double)search->most_time / (double)(looks[1].time - looks[0].time);
    for (size_t i = 0; i < WF_LENGTH(looks); i++) free(looks[i].stat), free(looks[i].interrupts);
    free(search->times);
    free(search);
}
