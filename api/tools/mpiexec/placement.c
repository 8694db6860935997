#include "api/tools/mpiexec/placement.h"

#include "api/tools/mpiexec/fatal.h"

#include <limits.h>
#include <stdlib.h>

/* Progress threads mostly sleep. But one that waits for a core while it holds its rank's baton stalls that rank. */
enum { MOST_CORES_PER_SPARE = 8 };

/* A level that the host lacks stands for the next wider one, and cores for hardware threads. */
static int depth_of(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    if (type == HWLOC_OBJ_CORE) return hwloc_get_type_or_below_depth(topology, type);
    int depth = hwloc_get_type_depth(topology, type);
    if (depth != HWLOC_TYPE_DEPTH_UNKNOWN && depth != HWLOC_TYPE_DEPTH_MULTIPLE) return depth;
    return type == HWLOC_OBJ_PACKAGE ? 0 : depth_of(topology, HWLOC_OBJ_PACKAGE);
}

static hwloc_obj_t next_in(hwloc_topology_t topology, int depth, hwloc_const_bitmap_t cpus, hwloc_obj_t previous)
{
    return hwloc_get_next_obj_covering_cpuset_by_depth(topology, cpus, depth, previous);
}

static int count_cores(hwloc_topology_t topology, hwloc_const_bitmap_t cpus)
{
    int count = 0, depth = depth_of(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = NULL; (core = next_in(topology, depth, cpus, core));) count++;
    return count;
}

/* The CPUs of `from` that share no core with `taken`. The caller frees them. */
static hwloc_bitmap_t without_cores(hwloc_topology_t topology, hwloc_const_bitmap_t from, hwloc_const_bitmap_t taken)
{
    hwloc_bitmap_t rest = need(hwloc_bitmap_dup(from));
    int depth = depth_of(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = NULL; (core = next_in(topology, depth, taken, core));)
        hwloc_bitmap_andnot(rest, rest, core->cpuset);
    return rest;
}

/* Adds to `own` what `from` has of its first `wanted` objects at `depth`, those that are `quiet` before the others.
 * Returns how many there were. */
static int take_first(hwloc_topology_t topology, int depth, hwloc_const_bitmap_t from, hwloc_const_bitmap_t quiet,
                      int wanted, hwloc_bitmap_t own)
{
    int taken = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (hwloc_obj_t unit = NULL; taken < wanted && (unit = next_in(topology, depth, from, unit));) {
            if (hwloc_bitmap_intersects(unit->cpuset, quiet) == pass) continue;
            hwloc_bitmap_or(own, own, unit->cpuset);
            taken++;
        }
    }
    hwloc_bitmap_and(own, own, from);
    return taken;
}

/* The quiet cores, and as many others as are needed. Interrupts that are spread over half the cores or more cost each
 * little, and less than ranks with threads would lose by keeping off them. */
static hwloc_bitmap_t choose_to_share(hwloc_topology_t topology, hwloc_const_bitmap_t vacant,
                                      hwloc_const_bitmap_t quiet, int64_t needed)
{
    int all = count_cores(topology, vacant), wanted = count_cores(topology, quiet);
    wanted = 2 * wanted <= all || needed > all ? all : WF_MAX(wanted, (int)needed);
    hwloc_bitmap_t chosen = need(hwloc_bitmap_alloc());
    take_first(topology, depth_of(topology, HWLOC_OBJ_CORE), vacant, quiet, wanted, chosen);
    return chosen;
}

/* The default. Each rank may use an equal share of the vacant CPUs, cut along the lines of the hardware, which suits
 * ranks with threads. It owns only the cores that it is expected to keep busy, which leaves room for other jobs. */
static bool share_out(hwloc_topology_t topology, const struct policy *policy, hwloc_const_bitmap_t vacant,
                      hwloc_const_bitmap_t quiet, struct seat *seats, int count)
{
    hwloc_topology_t part;
    if (hwloc_topology_dup(&part, topology) != 0) return false;
    hwloc_bitmap_t *shares = need(calloc(count, sizeof *shares));
    hwloc_bitmap_t chosen = choose_to_share(topology, vacant, quiet, (int64_t)count * policy->threads);
    bool fits = hwloc_topology_restrict(part, chosen, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) == 0;
    hwloc_bitmap_free(chosen);
    if (fits) {
        hwloc_obj_t root = hwloc_get_root_obj(part);
        fits = hwloc_distrib(part, &root, 1, shares, (unsigned)count, INT_MAX, 0) == 0;
    }
    for (int rank = 0; fits && rank < count; rank++) {
        hwloc_bitmap_copy(seats[rank].bound, need(shares[rank]));
        take_first(topology, depth_of(topology, HWLOC_OBJ_CORE), shares[rank], quiet, policy->threads, seats[rank].own);
        hwloc_bitmap_free(shares[rank]);
    }
    free(shares);
    hwloc_topology_destroy(part);
    return fits;
}

