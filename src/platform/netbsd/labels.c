#include "platform/netbsd/labels.h"

#ifdef __NetBSD__
#include <stdlib.h>

#include "base/arith.h"
#include "base/text.h"
#include "platform/netbsd/disk_stack.h"

typedef LIST(uint64_t) offset_list;

/* Where a member's byte shows in the volume. Each row has a chunk of every member that has one. */
static uint64_t offset_in_volume(const struct layer *volume, const struct layer *member,
                                 uint64_t offset)
{
    uint64_t chunk = volume->chunk_bytes ? volume->chunk_bytes : UINT64_MAX;
    uint64_t row = offset - offset % chunk, sum = offset;
    FOR_EACH (const struct layer, other, volume->members)
        if (other != member)
            sum += min_u64(other->used_bytes, other < member ? row + chunk : row);
    return sum;
}

static const struct layer *first_named(const layer_list *layers, const char *name)
{
    const struct stack_entry *entry = layers->items;
    while (!text_equal(entry->layer->name, name))
        entry++;
    return entry->layer;
}

/* RAIDframe keeps clear of the start of its members, where their labels are. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as volumes are stacked */
static void find_labels(const layer_list *layers, const struct layer *layer, offset_list *labels)
{
    struct disk_name name = disk_named(layer->name);
    struct disk_location location;
    if (layer->kind == LAYER_RAIDFRAME)
        return;
    if (layer->repeated)
        layer = first_named(layers, layer->name);
    if (layer->kind == LAYER_PARTITION && disk_locate_named(&name, &location) &&
        location.label < location.size)
        *LIST_ADD(*labels) = location.label;
    FOR_EACH (const struct layer, member, layer->members) {
        offset_list below = {0};
        find_labels(layers, member, &below);
        FOR_EACH (const uint64_t, label, below)
            if (*label >= member->offset_bytes &&
                *label - member->offset_bytes < member->used_bytes)
                *LIST_ADD(*labels) = offset_in_volume(layer, member, *label - member->offset_bytes);
        free(below.items);
    }
}

void labels_find(const struct disk_name *name, struct target_facts *facts)
{
    struct layer top = {0};
    offset_list labels = {0};
    disk_stack_describe(name, &top);
    layer_list layers = stack_layers(&top);
    find_labels(&layers, &top, &labels);
    /* The kernel still protects those that do not fit. */
    for (size_t i = 0; i < labels.count && i < COUNT_OF(facts->label_ends); i++)
        facts->label_ends[i] = labels.items[i] + facts->logical_block;
    free(labels.items);
    free(layers.items);
    schema_free(&layer_schema, &top);
}
#endif
