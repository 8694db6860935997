#include "providers-glue/threads.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "providers-glue/procfs.h"

int wf_thread_id(void)
{
    static WF_THREAD_LOCAL int id;
    return id ? id : (id = gettid());
}

/* PMIx's threads inherit the name of ours that starts them. */
static bool is_ours(const struct wf_task *task)
{
    return strcmp(task->name, "weft-progress") == 0 || strcmp(task->name, "weft-pmix") == 0 ||
           strcmp(task->name, "weft-aside") == 0;
}

/* Only this process can wake a private futex. A join waits on a shared one that holds the other thread's id. */
static bool sleeps_on_another(int thread)
{
    enum { NUMBER, ADDRESS, OPERATION, VALUE, TIMEOUT, FIELDS };
    char text[256], *at = text;
    uint64_t fields[FIELDS];
    wf_proc_read(text, sizeof text, "/proc/self/task/%d/syscall", thread);
    for (int i = 0; i < FIELDS; i++) fields[i] = strtoull(at, &at, 0);
    int command = (int)fields[OPERATION] & FUTEX_CMD_MASK, value = (int)fields[VALUE];
    if (fields[NUMBER] != SYS_futex || fields[TIMEOUT] || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
        return false;
    return fields[OPERATION] & FUTEX_PRIVATE_FLAG || (value > 0 && wf_task_read(getpid(), value, &(struct wf_task){0}));
}

static uint64_t count_switches(int thread)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    char text[8192];
    wf_proc_read(text, sizeof text, "/proc/self/task/%d/status", thread);
    const char *line = strstr(text, label);
    return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

struct census {
    bool (*excused)(int thread);
    unsigned awake;
    uint64_t switches;
};

static void count_thread(int thread, void *argument)
{
    struct census *census = argument;
    struct wf_task task;
    if (census->excused(thread) || !wf_task_read(getpid(), thread, &task) || is_ours(&task) || task.state == 'Z')
        return;
    if (sleeps_on_another(thread))
        census->switches += (uint64_t)thread + count_switches(thread);
    else
        census->awake++;
}

unsigned wf_threads_awake(bool (*excused)(int thread), uint64_t *switches)
{
    struct census census = {.excused = excused};
    bool listed =
        wf_task_read(getpid(), wf_thread_id(), &(struct wf_task){0}) && wf_tasks_each(getpid(), count_thread, &census);
    *switches = census.switches;
    return listed ? census.awake : 1;
}
