#include "result/facts.h"

#include "base/text.h"

const char *const target_kind_names[] = {"unknown", "block",     "character", "nvme",
                                         "file",    "directory", "null",      NULL};

static const struct field target_fields[] = {
    FIELD(struct target_facts, path, 0),
    FIELD(struct target_facts, stable_path, FIELD_OPTIONAL),
    ENUM_FIELD(struct target_facts, kind, target_kind_names, 0),
    FIELD(struct target_facts, size_bytes, 0),
    FIELD(struct target_facts, logical_block, FIELD_OPTIONAL),
    FIELD(struct target_facts, physical_block, FIELD_OPTIONAL),
    FIELD(struct target_facts, max_transfer, FIELD_OPTIONAL),
    FIELD(struct target_facts, stripe_chunk, FIELD_OPTIONAL),
    FIELD(struct target_facts, stripe_width, FIELD_OPTIONAL),
    FIELD(struct target_facts, stripe_offset, FIELD_OPTIONAL),
    FIELD(struct target_facts, unopened, FIELD_OPTIONAL),
    FIELD(struct target_facts, read_only, FIELD_OPTIONAL),
    FIELD(struct target_facts, rotational, FIELD_OPTIONAL),
    FIELD(struct target_facts, can_poll, FIELD_OPTIONAL),
    FIELD(struct target_facts, buffers_writes, FIELD_OPTIONAL),
    FIELD(struct target_facts, model, FIELD_OPTIONAL),
    FIELD(struct target_facts, serial, FIELD_OPTIONAL),
    FIELD(struct target_facts, serial_shared_with, FIELD_OPTIONAL),
    FIELD(struct target_facts, firmware, FIELD_OPTIONAL),
    FIELD(struct target_facts, wwid, FIELD_OPTIONAL),
    FIELD(struct target_facts, format, FIELD_OPTIONAL),
    FIELD(struct target_facts, write_cache, FIELD_OPTIONAL),
    FIELD(struct target_facts, no_flush, FIELD_OPTIONAL),
    FIELD(struct target_facts, zoned, FIELD_OPTIONAL),
    FIELD(struct target_facts, array, FIELD_OPTIONAL),
    FIELD(struct target_facts, file_system, FIELD_OPTIONAL),
    FIELD(struct target_facts, memory, FIELD_OPTIONAL),
    FIELD(struct target_facts, contents, FIELD_OPTIONAL),
    FIELD(struct target_facts, contents_limit, FIELD_OPTIONAL),
    FIELD(struct target_facts, in_use, FIELD_OPTIONAL),
    SHARED_FIELD(struct target_facts, stack, layer_schema),
};
const struct schema target_facts_schema = SCHEMA(struct target_facts, target_fields);

/* Whether all its bytes lie in order on its first member. */
static bool passes_through(const struct layer *layer)
{
    return (layer->placement == PLACEMENT_LINEAR && layer->members.count == 1) ||
           (layer->placement == PLACEMENT_MIRROR && layer->members.count > 0);
}

void facts_take_from_stack(struct target_facts *facts, const struct layer *stack)
{
    const struct layer *layer = stack;
    uint64_t offset = 0;
    stack_array_state(stack, facts->array);
    for (; passes_through(layer); layer = layer->members.items)
        offset += layer->members.items[0].offset_bytes;
    uint64_t chunk = layer->chunk_bytes;
    bool striped = layer->placement == PLACEMENT_STRIPE || layer->placement == PLACEMENT_PARITY ||
                   layer->placement == PLACEMENT_STRIPED_MIRROR;
    if (!striped || chunk == 0 || layer->data_members == 1 || facts->kind == TARGET_FILE ||
        facts->kind == TARGET_DIRECTORY)
        return;
    facts->stripe_chunk = chunk;
    facts->stripe_width = chunk * layer->data_members;
    facts->stripe_offset = (chunk - offset % chunk) % chunk;
}

struct contents_label facts_contents(const struct target_facts *facts)
{
    struct contents_label label;
    TEXT_COPY(label.text, facts->contents);
    if (facts->contents_limit[0])
        TEXT_APPEND(label.text, " where sampled; %s", facts->contents_limit);
    return label;
}

static const struct field host_fields[] = {
    FIELD(struct host_facts, name, 0),
    FIELD(struct host_facts, system, FIELD_OPTIONAL),
    FIELD(struct host_facts, cpu, FIELD_OPTIONAL),
    FIELD(struct host_facts, cpus, FIELD_OPTIONAL),
    FIELD(struct host_facts, memory_bytes, FIELD_OPTIONAL),
};
const struct schema host_facts_schema = SCHEMA(struct host_facts, host_fields);

void disk_counters_add(struct disk_counters *into, const struct disk_counters *from, int sign)
{
    uint64_t factor = (uint64_t)sign;
    TEXT_COPY(into->name, from->name);
    into->read_bytes += factor * from->read_bytes;
    into->written_bytes += factor * from->written_bytes;
    into->reads += factor * from->reads;
    into->writes += factor * from->writes;
    into->read_merges += factor * from->read_merges;
    into->write_merges += factor * from->write_merges;
    for (size_t i = 0; i < COUNT_OF(into->bottom); i++) {
        into->bottom[i].requests += factor * from->bottom[i].requests;
        into->bottom[i].merges += factor * from->bottom[i].merges;
    }
    into->read_ms += factor * from->read_ms;
    into->write_ms += factor * from->write_ms;
    into->queued_ms += factor * from->queued_ms;
    into->busy_ms += factor * from->busy_ms;
    into->clock_ms += factor * from->clock_ms;
}

bool disk_counters_since(struct disk_counters *after, const struct disk_counters *before)
{
    bool grew =
        after->read_bytes >= before->read_bytes && after->written_bytes >= before->written_bytes;
    for (size_t i = 0; i < COUNT_OF(after->bottom); i++)
        grew &= after->bottom[i].requests >= before->bottom[i].requests &&
                after->bottom[i].merges >= before->bottom[i].merges;
    disk_counters_add(after, before, -1);
    return grew;
}
