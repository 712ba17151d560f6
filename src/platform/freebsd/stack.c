/* FreeBSD: the stack under a descriptor, and the counters of its disks. */
#include "platform/stack.h"

#ifdef __FreeBSD__
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <sys/devicestat.h>
#include <sys/mount.h>
#include <sys/sysctl.h>

#include "base/clock.h"
#include "base/string_map.h"
#include "base/units.h"
#include "platform/bsd.h"
#include "platform/freebsd/cam.h"
#include "platform/freebsd/geom_calls.h"
#include "platform/freebsd/geom_stack.h"

/* Of the device, or of the one that holds the file. ZFS and NFS name none. */
static void find_node_name(int fd, char name[GEOM_NAME_SIZE])
{
    struct stat node;
    struct statfs system;
    if (fstat(fd, &node) == 0 && S_ISCHR(node.st_mode))
        text_copy(name, GEOM_NAME_SIZE, devname(node.st_rdev, S_IFCHR));
    else if (fstatfs(fd, &system) == 0 && text_starts_with(system.f_mntfromname, "/dev/"))
        text_copy(name, GEOM_NAME_SIZE, system.f_mntfromname + strlen("/dev/"));
}

/* NOLINTNEXTLINE(misc-no-recursion): at most STACK_MOST_DEPTH deep */
static void add_what_the_table_lacks(struct layer *layer)
{
    if (layer->kind == LAYER_CCD && layer->members.count > 0)
        geom_describe_ccd(layer);
    else if (layer->kind == LAYER_DISK)
        cam_describe(layer);
    FOR_EACH (struct layer, member, layer->members)
        add_what_the_table_lacks(member);
}

void platform_stack(int fd, const struct target_facts *facts, struct layer *top)
{
    char name[GEOM_NAME_SIZE] = "";
    struct geom_table table;
    (void)facts;
    find_node_name(fd, name);
    geom_read_table(&table);
    const struct geom_provider *provider = name[0] ? geom_named(&table, name) : NULL;
    if (provider) {
        geom_describe(&table, provider, top);
        add_what_the_table_lacks(top);
    }
    geom_table_free(&table);
}

static uint64_t nanoseconds(struct bintime time)
{
    return (uint64_t)time.sec * NS_PER_S + (((time.frac >> 32) * NS_PER_S) >> 32);
}

static struct direction_counters direction(const struct devstat *disk, int kind)
{
    return (struct direction_counters){.requests = disk->operations[kind],
                                       .bytes = disk->bytes[kind],
                                       .ns = nanoseconds(disk->duration[kind])};
}

static struct layer_counters counters_of(const struct devstat *disk, uint64_t now)
{
    struct layer_counters counters = {.known = true,
                                      .read = direction(disk, DEVSTAT_READ),
                                      .write = direction(disk, DEVSTAT_WRITE),
                                      .trim = direction(disk, DEVSTAT_FREE),
                                      .busy_ns = nanoseconds(disk->busy_time),
                                      .clock_ns = now};
    counters.queued_ns = counters.read.ns + counters.write.ns + counters.trim.ns +
                         nanoseconds(disk->duration[DEVSTAT_NO_DATA]);
    return counters;
}

/* The kernel lists its disks, after a generation number, and no partition or volume. */
counter_list platform_stack_counters(const struct layer *stack)
{
    struct buffer table = {0};
    struct string_map places = {0};
    struct devstat disk;
    bsd_sysctl("kern.devstat.all", &table);
    uint64_t now = clock_now();
    for (size_t at = sizeof(long); at + sizeof disk <= table.length; at += sizeof disk) {
        memcpy(&disk, table.data + at, sizeof disk);
        *string_map_at(&places, "%.*s%d", DEVSTAT_NAME_LEN, disk.device_name, disk.unit_number) =
            at;
    }
    layer_list layers = stack_layers(stack);
    counter_list counters = {0};
    FOR_EACH (const struct stack_entry, entry, layers) {
        size_t at = *string_map_at(&places, "%s", entry->layer->name);
        struct layer_counters *own = LIST_ADD(counters);
        if (at > 0)
            *own = counters_of(memcpy(&disk, table.data + at, sizeof disk), now);
    }
    free(layers.items);
    string_map_free(&places);
    buffer_free(&table);
    return counters;
}
#endif
