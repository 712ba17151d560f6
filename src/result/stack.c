#include "result/stack.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const char *const layer_kind_names[] = {
    "unknown", "disk", "partition", "md",        "dm",  "loop", "nvme-multipath",
    "btrfs",   "geom", "ccd",       "raidframe", "cgd", NULL};
const char *const placement_names[] = {"unknown",        "linear", "stripe",    "mirror",
                                       "striped-mirror", "parity", "multipath", NULL};
const char *const member_role_names[] = {"unknown",      "data",  "parity",  "mirror",
                                         "write-mostly", "spare", "journal", "path",
                                         "metadata",     "cache", "failed",  NULL};
const char *const link_kind_names[] = {"unknown", "pcie", "sata", "sas", "usb", NULL};

static const struct field queue_fields[] = {
    FIELD(struct queue_settings, scheduler, FIELD_OPTIONAL),
    FIELD(struct queue_settings, requests, FIELD_OPTIONAL),
    FIELD(struct queue_settings, depth, FIELD_OPTIONAL),
    FIELD(struct queue_settings, max_request_bytes, FIELD_OPTIONAL),
    FIELD(struct queue_settings, read_ahead_bytes, FIELD_OPTIONAL),
    FIELD(struct queue_settings, no_merges, FIELD_OPTIONAL),
    FIELD(struct queue_settings, uncounted, FIELD_OPTIONAL),
};
static const struct schema queue_schema = SCHEMA(struct queue_settings, queue_fields);

static const struct field uplink_fields[] = {
    FIELD(struct uplink, name, 0),
    FIELD(struct uplink, speed, FIELD_OPTIONAL),
    FIELD(struct uplink, bytes_per_s, FIELD_OPTIONAL),
};
static const struct schema uplink_schema = SCHEMA(struct uplink, uplink_fields);

static const struct field link_fields[] = {
    ENUM_FIELD(struct disk_link, kind, link_kind_names, 0),
    FIELD(struct disk_link, speed, FIELD_OPTIONAL),
    FIELD(struct disk_link, most_speed, FIELD_OPTIONAL),
    FIELD(struct disk_link, bytes_per_s, FIELD_OPTIONAL),
    FIELD(struct disk_link, most_bytes_per_s, FIELD_OPTIONAL),
    FIELD(struct disk_link, held_by, FIELD_OPTIONAL),
    FIELD(struct disk_link, driver, FIELD_OPTIONAL),
    LIST_FIELD(struct disk_link, uplinks, uplink_schema, FIELD_OPTIONAL),
};
static const struct schema link_schema = SCHEMA(struct disk_link, link_fields);

static const struct field layer_fields[] = {
    FIELD(struct layer, name, 0),
    FIELD(struct layer, label, FIELD_OPTIONAL),
    FIELD(struct layer, number, FIELD_OPTIONAL),
    ENUM_FIELD(struct layer, kind, layer_kind_names, 0),
    FIELD(struct layer, size_bytes, FIELD_OPTIONAL),
    FIELD(struct layer, repeated, FIELD_OPTIONAL),
    ENUM_FIELD(struct layer, role, member_role_names, FIELD_OPTIONAL),
    FIELD(struct layer, start_bytes, FIELD_OPTIONAL),
    FIELD(struct layer, offset_bytes, FIELD_OPTIONAL),
    FIELD(struct layer, used_bytes, FIELD_OPTIONAL),
    FIELD(struct layer, level, FIELD_OPTIONAL),
    FIELD(struct layer, layout, FIELD_OPTIONAL),
    ENUM_FIELD(struct layer, placement, placement_names, FIELD_OPTIONAL),
    FIELD(struct layer, chunk_bytes, FIELD_OPTIONAL),
    FIELD(struct layer, slots, FIELD_OPTIONAL),
    FIELD(struct layer, data_members, FIELD_OPTIONAL),
    FIELD(struct layer, missing, FIELD_OPTIONAL),
    FIELD(struct layer, state, FIELD_OPTIONAL),
    FIELD(struct layer, activity, FIELD_OPTIONAL),
    FIELD(struct layer, done_pct, FIELD_OPTIONAL),
    FIELD(struct layer, backing_file, FIELD_OPTIONAL),
    FIELD(struct layer, unseen, FIELD_OPTIONAL),
    FIELD(struct layer, model, FIELD_OPTIONAL),
    FIELD(struct layer, serial, FIELD_OPTIONAL),
    FIELD(struct layer, firmware, FIELD_OPTIONAL),
    FIELD(struct layer, write_cache, FIELD_OPTIONAL),
    FIELD(struct layer, rotational, FIELD_OPTIONAL),
    OBJECT_FIELD(struct layer, link, link_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct layer, queue, queue_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct layer, members, layer_schema, FIELD_OPTIONAL),
};
const struct schema layer_schema = SCHEMA(struct layer, layer_fields);

static void add_layers(struct stack_entry entry, layer_list *layers)
{
    *LIST_ADD(*layers) = entry;
    struct stack_entry below = {.parent = entry.layer,
                                .depth = entry.depth + 1,
                                .one_of = entry.one_of * entry.layer->members.count,
                                .behind_file =
                                    entry.behind_file || entry.layer->backing_file.length > 0};
    FOR_EACH (const struct layer, member, entry.layer->members) {
        below.layer = member;
        add_layers(below, layers);
    }
}

layer_list stack_layers(const struct layer *stack)
{
    layer_list layers = {0};
    if (stack)
        add_layers((struct stack_entry){.layer = stack, .one_of = 1}, &layers);
    return layers;
}

bool stacks_have_same_disks(const struct layer *one, const struct layer *other)
{
    if (!one || !other)
        return one == other;
    bool same =
        text_equal(one->serial, other->serial) && one->members.count == other->members.count;
    for (size_t i = 0; same && i < one->members.count; i++)
        same = stacks_have_same_disks(&one->members.items[i], &other->members.items[i]);
    return same;
}

static void describe_array(const struct layer *array, char text[ARRAY_STATE_SIZE])
{
    text_format(text, ARRAY_STATE_SIZE, "%.40s is", array->label[0] ? array->label : array->name);
    if (array->missing > 0)
        text_append(text, ARRAY_STATE_SIZE,
                    " degraded, without %" PRIu32 " of its %" PRIu32 " members%s", array->missing,
                    array->slots, array->activity[0] ? ", and is" : "");
    if (array->activity[0])
        text_append(text, ARRAY_STATE_SIZE, " %s", array->activity);
    if (array->activity[0] && array->done_pct > 0)
        text_append(text, ARRAY_STATE_SIZE, " (%.0f%% done)", floor(array->done_pct));
}

void stack_array_state(const struct layer *stack, char text[ARRAY_STATE_SIZE])
{
    layer_list layers = stack_layers(stack);
    text[0] = '\0';
    FOR_EACH (const struct stack_entry, entry, layers)
        if (!text[0] && (entry->layer->missing > 0 || entry->layer->activity[0]))
            describe_array(entry->layer, text);
    free(layers.items);
}

const struct layer *stack_write_through(const struct layer *stack)
{
    layer_list layers = stack_layers(stack);
    const struct layer *found = NULL;
    FOR_EACH (const struct stack_entry, entry, layers)
        if (!found && !entry->behind_file && text_equal(entry->layer->write_cache, "write through"))
            found = entry->layer;
    free(layers.items);
    return found;
}
