#include "api/tools/mpiexec/binding.h"

#include "api/tools/mpiexec/fatal.h"
#include "api/tools/mpiexec/interrupts.h"
#include "api/tools/mpiexec/output.h"
#include "providers-glue/claim.h"
#include "providers-glue/mpiexec.h"
#include "providers-glue/topology.h"

#include <hwloc/glibc-sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { ATTEMPTS = 3 }; /* Another job may claim a CPU between our look and our claim. */

struct binding {
    struct seat *seats;
    int *claims;
    int seat_count, claim_count;
};

/* A made-up topology (HWLOC_SYNTHETIC, HWLOC_XMLFILE) is shared only within a process group. */
static int claim_cpu(int cpu)
{
    if (hwloc_topology_is_thissystem(wf_topology())) return wf_claim("cpu", (uint64_t)cpu);
    return wf_claim("made-up-cpu", (uint64_t)getpgrp() << 32 | (uint64_t)cpu);
}

static void find_vacant(hwloc_const_bitmap_t allowed, hwloc_bitmap_t vacant)
{
    hwloc_bitmap_zero(vacant);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(allowed, cpu)) >= 0;) {
        int claim = claim_cpu(cpu);
        if (claim < 0) continue;
        hwloc_bitmap_set(vacant, (unsigned)cpu);
        close(claim);
    }
}

static bool claim_seats(struct binding *binding)
{
    for (int rank = 0; rank < binding->seat_count; rank++) {
        for (int cpu = -1; (cpu = hwloc_bitmap_next(binding->seats[rank].own, cpu)) >= 0;) {
            int claim = claim_cpu(cpu);
            if (claim < 0) return false;
            binding->claims[binding->claim_count++] = claim;
        }
    }
    return true;
}

static struct binding *new_binding(int ranks, int cpus)
{
    struct binding *binding = need(malloc(sizeof *binding));
    *binding = (struct binding){
        .seats = need(calloc(ranks, sizeof *binding->seats)),
        .claims = need(calloc(cpus, sizeof *binding->claims)),
        .seat_count = ranks,
    };
    for (int rank = 0; rank < ranks; rank++)
        binding->seats[rank] =
            (struct seat){need(hwloc_bitmap_alloc()), need(hwloc_bitmap_alloc()), need(hwloc_bitmap_alloc())};
    return binding;
}

void binding_release(struct binding *binding)
{
    if (!binding) return;
    for (int i = 0; i < binding->claim_count; i++) close(binding->claims[i]);
    for (int rank = 0; rank < binding->seat_count; rank++) {
        hwloc_bitmap_free(binding->seats[rank].bound);
        hwloc_bitmap_free(binding->seats[rank].own);
        hwloc_bitmap_free(binding->seats[rank].spare);
    }
    free(binding->claims);
    free(binding->seats);
    free(binding);
}

/* NULL if the ranks do not fit. */
static struct binding *place(struct policy policy, int ranks, hwloc_const_bitmap_t allowed, hwloc_const_bitmap_t vacant)
{
    if (ranks > hwloc_bitmap_weight(vacant)) return NULL;
    hwloc_bitmap_t found = need(hwloc_bitmap_alloc());
    if (!policy.interrupts && hwloc_topology_is_thissystem(wf_topology())) interrupts_find_cpus(found);
    if (!policy.interrupts) policy.interrupts = found;
    struct binding *binding = new_binding(ranks, hwloc_bitmap_weight(vacant));
    bool fits = place_ranks(wf_topology(), &policy, allowed, vacant, binding->seats, ranks);
    hwloc_bitmap_free(found);
    if (fits) return binding;
    binding_release(binding);
    return NULL;
}

static struct binding *seat_ranks(const struct policy *policy, int ranks, hwloc_const_bitmap_t allowed,
                                  hwloc_bitmap_t vacant)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        find_vacant(allowed, vacant);
        struct binding *binding = place(*policy, ranks, allowed, vacant);
        if (!binding || claim_seats(binding)) return binding;
        binding_release(binding);
    }
    return NULL;
}

static hwloc_bitmap_t find_allowed(void)
{
    if (!wf_topology()) die();
    hwloc_bitmap_t allowed = need(hwloc_bitmap_alloc());
    hwloc_get_cpubind(wf_topology(), allowed, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_and(allowed, allowed, hwloc_topology_get_allowed_cpuset(wf_topology()));
    return allowed;
}

static char *list_cpus(hwloc_const_bitmap_t cpus)
{
    char *list = NULL;
    hwloc_bitmap_list_asprintf(&list, cpus);
    return need(list);
}

void binding_report(const struct binding *binding, int rank, const char *who)
{
    if (!binding) {
        hwloc_bitmap_t allowed = find_allowed();
        char *cpus = list_cpus(allowed);
        say("%s is not bound by mpiexec, and may use CPUs %s", who, cpus);
        free(cpus);
        hwloc_bitmap_free(allowed);
        return;
    }
    char *bound = list_cpus(binding->seats[rank].bound), *spare = list_cpus(binding->seats[rank].spare);
    say("%s is bound to CPUs %s%s%s", who, bound, *spare ? ", and its progress thread to " : "", spare);
    free(bound);
    free(spare);
}

static void report(const struct binding *binding, const char *label)
{
    for (int rank = 0; rank < binding->seat_count; rank++) {
        char *who = new_text("%srank %d", label, rank);
        binding_report(binding, rank, who);
        free(who);
    }
}

struct binding *binding_claim(const struct policy *policy, int ranks, const char *label)
{
    if (policy->unbound) {
        if (policy->report) say("%sranks are not bound, as asked", label);
        return NULL;
    }
    hwloc_bitmap_t allowed = find_allowed(), vacant = need(hwloc_bitmap_alloc());
    struct binding *binding = seat_ranks(policy, ranks, allowed, vacant);
    if (policy->report && binding) report(binding, label);
    if (policy->report && !binding)
        say("%sranks are not bound: %d do not fit (%d CPUs are allowed, and other jobs hold %d of them)", label, ranks,
            hwloc_bitmap_weight(allowed), hwloc_bitmap_weight(allowed) - hwloc_bitmap_weight(vacant));
    hwloc_bitmap_free(allowed);
    hwloc_bitmap_free(vacant);
    return binding;
}

struct binding *binding_plan(const struct policy *policy, int ranks)
{
    if (policy->unbound) return NULL;
    hwloc_bitmap_t allowed = find_allowed();
    struct binding *binding = place(*policy, ranks, allowed, allowed);
    hwloc_bitmap_free(allowed);
    return binding;
}

static bool is_real(const struct binding *binding)
{
    return binding && hwloc_topology_is_thissystem(wf_topology());
}

char *binding_variable(const struct binding *binding, int rank)
{
    char *spare = is_real(binding) ? list_cpus(binding->seats[rank].spare) : NULL;
    char *variable = new_text(WF_SPARE_CPUS_VARIABLE "=%s", spare ? spare : "");
    free(spare);
    return variable;
}

cpu_set_t *binding_mask(const struct binding *binding, int rank, size_t *bytes)
{
    if (!is_real(binding)) return NULL;
    hwloc_const_bitmap_t bound = binding->seats[rank].bound;
    int cpus = hwloc_bitmap_last(bound) + 1;
    cpu_set_t *mask = need(CPU_ALLOC(cpus));
    *bytes = CPU_ALLOC_SIZE(cpus);
    hwloc_cpuset_to_glibc_sched_affinity(wf_topology(), bound, mask, *bytes);
    return mask;
}
