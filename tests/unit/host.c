/* The glue's view of the host: memory, topology, claims and programs. */
#include "providers-glue/claim.h"
#include "providers-glue/cpus.h"
#include "providers-glue/hash.h"
#include "providers-glue/memory.h"
#include "providers-glue/program.h"
#include "providers-glue/topology.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void keep_to_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
}

Test(memory, is_aligned_as_asked)
{
    for (size_t alignment = 0; alignment <= WF_MIB; alignment = alignment ? alignment * 4 : 1) {
        char *memory = wf_memory_allocate(alignment * 3, alignment);
        cr_assert_not_null(memory);
        cr_assert_eq((uintptr_t)memory % (alignment ? alignment : WF_CACHE_LINE), 0);
        memset(memory, 1, alignment * 3);
        wf_memory_free(memory);
    }
    cr_assert_null(wf_memory_allocate(SIZE_MAX, 0));
}

Test(topology, no_part_of_a_machine_holds_an_unbound_process)
{
    setenv("HWLOC_SYNTHETIC", "package:2 [numa] core:2 pu:2", true);
    struct wf_place places[WF_MOST_LEVELS], place;
    int count;
    cr_assert_eq(wf_topology_places(places, &count), WF_OK);
    const char *const types[] = {"Package", "NUMANode", "Core", "PU"};
    cr_assert_eq(count, WF_LENGTH(types));
    for (int i = 0; i < count; i++) {
        cr_assert_str_eq(places[i].type, types[i]);
        cr_assert_eq(places[i].index, -1);
    }
    cr_assert(wf_topology_place("hwloc://Machine", &place) == WF_OK && place.index == 0);
    cr_assert(wf_topology_place("moon", &place) == WF_OK && place.index == -1);

    char text[512];
    cr_assert_eq(wf_topology_describe(text, sizeof text), WF_OK);
    cr_assert_not_null(strstr(text, "4 x Core, 8 x PU\n"));
}

Test(cpus, follow_the_affinity)
{
    keep_to_one_cpu();
    cr_assert_eq(wf_usable_cpus(0), 1);
}

Test(claim, lasts_as_long_as_its_descriptor)
{
    uint64_t number = wf_random();
    int claim = wf_claim("test", number);
    cr_assert_geq(claim, 0);
    cr_assert(wf_claim("test", number) < 0 && errno == EADDRINUSE);
    cr_assert(wf_claim_is_ours("test", number));
    close(claim);
    cr_assert_not(wf_claim_is_ours("test", number));
    cr_assert_geq(wf_claim("test", number), 0);
}

Test(program, knows_this_host_by_its_names)
{
    char own[HOST_NAME_MAX + 1];
    gethostname(own, sizeof own);
    cr_assert(wf_names_this_host(own));
    cr_assert(wf_names_this_host("LocalHost:4,127.0.0.1"));
    cr_assert_not(wf_names_this_host("localhost,elsewhere"));
    cr_assert_not(wf_names_this_host(""));
}

Test(program, later_variables_win)
{
    char *base[] = {(char *)"A=1", (char *)"AB=2", NULL}, *over[] = {(char *)"C=3", (char *)"A=4", (char *)"C=5", NULL};
    char **merged = wf_environment_merge(base, over);
    cr_assert_eq(wf_count_words(merged), 3);
    cr_assert(merged[0] == over[1] && merged[1] == base[1] && merged[2] == over[2]);
    free(merged);
}
