/* What verbs needs, without a device: the nearest one, which pairs use theirs, and how long registrations last. */
#include "providers-glue/memory.h"
#include "providers-glue/rdma_device.h"
#include "providers-glue/registration.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

/* ---- Devices ---- */

/* CPUs 0-15 are one socket, in two NUMA nodes of eight. */
static int distance(const char *process_cpus, const char *device_cpus)
{
    hwloc_topology_t topology;
    hwloc_bitmap_t process = hwloc_bitmap_alloc(), device = hwloc_bitmap_alloc();
    hwloc_topology_init(&topology);
    cr_assert_eq(hwloc_topology_set_synthetic(topology, "package:2 group:2 [numa] core:4 pu:2"), 0);
    cr_assert_eq(hwloc_topology_load(topology), 0);
    hwloc_bitmap_list_sscanf(process, process_cpus);
    hwloc_bitmap_list_sscanf(device, device_cpus);
    int result = wf_rdma_distance(topology, process, device);
    hwloc_bitmap_free(process);
    hwloc_bitmap_free(device);
    hwloc_topology_destroy(topology);
    return result;
}

Test(rdma_device, is_nearer_on_the_same_node_then_on_the_same_socket)
{
    cr_assert_lt(distance("2-3", "0-7"), distance("2-3", "0-15"));
    cr_assert_lt(distance("2-3", "0-15"), distance("2-3", "8-15"));
    cr_assert_lt(distance("2-3", "8-15"), distance("2-3", "16-23"));
    cr_assert_lt(distance("30", "16-23"), distance("30", "8-15"));
    cr_assert_lt(distance("16-31", "24-31"), distance("16-31", "0-7"));
}

Test(rdma_device, is_as_near_as_any_to_an_unbound_process_and_nearer_than_software)
{
    cr_assert_eq(distance("0-31", "0-7"), distance("0-31", "24-31"));
    cr_assert_lt(distance("0-31", "0-7"), distance("0-31", ""));
}

/* ---- Addresses ---- */

static struct wf_rdma_address address(const char *host, int subnet_bits, enum wf_rdma_kind kind)
{
    union wf_socket_address socket = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(4000)}};
    if (inet_pton(AF_INET, host, &socket.v4.sin_addr))
        socket.any.sa_family = AF_INET;
    else
        cr_assert(inet_pton(AF_INET6, host, &socket.v6.sin6_addr));
    struct wf_rdma_address made = wf_rdma_address_make(&socket, kind, subnet_bits);
    union wf_socket_address again = wf_rdma_address_socket(&made);
    cr_assert_arr_eq(&again, &socket, wf_address_size(&socket));
    return made;
}

static bool connects(struct wf_rdma_address a, struct wf_rdma_address b)
{
    cr_assert_eq(wf_rdma_connects(&a, &b), wf_rdma_connects(&b, &a));
    return wf_rdma_connects(&a, &b);
}

Test(rdma_address, connects_like_devices_of_one_subnet)
{
    struct wf_rdma_address ours = address("10.1.2.3", 23, WF_ROCE), none = {0};
    cr_assert(connects(ours, address("10.1.3.9", 23, WF_ROCE)));
    cr_assert(connects(address("fd00::1", 64, WF_INFINIBAND), address("fd00::2", 64, WF_INFINIBAND)));
    cr_assert_not(connects(ours, address("10.1.4.9", 23, WF_ROCE)));
    cr_assert_not(connects(ours, address("10.1.2.4", 23, WF_IWARP)));
    cr_assert_not(connects(ours, address("fd00::2", 0, WF_ROCE)));
    cr_assert_not(connects(ours, none));
    cr_assert_not(connects(none, none));
}

Test(rdma_address, crosses_subnets_if_the_user_says_so)
{
    struct wf_rdma_address ours = address("10.1.2.3", 24, WF_ROCE), theirs = address("10.9.9.9", 24, WF_ROCE);
    cr_assert(connects(ours, address("10.9.9.9", 0, WF_ROCE)));
    theirs.required = true;
    cr_assert(connects(ours, theirs));
}

/* ---- Registrations, with a domain that only counts ---- */

enum { BYTES = 3 * WF_MIB };
static int made, open_count;

static int close_region(struct fid *region)
{
    open_count--;
    free(region);
    return 0;
}

static int register_region(struct fid *domain WF_UNUSED, const void *memory WF_UNUSED, size_t bytes WF_UNUSED,
                           uint64_t access WF_UNUSED, uint64_t offset WF_UNUSED, uint64_t key WF_UNUSED,
                           uint64_t flags WF_UNUSED, struct fid_mr **region, void *context WF_UNUSED)
{
    static struct fi_ops operations = {.close = close_region};
    cr_assert(*region = calloc(1, sizeof **region));
    (*region)->fid.ops = &operations;
    made++, open_count++;
    return 0;
}

static struct fid_domain domain = {.mr = &(struct fi_ops_mr){.reg = register_region}};

static struct wf_registration *hold(const void *memory, size_t bytes, enum wf_memory_use use)
{
    struct wf_registration *registration;
    return wf_register(&domain, memory, bytes, use, &registration) ? NULL : registration;
}

static void use(const void *memory, size_t bytes)
{
    struct wf_registration *registration = hold(memory, bytes, WF_FOR_SENDING);
    cr_assert_not_null(registration);
    wf_registration_release(registration);
}

Test(registration, of_the_programs_memory_lasts_for_one_use)
{
    static char memory[BYTES];
    use(memory, BYTES);
    use(memory, BYTES);
    cr_assert(made == 2 && open_count == 0);
}

Test(registration, of_our_memory_lasts_until_its_pages_go)
{
    char *memory = wf_memory_allocate(40 * WF_MIB, 0);
    use(memory, BYTES);
    use(memory, BYTES);
    use(memory + 100, 100);
    cr_assert(made == 1 && open_count == 1);
    wf_memory_free(memory);
    cr_assert_eq(open_count, 0);
}

Test(registration, that_is_in_use_survives_a_purge_nearby_but_serves_nobody_else)
{
    char *memory = wf_memory_allocate(BYTES, 0);
    struct wf_registration *first = hold(memory, BYTES, WF_FOR_SENDING);
    wf_extent_purged(memory + WF_MIB, 1);
    use(memory, BYTES);
    cr_assert(made == 2 && open_count == 2);
    wf_registration_release(first);
    cr_assert_eq(open_count, 1);
    wf_memory_free(memory);
}

Test(registration, ends_with_its_domain_and_is_made_again_in_the_next)
{
    char *memory = wf_memory_allocate(BYTES, 0);
    struct wf_registration *held = hold(memory, BYTES, WF_FOR_PACKETS);
    wf_registrations_close(&domain);
    cr_assert_eq(open_count, 0);
    wf_registration_release(held);
    use(memory, BYTES);
    cr_assert(made == 2 && open_count == 1);
    wf_memory_free(memory);
}

Test(registration, stays_within_the_budget_and_leaves_room_for_sends)
{
    static char plain[BYTES];
    char *ours = wf_memory_allocate(BYTES, 0);
    wf_registrations_limit(2 * BYTES + WF_MIB);
    use(ours, BYTES);
    struct wf_registration *receive = hold(plain, BYTES, WF_FOR_RECEIVING);
    cr_assert(receive && open_count == 1);
    cr_assert_null(hold(plain, BYTES, WF_FOR_RECEIVING));
    use(plain, BYTES);
    wf_registration_release(receive);
    wf_memory_free(ours);
}
