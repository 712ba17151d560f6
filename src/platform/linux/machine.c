/* Linux: processors and memory. */
#include "platform/host.h"

#ifdef __linux__
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/text.h"
#include "base/units.h"
#include "platform/linux/cgroup.h"
#include "platform/platform.h"

static const struct sysfs proc = {"/proc"};

void platform_describe_processors(struct host_facts *host)
{
    char text[4096];
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        host->cpus = (uint32_t)CPU_COUNT(&allowed);
    SYSFS_TEXT(&proc, "cpuinfo", text);
    const char *model = table_value(text, "model name");
    if (model)
        TEXT_FORMAT(host->cpu, "%.*s", (int)strcspn(model, "\n"), model);
}

struct cgroup_layout {
    const char *limit, *used, *reclaimable;
};

static uint64_t room_in_group(const struct sysfs *group, const struct cgroup_layout *layout)
{
    char statistics[4096];
    uint64_t limit = sysfs_number(group, layout->limit); /* "max" reads as 0 */
    if (limit == 0)
        return UINT64_MAX;
    uint64_t used = sysfs_number(group, layout->used);
    SYSFS_TEXT(group, "memory.stat", statistics);
    const char *reclaimable = table_value(statistics, layout->reclaimable);
    used -= min_u64(used, reclaimable ? strtoull(reclaimable, NULL, 10) : 0);
    return limit - min_u64(limit, used);
}

uint64_t host_available_memory(void)
{
    static const struct cgroup_layout layouts[] = {
        {"memory.max", "memory.current", "inactive_file"},
        {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"},
    };
    char text[4096];
    cgroup_list groups = {0};
    SYSFS_TEXT(&proc, "meminfo", text);
    const char *available = table_value(text, "MemAvailable");
    uint64_t room = available ? strtoull(available, NULL, 10) * KIB : UINT64_MAX;
    cgroups_of("memory", "", &groups);
    FOR_EACH (const struct sysfs, group, groups)
        for (size_t i = 0; i < COUNT_OF(layouts); i++)
            room = min_u64(room, room_in_group(group, &layouts[i]));
    free(groups.items);
    return room;
}
#endif
