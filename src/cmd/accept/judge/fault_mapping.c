#include "cmd/accept/judge/fault_mapping.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

#define MOST_PIECES (1U << 18)
#define NO_DATA UINT64_MAX

struct mapper {
    const char *number;
    const fault_list *faults;
    layer_list layers;
    struct fault_mapping found;
};

static bool is_striped(const struct layer *layer)
{
    return layer->placement == PLACEMENT_STRIPE || layer->placement == PLACEMENT_STRIPED_MIRROR ||
           layer->placement == PLACEMENT_PARITY;
}

static bool holds_data(const struct layer *member)
{
    return member->role == ROLE_DATA || member->role == ROLE_MIRROR ||
           member->role == ROLE_WRITE_MOSTLY || member->role == ROLE_PATH;
}

/* Of a RAID 10 whose copies lie side by side; otherwise 0. */
static uint64_t near_copies(const struct layer *layer)
{
    char *end;
    if (!text_starts_with(layer->layout, "near="))
        return 0;
    uint64_t copies = strtoul(layer->layout + strlen("near="), &end, 10);
    return *end ? 0 : copies;
}

/* Members fill every slot. Only a plain stripe uses more of some than of others. */
static bool is_regular_stripe(const struct layer *layer)
{
    uint64_t count = 0, least = UINT64_MAX;
    FOR_EACH (const struct layer, member, layer->members) {
        if (!holds_data(member))
            continue;
        least = min_u64(least, member->used_bytes);
        count++;
    }
    if (!layer->chunk_bytes || !count || count != layer->slots || layer->missing ||
        strstr(layer->activity, "reshap"))
        return false;
    if (layer->placement == PLACEMENT_STRIPED_MIRROR)
        return near_copies(layer) > 0;
    if (layer->placement == PLACEMENT_PARITY)
        return text_equal(layer->layout, "left-symmetric") && layer->data_members < count;
    return round_down(least, layer->chunk_bytes) * count >= layer->size_bytes;
}

/* The stack gives a member one place, though several segments may use it. */
static bool reuses_members(const struct layer *layer)
{
    return strstr(layer->layout, " segments") &&
           (layer->placement != PLACEMENT_LINEAR ||
            strtoul(layer->layout, NULL, 10) != layer->members.count);
}

static bool is_understood(const struct layer *layer)
{
    uint64_t used = 0;
    if (reuses_members(layer))
        return false;
    if (is_striped(layer))
        return is_regular_stripe(layer);
    if (layer->placement != PLACEMENT_LINEAR)
        return layer->placement != PLACEMENT_UNKNOWN;
    FOR_EACH (const struct layer, member, layer->members)
        used += holds_data(member) ? member->used_bytes : 0;
    return used == layer->size_bytes;
}

/* Which of the layer's chunks is in that row of that slot. */
static uint64_t chunk_at(const struct layer *layer, uint64_t row, uint64_t slot)
{
    uint64_t slots = layer->slots, data = layer->data_members;
    if (layer->placement == PLACEMENT_STRIPE)
        return row * slots + slot;
    if (layer->placement == PLACEMENT_STRIPED_MIRROR)
        return (row * slots + slot) / max_u64(near_copies(layer), 1);
    /* Parity starts on the last slot and moves one to the left in each row. Data follows it. */
    uint64_t first_parity = slots - 1 - row % slots;
    uint64_t place = (slot + slots - first_parity) % slots;
    return place < slots - data ? NO_DATA : row * data + place - (slots - data);
}

/* False if there are too many pieces. */
static bool lift(const struct layer *layer, const struct layer *member, uint64_t slot,
                 struct fault_piece piece, piece_list *out)
{
    uint64_t base = member->offset_bytes, chunk = layer->chunk_bytes;
    uint64_t used = member->used_bytes ? member->used_bytes : layer->size_bytes;
    uint64_t from = max_u64(piece.span.offset, base) - base;
    uint64_t end = min_u64(max_u64(span_end(piece.span), base) - base, used);
    uint64_t start = layer->placement == PLACEMENT_LINEAR ? member->start_bytes : 0;
    if (!is_striped(layer) && from < end)
        *LIST_ADD(*out) = (struct fault_piece){{start + from, end - from}, piece.fault};
    for (uint64_t to; is_striped(layer) && from < end && out->count < MOST_PIECES; from = to) {
        uint64_t index = chunk_at(layer, from / chunk, slot);
        to = min_u64(end, round_down(from, chunk) + chunk);
        if (index != NO_DATA)
            *LIST_ADD(*out) =
                (struct fault_piece){{index * chunk + from % chunk, to - from}, piece.fault};
    }
    return out->count < MOST_PIECES;
}

static const struct layer *with_members(const struct mapper *mapper, const struct layer *layer)
{
    FOR_EACH (const struct stack_entry, entry, mapper->layers)
        if (layer->repeated && !entry->layer->repeated &&
            text_equal(entry->layer->number, layer->number))
            return entry->layer;
    return layer;
}

static piece_list pieces_on(struct mapper *mapper, const struct layer *layer, unsigned depth);

static void add_member(struct mapper *mapper, const struct layer *layer, const struct layer *member,
                       uint64_t slot, unsigned depth, piece_list *pieces)
{
    piece_list below = pieces_on(mapper, with_members(mapper, member), depth + 1);
    bool known = below.count == 0 || is_understood(layer);
    size_t before = pieces->count;
    FOR_EACH (const struct fault_piece, piece, below)
        known = known && (!holds_data(member) || lift(layer, member, slot, *piece, pieces));
    if (!known)
        mapper->found.unknown = layer;
    if (pieces->count > before && layer->placement >= PLACEMENT_MIRROR &&
        layer->placement <= PLACEMENT_PARITY && !layer->missing && !*layer->activity)
        mapper->found.has_copy = layer;
    free(below.items);
}

static piece_list pieces_on(struct mapper *mapper, const struct layer *layer, unsigned depth)
{
    piece_list pieces = {0};
    uint64_t slot = 0;
    if (text_equal(layer->number, mapper->number)) {
        FOR_EACH (const struct fault, fault, *mapper->faults)
            if (fault_is_damage(fault))
                *LIST_ADD(pieces) = (struct fault_piece){{fault->offset, fault->length},
                                                         (size_t)(fault - mapper->faults->items)};
        return pieces;
    }
    /* A loop's backing file is found on the file system that holds it. */
    if (depth > STACK_MOST_DEPTH || layer->backing_file.length > 0)
        return pieces;
    FOR_EACH (const struct layer, member, layer->members) {
        add_member(mapper, layer, member, slot, depth, &pieces);
        slot += holds_data(member);
    }
    return pieces;
}

static int by_offset(const void *a, const void *b)
{
    const struct fault_piece *first = a, *second = b;
    return (first->span.offset > second->span.offset) - (first->span.offset < second->span.offset);
}

struct fault_mapping faults_map(const struct layer *top, const char *number,
                                const fault_list *faults)
{
    struct mapper mapper = {.number = number, .faults = faults, .layers = stack_layers(top)};
    piece_list pieces = pieces_on(&mapper, top, 0);
    if (pieces.count > 1)
        qsort(pieces.items, pieces.count, sizeof *pieces.items, by_offset);
    mapper.found.pieces = pieces;
    free(mapper.layers.items);
    return mapper.found;
}
