#include "engine/inspect/inspect.h"

#include "engine/inspect/control.h"
#include "engine/inspect/meter.h"
#include "engine/inspect/report.h"
#include "engine/inspect/snapshot.h"
#include "engine/inspect/waits.h"

wf_status wf_inspect_start(void)
{
    wf_waits.meetings = 0;
    wf_waits.finishing = false;
    wf_meter_start();
    wf_control_serve(WF_TOPIC_WAITS, wf_snapshot_answer);
    wf_status status = wf_report_start();
    return status ? status : wf_control_start();
}

void wf_inspect_stop(void)
{
    wf_control_stop();
    wf_meter_stop();
}
