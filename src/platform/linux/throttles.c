/* Linux: the limits of cgroups, and the state of the stack. */
#include "platform/limits_in_force.h"

#ifdef __linux__
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "platform/linux/cgroup.h"
#include "platform/linux/layers.h"
#include "platform/volume.h"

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

static void read_cpu_limits(const char *cgroup, struct cpu_limit limits[MOST_CPU_LIMITS])
{
    cgroup_list groups = {0};
    size_t count = 0;
    cgroups_of("cpu", cgroup, &groups);
    FOR_EACH (const struct sysfs, group, groups)
        count += count < MOST_CPU_LIMITS && read_cpu_limit(group, &limits[count]);
    free(groups.items);
}

/* Each line starts with a device's number: "8:0 rbps=max riops=200", or in version 1 "8:0 200". */
static void tighten(struct io_limit *limit, const struct sysfs *group, const char *file,
                    const char *key, const layer_list *layers)
{
    char table[4096];
    if (!SYSFS_TEXT(group, file, table) || !table[0])
        return;
    FOR_EACH (const struct stack_entry, each, *layers) {
        const char *number = each->layer->number;
        const char *line = number[0] ? table_value(table, number) : NULL;
        const char *found = line ? strstr(line, key) : NULL;
        uint64_t value = found ? number_at(found + strlen(key)) : 0;
        if (value == 0 || (limit->per_second && value >= limit->per_second))
            continue;
        TEXT_FORMAT(limit->name, "%s /dev/%s %s%ju in %s", file, each->layer->name, key,
                    (uintmax_t)value, group->path);
        limit->per_second = value;
        limit->members = each->one_of;
    }
}

static void read_io_limits(const layer_list *layers, const char *cgroup,
                           struct io_limit limits[IO_LIMIT_KINDS])
{
    static const char *const names[IO_LIMIT_KINDS][2] = {
        [LIMIT_READ_IOPS] = {"riops=", "blkio.throttle.read_iops_device"},
        [LIMIT_WRITE_IOPS] = {"wiops=", "blkio.throttle.write_iops_device"},
        [LIMIT_READ_BYTES] = {"rbps=", "blkio.throttle.read_bps_device"},
        [LIMIT_WRITE_BYTES] = {"wbps=", "blkio.throttle.write_bps_device"},
    };
    cgroup_list groups = {0};
    cgroups_of("blkio", cgroup, &groups);
    FOR_EACH (const struct sysfs, group, groups)
        for (size_t kind = 0; kind < IO_LIMIT_KINDS; kind++) {
            tighten(&limits[kind], group, "io.max", names[kind][0], layers);
            tighten(&limits[kind], group, names[kind][1], "", layers);
        }
    free(groups.items);
}

static bool merges_go_uncounted(int fd, const layer_list *layers)
{
    bool may_merge = false;
    FOR_EACH (const struct stack_entry, each, *layers) {
        const struct queue_settings *queue = &each->layer->queue;
        if (each->behind_file || !queue->scheduler[0] || text_equal(queue->scheduler, "none") ||
            queue->no_merges)
            continue;
        if (queue->uncounted)
            return true;
        may_merge = true;
    }
    return may_merge && !descriptor_counters(fd, &(struct disk_counters){0});
}

void limits_in_force(int fd, const char *cgroup, struct host_limits *limits)
{
    struct layer top = {0};
    stack_of_descriptor(fd, STACK_SHAPE, &top);
    layer_list layers = stack_layers(&top);
    *limits = (struct host_limits){0};
    read_cpu_limits(cgroup, limits->cpu);
    read_io_limits(&layers, cgroup, limits->io);
    stack_array_state(&top, limits->array);
    limits->uncounted_merges = merges_go_uncounted(fd, &layers);
    free(layers.items);
    schema_free(&layer_schema, &top);
}
#endif
