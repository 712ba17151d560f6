#include "platform/linux/dm_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "platform/linux/raid_words.h"

struct line {
    struct dm_table *table;
    struct layer *layer;
    const struct dm_segment *segment;
    string_list words;
};

static struct line split(struct dm_table *table, const struct dm_segment *segment)
{
    struct line line = {table, table->layer, segment, {0}};
    char *rest;
    for (char *each = strtok_r(segment->text, " ", &rest); each; each = strtok_r(NULL, " ", &rest))
        *LIST_ADD(line.words) = each;
    return line;
}

static const char *word(const struct line *line, size_t at)
{
    return at < line->words.count ? line->words.items[at] : "";
}

static uint64_t number(const struct line *line, size_t at)
{
    return strtoull(word(line, at), NULL, 10);
}

/* Of things that follow in the line. */
static uint32_t count(const struct line *line, size_t at)
{
    return (uint32_t)min_u64(number(line, at), line->words.count);
}

/* A device that several segments use is one member, with the place of the first. */
static void add_member(const struct line *line, size_t at, enum member_role role,
                       uint64_t offset_sectors, uint64_t used_bytes)
{
    const char *device = word(line, at);
    if (!strchr(device, ':') || device[strspn(device, DIGITS ":")])
        return;
    size_t *place = string_map_at(&line->table->places, "%s", device);
    if (*place == 0) {
        struct layer *member = LIST_ADD(line->layer->members);
        TEXT_COPY(member->number, device);
        member->role = role;
        member->start_bytes = line->segment->start_bytes;
        member->offset_bytes = offset_sectors * 512;
        *place = line->layer->members.count;
    }
    line->layer->members.items[*place - 1].used_bytes += used_bytes;
}

static void read_linear_at(const struct line *line, size_t at)
{
    line->layer->placement = PLACEMENT_LINEAR;
    add_member(line, at, ROLE_DATA, number(line, at + 1), line->segment->length_bytes);
}

/* DEVICE OFFSET */
static void read_linear(const struct line *line)
{
    read_linear_at(line, 0);
}

/* CIPHER KEY IV_OFFSET DEVICE OFFSET */
static void read_crypt(const struct line *line)
{
    read_linear_at(line, 3);
}

/* STRIPES CHUNK (DEVICE OFFSET)... */
static void read_striped(const struct line *line)
{
    struct layer *layer = line->layer;
    uint32_t stripes = count(line, 0);
    for (size_t i = 0; i < stripes; i++)
        add_member(line, 2 + 2 * i, ROLE_DATA, number(line, 3 + 2 * i),
                   line->segment->length_bytes / stripes);
    /* A volume that grew onto other disks is no longer one stripe. */
    bool uniform =
        line->table->segments == 1 || (layer->members.count == stripes && layer->slots == stripes &&
                                       layer->chunk_bytes == number(line, 1) * 512);
    layer->placement = !uniform      ? PLACEMENT_UNKNOWN
                       : stripes > 1 ? PLACEMENT_STRIPE
                                     : PLACEMENT_LINEAR;
    layer->slots = layer->data_members = uniform ? stripes : 0;
    layer->chunk_bytes = number(line, 1) * 512;
}

/* LOG COUNT ARGUMENT... LEGS (DEVICE OFFSET)... */
static void read_mirror(const struct line *line)
{
    size_t legs_at = 2 + (size_t)count(line, 1);
    line->layer->placement = PLACEMENT_MIRROR;
    line->layer->slots = count(line, legs_at);
    for (size_t i = 0, at = legs_at + 1; i < line->layer->slots; i++, at += 2)
        add_member(line, at, ROLE_MIRROR, number(line, at + 1), line->segment->length_bytes);
    add_member(line, 2, ROLE_METADATA, 0, 0);
}

