/* What /proc tells of processes and their threads. */
#pragma once

#include "providers-glue/base.h"

struct wf_task {
    char name[16];
    char state; /* As ps(1) shows it. */
    int parent;
    int cpu;          /* Where it ran last. */
    int64_t cpu_time; /* In nanoseconds, as is the next. */
    int64_t age;
};

/* Of a thread, or if that is 0, of a whole process. False if there is none. */
bool wf_task_read(int pid, int thread, struct wf_task *task);

/* Visits the threads of a process, or if that is 0, all processes. False if they cannot be listed. */
bool wf_tasks_each(int pid, void (*visit)(int id, void *argument), void *argument);

/* Reads the start of a file whose path is given like printf's, and ends it with a NUL. Returns its length, or 0. */
WF_PRINTF(3) size_t wf_proc_read(char *text, size_t size, const char *format, ...);
