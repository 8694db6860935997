#include "engine/service.h"

#include <sys/epoll.h>
#include <unistd.h>

static int all = -1;

wf_status wf_service_start(struct wf_service *service, int descriptor)
{
    if (descriptor < 0 || epoll_ctl(all, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){EPOLLIN, {.ptr = service}}))
        return wf_fail(WF_ERR_SYSTEM, "cannot watch a descriptor: %m");
    service->descriptor = descriptor;
    return WF_OK;
}

void wf_service_stop(struct wf_service *service)
{
    if (service->descriptor >= 0) epoll_ctl(all, EPOLL_CTL_DEL, service->descriptor, NULL);
    service->descriptor = -1;
}

wf_status wf_service_adopt(struct wf_service *service, int descriptor)
{
    wf_status status = wf_service_start(service, descriptor);
    if (status && descriptor >= 0) close(descriptor);
    return status;
}

void wf_service_close(struct wf_service *service)
{
    int descriptor = service->descriptor;
    wf_service_stop(service);
    if (descriptor >= 0) close(descriptor);
}

static void watch_for(struct wf_service *service, uint32_t events)
{
    epoll_ctl(all, EPOLL_CTL_MOD, service->descriptor, &(struct epoll_event){events, {.ptr = service}});
}

void wf_service_await_room(struct wf_service *service)
{
    watch_for(service, EPOLLOUT);
}

void wf_service_mute(struct wf_service *service, bool muted)
{
    watch_for(service, muted ? 0 : EPOLLIN);
}

wf_status wf_services_open(int *descriptor)
{
    *descriptor = all = epoll_create1(EPOLL_CLOEXEC);
    return all < 0 ? wf_fail(WF_ERR_SYSTEM, "cannot make an epoll descriptor: %m") : WF_OK;
}

/* One at a time, because a service may end another. */
void wf_services_run(void)
{
    enum { MOST_AT_ONCE = 16 };
    struct epoll_event event;
    for (int i = 0; i < MOST_AT_ONCE && epoll_wait(all, &event, 1, 0) == 1; i++) {
        struct wf_service *service = event.data.ptr;
        service->ready(service);
    }
}

void wf_services_close(void)
{
    if (all >= 0) close(all);
    all = -1;
}
