#include "process/numa.h"

#if defined(__linux__)

#include <errno.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "load/cpu_list.h"
#include "platform/linux/sysfs.h"

#define MOST_NODES MOST_CPUS
#define WORD_BITS (CHAR_BIT * sizeof(unsigned long))
#define LIST_LIMIT 4096

static const struct sysfs node_root = {"/sys/devices/system/node"};

static bool find_nodes(const char *list, bool nodes[MOST_NODES], struct error *error)
{
    char online[LIST_LIMIT];
    if (!SYSFS_TEXT(&node_root, "online", online))
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "this kernel shows no NUMA nodes in %s",
                          node_root.path);
    for (unsigned node = 0; node < MOST_NODES; node++) {
        nodes[node] = cpu_list_has(text_equal(list, "all") ? online : list, node);
        if (nodes[node] && !cpu_list_has(online, node))
            return FAIL(error, ERROR_REFUSED, "this machine has no node %u, only %.100s", node,
                        online);
    }
    return true;
}

static void add_cpus_of(unsigned node, cpu_set_t *cpus)
{
    char name[32], list[LIST_LIMIT];
    TEXT_FORMAT(name, "node%u/cpulist", node);
    SYSFS_TEXT(&node_root, name, list);
    for (unsigned cpu = 0; cpu < MOST_CPUS; cpu++)
        if (cpu_list_has(list, cpu))
            CPU_SET(cpu, cpus);
}

bool numa_run_on(const char *list, struct error *error)
{
    bool nodes[MOST_NODES];
    cpu_set_t cpus;
    if (!find_nodes(list, nodes, error))
        return false;
    CPU_ZERO(&cpus);
    for (unsigned node = 0; node < MOST_NODES; node++)
        if (nodes[node])
            add_cpus_of(node, &cpus);
    return sched_setaffinity(0, sizeof cpus, &cpus) == 0 ||
           FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot run on any processor of node %s", list);
}

bool numa_take_memory(enum memory_policy policy, const char *list, struct error *error)
{
    static const long modes[] = {[MEMORY_PREFER] = MPOL_PREFERRED,
                                 [MEMORY_BIND] = MPOL_BIND,
                                 [MEMORY_INTERLEAVE] = MPOL_INTERLEAVE,
                                 [MEMORY_LOCAL] = MPOL_LOCAL};
    bool nodes[MOST_NODES];
    unsigned long mask[MOST_NODES / WORD_BITS] = {0};
    if (!find_nodes(list, nodes, error))
        return false;
    for (unsigned node = 0; node < MOST_NODES; node++)
        mask[node / WORD_BITS] |= (unsigned long)nodes[node] << node % WORD_BITS;
    /* The kernel reads one bit fewer than it is told. */
    return syscall(SYS_set_mempolicy, modes[policy], mask, MOST_NODES + 1UL) == 0 ||
           FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot set the memory policy %s%s%s",
                      memory_policy_names[policy], *list ? ":" : "", list);
}

#else

bool numa_run_on(const char *nodes, struct error *error)
{
    (void)nodes;
    return FAIL(error, ERROR_REFUSED, "rawio can choose NUMA nodes only on Linux");
}

bool numa_take_memory(enum memory_policy policy, const char *nodes, struct error *error)
{
    (void)policy;
    return numa_run_on(nodes, error);
}

#endif
