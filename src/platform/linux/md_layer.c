/* Linux: an md array, from its folder in sysfs. */
#include "platform/linux/layers.h"

#ifdef __linux__
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "platform/linux/raid_words.h"

struct md_member {
    struct sysfs directory;
    uint64_t slot; /* UINT64_MAX if it has none */
};

static void read_layout(const struct sysfs *md, struct layer *layer)
{
    static const char *const parity_layouts[] = {"left-asymmetric", "right-asymmetric",
                                                 "left-symmetric",  "right-symmetric",
                                                 "parity-first",    "parity-last"};
    enum { OFFSET_COPIES = 1 << 16 };
    uint64_t layout = sysfs_number(md, "layout");
    unsigned near = layout & 0xff, far = layout >> 8 & 0xff;
    raid_set_placement(layer, near);
    if (layer->placement == PLACEMENT_STRIPED_MIRROR && far > 1)
        TEXT_FORMAT(layer->layout, "%s=%u", layout & OFFSET_COPIES ? "offset" : "far", far);
    else if (layer->placement == PLACEMENT_STRIPED_MIRROR)
        TEXT_FORMAT(layer->layout, "near=%u", near);
    else if (layer->placement == PLACEMENT_PARITY && !text_equal(layer->level, "raid4") &&
             layout < COUNT_OF(parity_layouts))
        TEXT_COPY(layer->layout, parity_layouts[layout]);
}

static enum member_role role_of(const struct md_member *member, const struct layer *layer)
{
    char state[160];
    if (!SYSFS_TEXT(&member->directory, "state", state))
        return ROLE_UNKNOWN;
    return strstr(state, "faulty")         ? ROLE_FAILED
           : strstr(state, "journal")      ? ROLE_JOURNAL
           : !strstr(state, "in_sync")     ? ROLE_SPARE
           : strstr(state, "write_mostly") ? ROLE_WRITE_MOSTLY
                                           : raid_role(layer, member->slot);
}

static int by_slot(const void *a, const void *b)
{
    const struct md_member *first = a, *second = b;
    if (first->slot != second->slot)
        return first->slot < second->slot ? -1 : 1;
    return strcmp(first->directory.path, second->directory.path);
}

static void add_members(const struct sysfs *md, struct layer *layer)
{
    LIST(struct md_member) members = {0};
    entry_list names = {0};
    uint64_t start = 0;
    directory_entries(md->path, &names);
    FOR_EACH (const struct entry_name, name, names) {
        char slot[32];
        struct sysfs directory = sysfs_child(md, name->text);
        if (text_starts_with(name->text, "dev-") && SYSFS_TEXT(&directory, "slot", slot))
            *LIST_ADD(members) = (struct md_member){
                directory, isdigit((unsigned char)slot[0]) ? strtoull(slot, NULL, 10) : UINT64_MAX};
    }
    if (members.count > 0)
        qsort(members.items, members.count, sizeof *members.items, by_slot);
    FOR_EACH (const struct md_member, each, members) {
        struct layer *member = LIST_ADD(layer->members);
        TEXT_COPY(member->name, text_base_name(each->directory.path) + strlen("dev-"));
        SYSFS_TEXT(&each->directory, "block/dev", member->number);
        member->role = role_of(each, layer);
        member->offset_bytes = sysfs_number(&each->directory, "offset") * 512;
        member->used_bytes = sysfs_number(&each->directory, "size") * KIB;
        member->start_bytes = layer->placement == PLACEMENT_LINEAR ? start : 0;
        start += member->used_bytes;
    }
    free(members.items);
    free(names.items);
}

void md_describe(const struct sysfs *device, struct layer *layer)
{
    struct sysfs md = sysfs_child(device, "md");
    char action[16], progress[64];
    SYSFS_TEXT(&md, "level", layer->level);
    SYSFS_TEXT(&md, "array_state", layer->state);
    layer->chunk_bytes = sysfs_number(&md, "chunk_size");
    layer->slots = (uint32_t)sysfs_number(&md, "raid_disks");
    layer->missing = (uint32_t)sysfs_number(&md, "degraded");
    SYSFS_TEXT(&md, "sync_action", action);
    SYSFS_TEXT(&md, "sync_completed", progress);
    raid_set_activity(layer, action, progress);
    read_layout(&md, layer);
    add_members(&md, layer);
}
#endif
