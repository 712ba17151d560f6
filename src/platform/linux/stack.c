/* Linux: the stack under a descriptor. */
#include "platform/stack.h"

#ifdef __linux__
#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"
#include "platform/linux/file_system.h"

static void describe(const struct sysfs *device, unsigned depth, struct layer *layer)
{
    char path[PATH_LIMIT];
    struct target_facts facts = {0};
    struct sysfs below = sysfs_child(device, "slaves"), disk = sysfs_whole_disk(device);
    entry_list names = {0};
    if (!SYSFS_TEXT(device, "dev", layer->number) || depth == STACK_MOST_DEPTH)
        return;
    sysfs_node_path(device, path, sizeof path);
    TEXT_COPY(layer->name, text_base_name(path));
    layer->size_bytes = sysfs_number(device, "size") * 512;
    layer->kind = sysfs_number(device, "partition")              ? LAYER_PARTITION
                  : SYSFS_TEXT(device, "md/level", layer->level) ? LAYER_MD
                  : SYSFS_TEXT(device, "dm/name", layer->label)  ? LAYER_DM
                                                                 : LAYER_DISK;
    layer->chunk_bytes = sysfs_number(device, "md/chunk_size");
    if (layer->kind == LAYER_PARTITION) {
        struct layer *whole = LIST_ADD(layer->members);
        whole->offset_bytes = sysfs_number(device, "start") * 512;
        describe(&disk, depth + 1, whole);
    } else if (layer->kind == LAYER_DISK) {
        sysfs_describe_hardware(device, &facts);
        TEXT_COPY(layer->model, facts.model);
        TEXT_COPY(layer->serial, facts.serial);
    }
    directory_entries(below.path, &names);
    FOR_EACH (const struct entry_name, name, names) {
        struct sysfs member = sysfs_child(&below, name->text);
        describe(&member, depth + 1, LIST_ADD(layer->members));
    }
    free(names.items);
}

void platform_stack(int fd, const struct target_facts *facts, struct layer *top)
{
    struct sysfs device = block_device_of(fd);
    (void)facts;
    describe(&device, 0, top);
}

static struct direction_counters direction_at(const uint64_t *fields)
{
    return (struct direction_counters){fields[0], fields[1], fields[2] * 512,
                                       fields[3] * NS_PER_MS};
}

counter_list platform_stack_counters(const struct layer *stack)
{
    const struct sysfs all = {"/sys/dev/block"};
    layer_list layers = stack_layers(stack);
    counter_list counters = {0};
    FOR_EACH (const struct stack_entry, entry, layers) {
        char text[512], *at = text;
        uint64_t fields[15];
        struct sysfs device = sysfs_child(&all, entry->layer->number);
        bool known = SYSFS_TEXT(&device, "stat", text);
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            fields[i] = strtoull(at, &at, 10);
        *LIST_ADD(counters) = (struct layer_counters){known,
                                                      direction_at(fields),
                                                      direction_at(fields + 4),
                                                      direction_at(fields + 11),
                                                      fields[9] * NS_PER_MS,
                                                      fields[10] * NS_PER_MS,
                                                      clock_now()};
    }
    free(layers.items);
    return counters;
}
#endif
