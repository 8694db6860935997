/* weft info */
#include <stdlib.h>
#include <string.h>

#include "api/tools/weft/commands.h"
#include "engine/frame.h"
#include "engine/settings.h"
#include "providers-glue/fabric.h"
#include "providers-glue/interface.h"
#include "providers-glue/launcher.h"
#include "providers-glue/libfabric.h"
#include "providers-glue/memory.h"
#include "providers-glue/topology.h"

static void print_versions(void)
{
    const struct wf_libfabric *library;
    printf("Versions\n  %-11s%s (MPI 5.0 standard ABI, wire protocol %d)\n", "Weft", PACKAGE_VERSION, WF_WIRE_VERSION);
    if (wf_libfabric_load(&library))
        printf("  %-11s%s\n", "libfabric", wf_last_error());
    else
        printf("  %-11s%u.%u\n", "libfabric", FI_MAJOR(library->version()), FI_MINOR(library->version()));
    printf("  %-11s%s\n  %-11s%s\n  %-11s%s\n", "PMIx", wf_pmix_version(), "hwloc", wf_hwloc_version(), "allocator",
           wf_memory_allocator());
}

static const char *use_of(enum wf_provider_id id)
{
    struct wf_provider_plan plan = wf_provider_plan((enum wf_provider_id)wf_settings.provider);
    if (id == plan.rdma && !plan.rdma_required) return "used between hosts that both have a device";
    if (plan.rdma_required) plan.stock = plan.rdma;
    if (id != plan.local && id != plan.stock) return "not chosen";
    if (plan.local && plan.stock && !plan.stock_on_demand)
        return id == plan.local ? "used between jobs" : "used within a job";
    return !plan.stock_on_demand ? "used for everything"
           : id == plan.local    ? "used within a host"
                                 : "used between hosts";
}

static void print_addresses(const struct wf_contact *contact)
{
    struct wf_interfaces list;
    char text[WF_ADDRESS_TEXT_SIZE];
    if (wf_interfaces_list(wf_settings.interface, &list)) return;
    for (const struct wf_interface *each = list.best; each < list.best + list.count; each++)
        if (wf_contact_find(contact, &each->address) >= 0)
            printf("%s %s (%s)", each == list.best ? " on" : ",", each->name, wf_address_text(&each->address, text));
}

/* Each is really opened, so what is shown as working does. False if a setting is to blame for a failure. */
static bool print_provider(enum wf_provider_id id)
{
    struct wf_fabric fabric;
    wf_status status = wf_fabric_open(id, wf_settings.interface, &fabric);
    printf("  %-11s%s; ", wf_provider_names[id], use_of(id));
    if (status) {
        printf("%s: %s\n", status == WF_ERR_UNSUPPORTED ? "not available" : "does not work", wf_last_error());
        return status != WF_ERR_SETTING && !(id == WF_PROVIDER_VERBS && wf_settings.provider == id);
    }
    if (id == WF_PROVIDER_RING)
        printf("Weft's own, over shared memory");
    else
        printf("libfabric's '%s'", fabric.provider->fabric_name);
    if (id == WF_PROVIDER_TCP) print_addresses(&fabric.contact);
    if (id == WF_PROVIDER_VERBS) printf(" on %s, through %s", fabric.device.name, fabric.device.interface.name);
    putchar('\n');
    wf_fabric_close(&fabric);
    return true;
}

static void print_device(const struct wf_rdma_device *device)
{
    char address[WF_ADDRESS_TEXT_SIZE];
    printf("  %-10s %s on %s (%s/%d)\n", device->name, wf_rdma_kind_names[device->kind], device->interface.name,
           wf_address_text(&device->interface.address, address), device->subnet_bits);
}

static void print_devices(void)
{
    puts("\nRDMA devices");
    if (wf_fabric_list_devices(print_device)) printf("  %s\n", wf_last_error());
}

static void print_topology(void)
{
    char text[2048], *rest;
    if (wf_topology_describe(text, sizeof text)) snprintf(text, sizeof text, "%s", wf_last_error());
    puts("\nTopology");
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) printf("  %s\n", line);
}

int command_info(int count, char **words)
{
    parse_no_options(count, words, "Shows versions, which providers work, the topology and every setting.");
    if (wf_settings_load(true)) {
        wf_warn("%s", wf_last_error());
        return EXIT_FAILURE;
    }
    print_versions();
    puts("\nProviders");
    bool settings_work = true;
    for (int id = WF_PROVIDER_AUTO + 1; wf_provider_names[id]; id++) settings_work &= print_provider(id);
    print_devices();
    print_topology();
    puts("\nSettings");
    wf_settings_print(stdout);
    return settings_work ? EXIT_SUCCESS : EXIT_FAILURE;
}