/* Deals the ranks to the objects of the mapping level in turn, passing over those that are full. */
static bool deal(hwloc_topology_t topology, int map_depth, int unit_depth, int width, hwloc_const_bitmap_t vacant,
                 hwloc_const_bitmap_t quiet, struct seat *seats, int count)
{
    hwloc_bitmap_t left = need(hwloc_bitmap_dup(vacant)), room = need(hwloc_bitmap_alloc());
    unsigned objects = hwloc_get_nbobjs_by_depth(topology, map_depth);
    int rank = 0;
    for (unsigned turn = 0, full = 0; rank < count && full < objects; turn = (turn + 1) % objects) {
        hwloc_bitmap_and(room, left, hwloc_get_obj_by_depth(topology, map_depth, turn)->cpuset);
        hwloc_bitmap_zero(seats[rank].own);
        full++;
        if (take_first(topology, unit_depth, room, quiet, width, seats[rank].own) < width) continue;
        hwloc_bitmap_andnot(left, left, seats[rank++].own);
        full = 0;
    }
    hwloc_bitmap_free(left);
    hwloc_bitmap_free(room);
    return rank == count;
}

static void widen(hwloc_topology_t topology, int depth, hwloc_const_bitmap_t allowed, struct seat *seat)
{
    hwloc_bitmap_copy(seat->bound, seat->own);
    for (hwloc_obj_t at = NULL; (at = next_in(topology, depth, seat->own, at));)
        hwloc_bitmap_or(seat->bound, seat->bound, at->cpuset);
    hwloc_bitmap_and(seat->bound, seat->bound, allowed);
}

static bool is_given(hwloc_obj_type_t level)
{
    return level != LEVEL_UNSET;
}

static bool follow_policy(hwloc_topology_t topology, const struct policy *policy, hwloc_const_bitmap_t allowed,
                          hwloc_const_bitmap_t vacant, hwloc_const_bitmap_t quiet, struct seat *seats, int count)
{
    bool by_thread = policy->map_by == HWLOC_OBJ_PU || policy->bind_to == HWLOC_OBJ_PU;
    hwloc_obj_type_t unit = by_thread ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE, map_by = policy->map_by;
    hwloc_obj_type_t bind_to = policy->bind_to;
    if (!is_given(bind_to)) bind_to = policy->cores_per_rank ? unit : map_by;
    if (!is_given(map_by)) map_by = bind_to;

    /* Dealing by the unit itself is packing, also when a rank takes several. */
    bool packed = map_by == unit || (map_by == HWLOC_OBJ_CORE && policy->cores_per_rank > 1);
    if (!deal(topology, packed ? 0 : depth_of(topology, map_by), depth_of(topology, unit),
              WF_MAX(policy->cores_per_rank, 1), vacant, quiet, seats, count))
        return false;
    for (int rank = 0; rank < count; rank++) widen(topology, depth_of(topology, bind_to), allowed, &seats[rank]);
    return true;
}

/* Looks in ever wider circles for enough spare cores. */
static void find_spare(hwloc_topology_t topology, hwloc_const_bitmap_t owned, hwloc_const_bitmap_t spare,
                       hwloc_const_bitmap_t quiet, struct seat *seat)
{
    for (hwloc_obj_t around = hwloc_get_obj_covering_cpuset(topology, seat->own); around; around = around->parent) {
        hwloc_bitmap_and(seat->spare, owned, around->cpuset);
        int busy = count_cores(topology, seat->spare);
        hwloc_bitmap_and(seat->spare, spare, around->cpuset);
        hwloc_bitmap_and(seat->spare, seat->spare, quiet);
        if (count_cores(topology, seat->spare) * MOST_CORES_PER_SPARE >= busy) return;
        hwloc_bitmap_and(seat->spare, spare, around->cpuset);
        if (count_cores(topology, seat->spare) * MOST_CORES_PER_SPARE >= busy) return;
    }
    hwloc_bitmap_zero(seat->spare);
}

/* Where no whole core is left, a hardware thread will do. */
static void seat_progress_threads(hwloc_topology_t topology, hwloc_const_bitmap_t vacant, hwloc_const_bitmap_t quiet,
                                  struct seat *seats, int count)
{
    hwloc_bitmap_t owned = need(hwloc_bitmap_alloc());
    for (int rank = 0; rank < count; rank++) hwloc_bitmap_or(owned, owned, seats[rank].own);
    hwloc_bitmap_t spare = without_cores(topology, vacant, owned);
    if (hwloc_bitmap_iszero(spare)) hwloc_bitmap_andnot(spare, vacant, owned);
    for (int rank = 0; rank < count && !hwloc_bitmap_iszero(spare); rank++)
        find_spare(topology, owned, spare, quiet, &seats[rank]);
    hwloc_bitmap_free(owned);
    hwloc_bitmap_free(spare);
}

bool place_ranks(hwloc_topology_t topology, const struct policy *policy, hwloc_const_bitmap_t allowed,
                 hwloc_const_bitmap_t vacant, struct seat *seats, int count)
{
    if (count > hwloc_bitmap_weight(vacant)) return false;
    hwloc_bitmap_t quiet = without_cores(topology, vacant, policy->interrupts);
    bool fits = is_given(policy->map_by) || is_given(policy->bind_to) || policy->cores_per_rank
                    ? follow_policy(topology, policy, allowed, vacant, quiet, seats, count)
                    : share_out(topology, policy, vacant, quiet, seats, count);
    if (fits) seat_progress_threads(topology, vacant, quiet, seats, count);
    hwloc_bitmap_free(quiet);
    return fits;
}
