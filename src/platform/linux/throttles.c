/* Linux: the limits of cgroups, and the state of md arrays. */
#include "platform/limits_in_force.h"

#ifdef __linux__
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "platform/linux/cgroup.h"
#include "platform/linux/disk_stack.h"
#include "platform/linux/file_system.h"

static uint64_t number_at(const char *text)
{
    return text ? strtoull(text, NULL, 10) : 0;
}

/* No limit is "max" or -1. */
static bool read_cpu_limit(const struct sysfs *group, struct cpu_limit *limit)
{
    char text[1024];
    bool unified = SYSFS_TEXT(group, "cpu.max", text);
    if (!unified)
        SYSFS_TEXT(group, "cpu.cfs_quota_us", text);
    uint64_t quota = text[0] == '-' ? 0 : number_at(text);
    if (quota == 0)
        return false;
    uint64_t period =
        unified ? number_at(strchr(text, ' ')) : sysfs_number(group, "cpu.cfs_period_us");
    TEXT_FORMAT(limit->name, "%s of %s", unified ? "cpu.max" : "cpu.cfs_quota_us", group->path);
    limit->cores = period ? (double)quota / (double)period : 0;
    SYSFS_TEXT(group, "cpu.stat", text);
    limit->throttled_ns = unified ? number_at(table_value(text, "throttled_usec")) * NS_PER_US
                                  : number_at(table_value(text, "throttled_time"));
    return true;
}

static void read_cpu_limits(struct cpu_limit limits[MOST_CPU_LIMITS])
{
    cgroup_list groups = {0};
    size_t count = 0;
    cgroups_of("cpu", &groups);
    FOR_EACH (const struct sysfs, group, groups)
        count += count < MOST_CPU_LIMITS && read_cpu_limit(group, &limits[count]);
    free(groups.items);
}

/* Each line starts with a device's number: "8:0 rbps=max riops=200", or in version 1 "8:0 200". */
static void tighten(struct io_limit *limit, const struct sysfs *group, const char *file,
                    const char *key, const disk_stack *stack)
{
    char table[4096], number[32], path[PATH_LIMIT];
    if (!SYSFS_TEXT(group, file, table) || !table[0])
        return;
    FOR_EACH (const struct stacked_disk, each, *stack) {
        const char *line =
            SYSFS_TEXT(&each->disk, "dev", number) ? table_value(table, number) : NULL;
        const char *found = line ? strstr(line, key) : NULL;
        uint64_t value = found ? number_at(found + strlen(key)) : 0;
        if (value == 0 || (limit->per_second && value >= limit->per_second))
            continue;
        sysfs_node_path(&each->disk, path, sizeof path);
        TEXT_FORMAT(limit->name, "%s %s %s%ju in %s", file, path, key, (uintmax_t)value,
                    group->path);
        limit->per_second = value;
        limit->members = each->members;
    }
}

static void read_io_limits(const struct sysfs *device, struct io_limit limits[IO_LIMIT_KINDS])
{
    static const char *const names[IO_LIMIT_KINDS][2] = {
        [LIMIT_READ_IOPS] = {"riops=", "blkio.throttle.read_iops_device"},
        [LIMIT_WRITE_IOPS] = {"wiops=", "blkio.throttle.write_iops_device"},
        [LIMIT_READ_BYTES] = {"rbps=", "blkio.throttle.read_bps_device"},
        [LIMIT_WRITE_BYTES] = {"wbps=", "blkio.throttle.write_bps_device"},
    };
    cgroup_list groups = {0};
    disk_stack stack = disk_stack_under(device);
    cgroups_of("blkio", &groups);
    FOR_EACH (const struct sysfs, group, groups)
        for (size_t kind = 0; kind < IO_LIMIT_KINDS; kind++) {
            tighten(&limits[kind], group, "io.max", names[kind][0], &stack);
            tighten(&limits[kind], group, names[kind][1], "", &stack);
        }
    free(groups.items);
    free(stack.items);
}

void limits_in_force(int fd, struct host_limits *limits)
{
    struct sysfs device = block_device_of(fd);
    *limits = (struct host_limits){0};
    read_cpu_limits(limits->cpu);
    read_io_limits(&device, limits->io);
    disk_stack_array_state(&device, limits->array);
    limits->uncounted_merges = merges_go_uncounted(&device);
}
#endif