/* Where the key's value is, or past the end. */
static size_t value_at(const struct line *line, const char *key)
{
    size_t at = 0;
    while (at < line->words.count && !text_equal(word(line, at), key))
        at++;
    return at + 1;
}

static void read_raid_level(const struct line *line)
{
    static const char *const layouts[][2] = {
        {"_la", "left-asymmetric"}, {"_ra", "right-asymmetric"}, {"_ls", "left-symmetric"},
        {"_rs", "right-symmetric"}, {"_n", "parity-last"},       {"_n_6", "parity-last"}};
    struct layer *layer = line->layer;
    const char *type = word(line, 0), *ending = type + strcspn(type, "_");
    const char *format = word(line, value_at(line, "raid10_format"));
    uint32_t copies = (uint32_t)max_u64(2, count(line, value_at(line, "raid10_copies")));
    TEXT_FORMAT(layer->level, "%.*s", (int)(ending - type), type);
    TEXT_COPY(layer->layout, ending + (*ending != '\0'));
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (text_equal(ending, layouts[i][0]))
            TEXT_COPY(layer->layout, layouts[i][1]);
    if (text_equal(layer->level, "raid10"))
        TEXT_FORMAT(layer->layout, "%s=%u", *format ? format : "near", (unsigned)copies);
    raid_set_placement(layer, text_starts_with(layer->layout, "near") ? copies : 1);
}

/* TYPE COUNT CHUNK OPTION... SLOTS (METADATA DATA)... */
static void read_raid(const struct line *line)
{
    struct layer *layer = line->layer;
    size_t slots_at = 2 + (size_t)count(line, 1);
    layer->chunk_bytes = number(line, 2) * 512;
    layer->slots = count(line, slots_at);
    read_raid_level(line);
    for (size_t at = 3; at < slots_at; at++)
        if (text_equal(word(line, at), "write_mostly"))
            *string_map_at(&line->table->places, "write_mostly %s", word(line, at + 1)) = 1;
    uint64_t offset = number(line, value_at(line, "data_offset"));
    for (size_t slot = 0; slot < layer->slots; slot++) {
        bool mostly = *string_map_at(&line->table->places, "write_mostly %zu", slot);
        size_t before = layer->members.count;
        add_member(line, slots_at + 2 + 2 * slot,
                   mostly ? ROLE_WRITE_MOSTLY : raid_role(layer, slot), offset, 0);
        if (layer->members.count > before)
            *string_map_at(&line->table->places, "slot %zu", slot) = layer->members.count;
    }
    for (size_t slot = 0; slot < layer->slots; slot++)
        add_member(line, slots_at + 1 + 2 * slot, ROLE_METADATA, 0, 0);
    add_member(line, value_at(line, "journal_dev"), ROLE_JOURNAL, 0, 0);
}

/* POOL ID */
static void read_thin(const struct line *line)
{
    add_member(line, 0, ROLE_DATA, 0, 0);
}

/* METADATA DATA CHUNK */
static void read_thin_pool(const struct line *line)
{
    add_member(line, 1, ROLE_DATA, 0, line->segment->length_bytes);
    add_member(line, 0, ROLE_METADATA, 0, 0);
    line->layer->chunk_bytes = number(line, 2) * 512;
}

/* METADATA CACHE ORIGIN CHUNK */
static void read_cache(const struct line *line)
{
    add_member(line, 2, ROLE_DATA, 0, line->segment->length_bytes);
    add_member(line, 1, ROLE_CACHE, 0, 0);
    add_member(line, 0, ROLE_METADATA, 0, 0);
    line->layer->chunk_bytes = number(line, 3) * 512;
}

static void read_multipath(const struct line *line)
{
    line->layer->placement = PLACEMENT_MULTIPATH;
    for (size_t at = 0; at < line->words.count; at++)
        add_member(line, at, ROLE_PATH, 0, line->segment->length_bytes);
}

