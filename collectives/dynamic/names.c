#include "collectives/dynamic/names.h"

#include "engine/baton.h"
#include "engine/engine.h"
#include "engine/progress.h"
#include "engine/settings.h"
#include "providers-glue/name_files.h"

/* No notification crosses a network file system, so a lookup that waits looks again and again. */
#define SHORTEST_PAUSE WF_MS
#define LONGEST_PAUSE (50 * WF_MS)

wf_status wf_name_publish(const char *name, const char *port)
{
    static struct wf_closer closer = {.run = wf_name_files_remove_all};
    wf_engine_at_stop(&closer);
    wf_baton_give();
    wf_status status = wf_name_file_create(wf_settings.name_folder, name, port);
    wf_baton_take();
    return status;
}

wf_status wf_name_unpublish(const char *name, const char *port)
{
    wf_baton_give();
    wf_status status = wf_name_file_remove(name, port);
    wf_baton_take();
    return status;
}

static bool never(void *unused WF_UNUSED)
{
    return false;
}

wf_status wf_name_look_up(const char *name, int64_t deadline, char *port, size_t capacity)
{
    for (int64_t pause = SHORTEST_PAUSE;; pause = WF_MIN(2 * pause, LONGEST_PAUSE)) {
        bool found;
        wf_baton_give();
        wf_status status = wf_name_file_read(wf_settings.name_folder, name, &found, port, capacity);
        wf_baton_take();
        if (status || found) return status;
        int64_t now = wf_now();
        if (now >= deadline) return wf_fail(WF_ERR_NAME, "no live process has published '%.200s'", name);
        wf_wait_until(never, NULL, WF_MIN(now + pause, deadline));
    }
}
