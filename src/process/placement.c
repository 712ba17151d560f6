#include "process/placement.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#if defined(__linux__)
#include <sys/syscall.h>
#endif

#include "base/clock.h"
#include "base/string_map.h"
#include "base/terms.h"
#include "process/numa.h"
#include "process/worker_pool.h"

#define IOPRIO_WHO_PROCESS 1
#define REMOVAL_TRIES 50
#define REMOVAL_PAUSE_NS (10 * NS_PER_MS)
#define REMOVAL_PATIENCE_NS (5 * NS_PER_S)

static bool set_io_priority(uint16_t priority, struct error *error)
{
#if defined(__linux__)
    if (syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, (int)priority) == 0)
        return true;
    error_set(error, ERROR_REFUSED, errno, "cannot take the I/O priority %s:%" PRIu32,
              io_class_names[priority_class(priority)], priority_level(priority));
    if (error->code == EPERM && priority_class(priority) == IO_CLASS_REALTIME)
        error_append(error, "; that class needs root");
    return false;
#else
    (void)priority;
    return FAIL(error, ERROR_REFUSED, "only Linux has priorities for I/O");
#endif
}

static bool add_nice(int step, struct error *error)
{
    errno = 0;
    return nice(step) != -1 || errno == 0 ||
           FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot change a worker's nice value by %d",
                      step);
}

static bool blame(const char *setting, struct error *error)
{
    error_prefix(error, "%s: ", setting);
    return false;
}

/* The cgroup comes first, since joining one may change the processors and nodes. */
bool placement_enter(const struct load *load, struct error *error)
{
    if (load->cgroup[0] && !cgroup_join(load->cgroup, error))
        return blame(term(TERM_CGROUP), error);
    if (load->numa_cpu_nodes[0] && !numa_run_on(load->numa_cpu_nodes, error))
        return blame("numa_cpu_nodes", error);
    if (load->numa_mem_policy &&
        !numa_take_memory(load->numa_mem_policy, load->numa_mem_nodes, error))
        return blame("numa_mem_policy", error);
    if (load->io_class && !set_io_priority(load_priority(load), error))
        return blame(term(TERM_IO_PRIORITY), error);
    return load->nice == 0 || add_nice((int)load->nice, error) || blame("nice", error);
}

/* The kernel allows an I/O the priorities that it would allow the process. */
static bool try_in_child(struct worker *worker, void *context, struct error *error)
{
    const struct load *load = context;
    struct priority_shares shares = priority_shares_of(load->priority_shares);
    (void)worker;
    for (unsigned i = 0; i < shares.count; i++)
        if (!set_io_priority(shares.items[i].priority, error))
            return blame(term(TERM_PRIORITY_SHARES), error);
    return placement_enter(load, error);
}

static bool try_load(struct load load, bool dry_run, struct error *error)
{
    struct worker_group group = {.name = "a load's placement", .workers = 1, .io_slots = 1};
    struct pool_task task = {
        .groups = &group, .group_count = 1, .context = &load, .body = try_in_child};
    struct pool_outcome outcome;
    if (dry_run)
        load.cgroup[0] = '\0';
    return worker_pool_run(&task, &outcome, error);
}

static bool prepare_cgroup(struct placements *placements, const struct load *load, bool dry_run,
                           struct error *error)
{
    struct cgroup_path path;
    bool made = false;
    if (!cgroup_find(load->cgroup, &path, error) || (!dry_run && !cgroup_make(&path, &made, error)))
        return blame(term(TERM_CGROUP), error);
    if (made)
        *LIST_ADD(placements->made) = (struct made_cgroup){path, load->keeps_cgroup};
    return dry_run || !load->cgroup_weight ||
           cgroup_set_weight(&path, load->cgroup_weight, error) || blame("cgroup_weight", error);
}

/* Whether it asks for anything, and no load before it asked for the same. */
static bool is_new(struct string_map *seen, const struct load *load)
{
    if (!load->cgroup[0] && !load->numa_cpu_nodes[0] && !load->numa_mem_policy && !load->io_class &&
        load->nice == 0 && !load->priority_shares[0])
        return false;
    return (*string_map_at(seen, "%s %u %s %u %g %s %" PRIu32 " %s", load->numa_cpu_nodes,
                           (unsigned)load->numa_mem_policy, load->numa_mem_nodes,
                           (unsigned)load_priority(load), load->nice, load->priority_shares,
                           load->cgroup_weight, load->cgroup))++ == 0;
}

/* The last first, as it may lie in an earlier one. A worker leaves a moment after its files close.
 */
static void remove_cgroups(const void *context, atomic_uint *steps)
{
    const struct placements *placements = context;
    unsigned tries = 0;
    for (size_t i = placements->made.count; i-- > 0; atomic_fetch_add(steps, 1)) {
        const struct made_cgroup *group = &placements->made.items[i];
        while (!group->kept && rmdir(group->path.text) != 0 && errno == EBUSY &&
               tries++ < REMOVAL_TRIES)
            clock_sleep(REMOVAL_PAUSE_NS);
    }
}

static void forget(struct placements *placements)
{
    free(placements->made.items);
    *placements = (struct placements){0};
}

bool placements_open(struct placements *placements, const load_list *loads, bool dry_run,
                     struct error *error)
{
    struct string_map seen = {0};
    bool ok = true;
    FOR_EACH (const struct load_spec, spec, *loads)
        if (ok && is_new(&seen, &spec->load))
            ok = (!spec->load.cgroup[0] ||
                  prepare_cgroup(placements, &spec->load, dry_run, error)) &&
                 try_load(spec->load, dry_run, error);
    string_map_free(&seen);
    if (ok && (placements->made.count == 0 ||
               cleanup_start(&placements->remover, remove_cgroups, placements, error)))
        return true;
    atomic_uint steps = 0;
    FOR_EACH (struct made_cgroup, group, placements->made)
        group->kept = false;
    remove_cgroups(placements, &steps);
    forget(placements);
    return false;
}

void placements_close(struct placements *placements, message_list *notes)
{
    if (placements->remover.pid)
        cleanup_release(&placements->remover, REMOVAL_PATIENCE_NS);
    FOR_EACH (const struct made_cgroup, group, placements->made)
        if (!group->kept && access(group->path.text, F_OK) == 0)
            message_add(notes, "The cgroup %s was made for this run, but is in use and stays.",
                        group->path.text);
    forget(placements);
}
