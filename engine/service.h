/* Services: descriptors of rare events, which the progress thread watches at all times. */
#pragma once

#include "providers-glue/status.h"

struct wf_service {
    int descriptor;                            /* -1 while it is not watched. */
    void (*ready)(struct wf_service *service); /* Runs with the baton, for as long as the descriptor is readable. */
};

wf_status wf_service_start(struct wf_service *service, int descriptor);
void wf_service_stop(struct wf_service *service);

/* The same, but the service owns the descriptor. One below 0 stands for the failure in errno. */
wf_status wf_service_adopt(struct wf_service *service, int descriptor);
void wf_service_close(struct wf_service *service);

/* From now on it is ready while the descriptor is writable. */
void wf_service_await_room(struct wf_service *service);

/* While it is muted, being readable does not make it ready. */
void wf_service_mute(struct wf_service *service, bool muted);

/* For the progress thread: one descriptor that stands for them all. */
wf_status wf_services_open(int *descriptor);
void wf_services_run(void);
void wf_services_close(void);
