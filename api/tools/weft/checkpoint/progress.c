#include "api/tools/weft/checkpoint/progress.h"

#include <stdio.h>
#include <unistd.h>

static struct {
    const char *what;
    int64_t total, shown_at;
} step;

static void show(const char *amount)
{
    fprintf(stderr, isatty(STDERR_FILENO) ? "\r\033[K%s%s" : "%s%s\n", step.what, amount);
    step.shown_at = wf_now();
}

void progress_step(const char *what, int64_t total)
{
    progress_end();
    step.what = what;
    step.total = total;
    show("");
}

void progress_at(int64_t bytes)
{
    char amount[64];
    if (!step.what || wf_now() - step.shown_at < (isatty(STDERR_FILENO) ? 100 * WF_MS : 2 * WF_SECOND)) return;
    if (step.total)
        snprintf(amount, sizeof amount, ": %.0f of %.0f MB", (double)bytes / 1e6, (double)step.total / 1e6);
    else
        snprintf(amount, sizeof amount, ": %.0f MB", (double)bytes / 1e6);
    show(amount);
}

void progress_end(void)
{
    if (step.what && isatty(STDERR_FILENO)) fputc('\n', stderr);
    step.what = NULL;
}
