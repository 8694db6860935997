#include "providers-glue/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

size_t wf_proc_read(char *text, size_t size, const char *format, ...)
{
    char path[96];
    va_list values;
    va_start(values, format);
    vsnprintf(path, sizeof path, format, values);
    va_end(values);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0) close(file);
    text[WF_MAX(length, 0)] = '\0';
    return (size_t)WF_MAX(length, 0);
}

bool wf_task_read(int pid, int thread, struct wf_task *task)
{
    enum { PARENT = 4, USER_TIME = 14, SYSTEM_TIME = 15, START_TIME = 22, PROCESSOR = 39 }; /* As in proc(5). */
    char text[1024];
    if (thread)
        wf_proc_read(text, sizeof text, "/proc/%d/task/%d/stat", pid, thread);
    else
        wf_proc_read(text, sizeof text, "/proc/%d/stat", pid);
    char *name = strchr(text, '('), *at = strrchr(text, ')');
    if (!name || !at || strlen(at) < sizeof ") S") return false;
    *task = (struct wf_task){.state = at[2]};
    snprintf(task->name, sizeof task->name, "%.*s", (int)(at - name - 1), name + 1);

    int64_t fields[PROCESSOR + 1], tick = WF_SECOND / sysconf(_SC_CLK_TCK);
    at += strlen(") S");
    for (int field = PARENT; field <= PROCESSOR; field++) fields[field] = strtoll(at, &at, 10);
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    task->parent = (int)fields[PARENT];
    task->cpu = (int)fields[PROCESSOR];
    task->cpu_time = (fields[USER_TIME] + fields[SYSTEM_TIME]) * tick;
    task->age = up.tv_sec * WF_SECOND + up.tv_nsec - fields[START_TIME] * tick;
    return true;
}

bool wf_tasks_each(int pid, void (*visit)(int id, void *argument), void *argument)
{
    char path[32] = "/proc";
    if (pid) snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder) return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int id = (int)strtol(entry->d_name, NULL, 10);
        if (id > 0) visit(id, argument);
    }
    closedir(folder);
    return true;
}
