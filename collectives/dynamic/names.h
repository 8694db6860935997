/* Published names, in the folder that the settings choose. These calls pass the baton on while they use it. */
#pragma once

#include "providers-glue/status.h"

/* The name lasts until it is unpublished, the engine stops or the process ends. Both fail with WF_ERR_SERVICE. */
wf_status wf_name_publish(const char *name, const char *port);
wf_status wf_name_unpublish(const char *name, const char *port); /* A NULL port stands for any. */

/* Fails with WF_ERR_NAME if the name is still not published when wf_now() has reached `deadline`. */
wf_status wf_name_look_up(const char *name, int64_t deadline, char *port, size_t capacity);
