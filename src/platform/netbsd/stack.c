/* NetBSD: the stack under a descriptor, and the counters of its disks, wedges and volumes. */
#include "platform/stack.h"

#ifdef __NetBSD__
#include <stdlib.h>
#include <sys/param.h>

#include <sys/iostat.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/string_map.h"
#include "base/units.h"
#include "platform/netbsd/disk_stack.h"
#include "platform/netbsd/identity.h"

static void identify(struct layer *disk)
{
    struct target_facts facts = {0};
    struct disk_name name = disk_named(disk->name);
    int fd = disk_open_raw(&name);
    if (fd < 0)
        return;
    identity_read(fd, &name, &facts, &disk->link);
    close(fd);
    TEXT_COPY(disk->model, facts.model);
    TEXT_COPY(disk->serial, facts.serial);
    TEXT_COPY(disk->firmware, facts.firmware);
    TEXT_COPY(disk->write_cache, facts.write_cache);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most STACK_MOST_DEPTH deep */
static void identify_disks(struct layer *layer)
{
    if (layer->kind == LAYER_DISK)
        identify(layer);
    FOR_EACH (struct layer, member, layer->members)
        if (member->role != ROLE_FAILED) /* it may never answer */
            identify_disks(member);
}

void platform_stack(int fd, const struct target_facts *facts, struct layer *top)
{
    struct stat node;
    struct disk_name name;
    (void)facts;
    if (fstat(fd, &node) != 0 ||
        !(S_ISCHR(node.st_mode) ? disk_numbered(node.st_rdev, S_IFCHR, &name)
                                : disk_numbered(node.st_dev, S_IFBLK, &name)))
        return;
    disk_stack_describe(&name, top);
    identify_disks(top);
}

static uint64_t nanoseconds(uint32_t seconds, uint32_t microseconds)
{
    return seconds * NS_PER_S + microseconds * NS_PER_US;
}

static struct layer_counters counters_of(const struct io_sysctl *unit, uint64_t now)
{
    return (struct layer_counters){
        .known = true,
        .times_pooled = true,
        .read = {.requests = unit->rxfer, .bytes = unit->rbytes},
        .write = {.requests = unit->wxfer, .bytes = unit->wbytes},
        .busy_ns = nanoseconds(unit->time_sec, unit->time_usec),
        .queued_ns = nanoseconds(unit->busysum_sec, unit->busysum_usec) +
                     nanoseconds(unit->waitsum_sec, unit->waitsum_usec),
        .clock_ns = now,
    };
}

/* The kernel is told how large a record should be, and gives as many as fit. */
static struct io_sysctl *read_units(size_t *count)
{
    int name[] = {CTL_HW, HW_IOSTATS, sizeof(struct io_sysctl)};
    size_t size = 0;
    *count = 0;
    if (sysctl(name, COUNT_OF(name), NULL, &size, NULL, 0) != 0)
        return NULL;
    struct io_sysctl *units = memory_zeroed(size / sizeof *units + 1, sizeof *units);
    if (sysctl(name, COUNT_OF(name), units, &size, NULL, 0) == 0)
        *count = size / sizeof *units;
    return units;
}

counter_list platform_stack_counters(const struct layer *stack)
{
    size_t count;
    struct string_map places = {0};
    struct io_sysctl *units = read_units(&count);
    uint64_t now = clock_now();
    for (size_t i = 0; i < count; i++)
        *string_map_at(&places, "%.*s", IOSTATNAMELEN, units[i].name) = i + 1;
    layer_list layers = stack_layers(stack);
    counter_list counters = {0};
    FOR_EACH (const struct stack_entry, entry, layers) {
        size_t place = *string_map_at(&places, "%s", entry->layer->name);
        struct layer_counters *own = LIST_ADD(counters);
        if (place > 0 && place <= count)
            *own = counters_of(&units[place - 1], now);
    }
    free(layers.items);
    free(units);
    string_map_free(&places);
    return counters;
}
#endif
