/* Linux: the counters of a stack's layers, and of the whole. */
#include "platform/stack.h"

#ifdef __linux__
#include <stdlib.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/units.h"
#include "platform/linux/layers.h"
#include "platform/volume.h"

enum { READS = 0, WRITES = 4, BUSY_MS = 9, QUEUED_MS, TRIMS, STAT_FIELDS = 15 };

static struct direction_counters direction_at(const uint64_t *fields)
{
    return (struct direction_counters){fields[0], fields[1], fields[2] * 512,
                                       fields[3] * NS_PER_MS};
}

static struct layer_counters read_stat(const struct layer *layer)
{
    char text[512], *at = text;
    uint64_t fields[STAT_FIELDS];
    struct sysfs device = layer_directory(layer);
    if (layer->queue.uncounted || !SYSFS_TEXT(&device, "stat", text))
        return (struct layer_counters){0};
    for (size_t i = 0; i < STAT_FIELDS; i++)
        fields[i] = strtoull(at, &at, 10);
    return (struct layer_counters){.known = true,
                                   .read = direction_at(fields + READS),
                                   .write = direction_at(fields + WRITES),
                                   .trim = direction_at(fields + TRIMS),
                                   .busy_ns = fields[BUSY_MS] * NS_PER_MS,
                                   .queued_ns = fields[QUEUED_MS] * NS_PER_MS,
                                   .clock_ns = clock_now()};
}

static void add_direction(struct direction_counters *sum, const struct direction_counters *more)
{
    sum->requests += more->requests;
    sum->merges += more->merges;
    sum->bytes += more->bytes;
    sum->ns += more->ns;
}

/* Busy times overlap, so the sum gets their mean. */
static void add_one_of(size_t count, struct layer_counters *sum, const struct layer_counters *more)
{
    sum->known &= more->known;
    add_direction(&sum->read, &more->read);
    add_direction(&sum->write, &more->write);
    add_direction(&sum->trim, &more->trim);
    sum->busy_ns += more->busy_ns / count;
    sum->queued_ns += more->queued_ns;
    sum->clock_ns = max_u64(sum->clock_ns, more->clock_ns);
}

static struct layer_counters count_layer(const struct layer *layer, counter_list *counters)
{
    size_t own = counters->count;
    struct layer_counters members = {.known = layer->members.count > 0};
    *LIST_ADD(*counters) = read_stat(layer);
    FOR_EACH (const struct layer, member, layer->members) {
        struct layer_counters one = count_layer(member, counters);
        add_one_of(layer->members.count, &members, &one);
    }
    /* The head of NVMe's paths may count nothing, and a partition counts only if its disk does. */
    if (layer->kind == LAYER_NVME_MULTIPATH && members.known)
        counters->items[own] = members;
    if (layer->kind == LAYER_PARTITION && layer->members.count > 0)
        counters->items[own].known &= members.known;
    return counters->items[own];
}

counter_list platform_stack_counters(const struct layer *stack)
{
    counter_list counters = {0};
    if (stack)
        count_layer(stack, &counters);
    return counters;
}

static bool only_divides(const struct layer *layer)
{
    return layer->kind == LAYER_PARTITION || layer->kind == LAYER_BTRFS;
}

/* The whole devices that the target lies on: one, or those of a Btrfs. */
static struct layer_counters count_top(const layer_list *layers, const counter_list *counters,
                                       struct disk_counters *disk)
{
    struct layer_counters sum = {.known = true};
    size_t count = (size_t)max_u64(1, layers->items[0].layer->members.count);
    unsigned device_depth = UINT32_MAX;
    for (size_t i = 0; i < layers->count; i++) {
        const struct stack_entry *entry = &layers->items[i];
        if (entry->depth > device_depth)
            continue;
        device_depth = only_divides(entry->layer) ? UINT32_MAX : entry->depth;
        if (only_divides(entry->layer) || entry->layer->repeated)
            continue;
        add_one_of(i == 0 ? 1 : count, &sum, &counters->items[i]);
        TEXT_COPY(disk->name, disk->name[0] ? layers->items[0].layer->name : entry->layer->name);
        disk->disk = layer_device(entry->layer);
    }
    sum.known &= disk->name[0] != '\0';
    return sum;
}

/* Requests are counted where they leave the stack, and merges wherever there is a queue. */
static void count_bottom(const layer_list *layers, const counter_list *counters,
                         struct disk_counters *disk)
{
    size_t devices = 0;
    unsigned loop_depth = UINT32_MAX;
    for (size_t i = 0; i < layers->count; i++) {
        const struct layer *layer = layers->items[i].layer;
        const struct direction_counters both[] = {counters->items[i].read,
                                                  counters->items[i].write};
        /* A loop device takes requests as a disk does, and a cache may lie under it. */
        if (layers->items[i].depth > loop_depth)
            continue;
        loop_depth = layer->kind == LAYER_LOOP ? layers->items[i].depth : UINT32_MAX;
        if (layer->repeated || only_divides(layer))
            continue;
        /* What goes to the head of NVMe's paths goes whole down one of them. */
        devices += layer->role != ROLE_PATH || layer->number[0];
        bool is_bottom = layer->members.count == 0 || layer->kind == LAYER_LOOP;
        for (size_t op = 0; op < COUNT_OF(both) && layer->kind != LAYER_NVME_MULTIPATH; op++) {
            disk->bottom[op].requests += is_bottom ? both[op].requests : 0;
            disk->bottom[op].merges += both[op].merges;
        }
    }
    disk->stacked = devices > 1;
}

static bool count_whole(const struct layer *stack, struct disk_counters *disk)
{
    layer_list layers = stack_layers(stack);
    counter_list counters = platform_stack_counters(stack);
    *disk = (struct disk_counters){0};
    struct layer_counters top = count_top(&layers, &counters, disk);
    count_bottom(&layers, &counters, disk);
    disk->read_bytes = top.read.bytes;
    disk->written_bytes = top.write.bytes;
    disk->reads = top.read.requests;
    disk->writes = top.write.requests;
    disk->read_merges = top.read.merges;
    disk->write_merges = top.write.merges;
    disk->read_ms = top.read.ns / NS_PER_MS;
    disk->write_ms = top.write.ns / NS_PER_MS;
    disk->queued_ms = top.queued_ns / NS_PER_MS;
    disk->busy_ms = top.busy_ns / NS_PER_MS;
    disk->clock_ms = top.clock_ns / NS_PER_MS;
    if (!top.known)
        *disk = (struct disk_counters){0};
    free(layers.items);
    free(counters.items);
    return top.known;
}

bool descriptor_counters(int fd, struct disk_counters *counters)
{
    struct layer top = {0};
    stack_of_descriptor(fd, STACK_SHAPE, &top);
    bool known = top.name[0] && count_whole(&top, counters);
    schema_free(&layer_schema, &top);
    return known;
}
#endif