void dm_table_add(struct dm_table *table, const struct dm_segment *segment)
{
    static const struct {
        const char *type;
        void (*read)(const struct line *line);
    } readers[] = {
        {"linear", read_linear},       {"crypt", read_crypt}, {"striped", read_striped},
        {"mirror", read_mirror},       {"raid", read_raid},   {"thin", read_thin},
        {"thin-pool", read_thin_pool}, {"cache", read_cache}, {"multipath", read_multipath}};
    struct layer *layer = table->layer;
    struct line line = split(table, segment);
    bool mixed = ++table->segments > 1 && !text_equal(layer->level, segment->type);
    TEXT_COPY(layer->level, segment->type);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (text_equal(segment->type, readers[i].type))
            readers[i].read(&line);
    if (table->segments > 1)
        TEXT_FORMAT(layer->layout, "%zu segments", table->segments);
    if (mixed) {
        TEXT_COPY(layer->level, "mixed");
        layer->placement = PLACEMENT_UNKNOWN;
        layer->chunk_bytes = layer->slots = layer->data_members = 0;
    }
    free(line.words.items);
}

/* A thin pool's status waits for its metadata's disk, and tells nothing that is needed. */
bool dm_table_wants_status(const struct dm_table *table)
{
    const struct layer *layer = table->layer;
    return text_starts_with(layer->level, "raid") || layer->placement == PLACEMENT_MIRROR ||
           layer->placement == PLACEMENT_MULTIPATH;
}

static void set_role(const struct line *line, size_t place, enum member_role role)
{
    if (place > 0)
        line->layer->members.items[place - 1].role = role;
}

/* TYPE SLOTS HEALTH DONE/ALL ACTION. Health is a letter a slot: A whole, a not yet, D dead. */
static void read_raid_status(const struct line *line)
{
    const char *health = word(line, 2);
    bool recovers = text_equal(word(line, 4), "recover");
    /* A new array's first sync shows every member as not yet whole. */
    bool first_sync = !strchr(health, 'A');
    for (size_t slot = 0; health[slot]; slot++) {
        if (health[slot] == 'A' || (health[slot] == 'a' && (first_sync || !recovers)))
            continue;
        line->layer->missing++;
        set_role(line, *string_map_at(&line->table->places, "slot %zu", slot),
                 health[slot] == 'a' ? ROLE_SPARE : ROLE_FAILED);
    }
    raid_set_activity(line->layer, word(line, 4), word(line, 3));
}

/* LEGS DEVICE... DONE/ALL 1 HEALTH */
static void read_mirror_status(const struct line *line)
{
    size_t legs = count(line, 0);
    const char *progress = word(line, legs + 1), *health = word(line, legs + 3);
    const char *slash = strchr(progress, '/');
    for (size_t leg = 0; health[leg]; leg++)
        if (health[leg] != 'A') {
            line->layer->missing++;
            set_role(line, *string_map_at(&line->table->places, "%s", word(line, leg + 1)),
                     ROLE_FAILED);
        }
    if (slash && number(line, legs + 1) < strtoull(slash + 1, NULL, 10))
        raid_set_activity(line->layer, "resync", progress);
}

/* Each path is followed by A or F. */
static void read_multipath_status(const struct line *line)
{
    for (size_t at = 0; at < line->words.count; at++)
        if (text_equal(word(line, at + 1), "F"))
            set_role(line, *string_map_at(&line->table->places, "%s", word(line, at)), ROLE_FAILED);
}

void dm_table_add_status(struct dm_table *table, const struct dm_segment *segment)
{
    struct line line = split(table, segment);
    if (text_equal(segment->type, "raid"))
        read_raid_status(&line);
    else if (text_equal(segment->type, "mirror"))
        read_mirror_status(&line);
    else if (text_equal(segment->type, "multipath"))
        read_multipath_status(&line);
    free(line.words.items);
}

void dm_table_free(struct dm_table *table)
{
    string_map_free(&table->places);
}
