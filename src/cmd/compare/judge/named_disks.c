#include "cmd/compare/judge/named_disks.h"

/* In the order in which they are tried. Several IDs of a file may lie on one disk. */
enum likeness { SAME_SERIAL_AND_ID, SAME_SERIAL, SAME_ID, LIKENESSES };

static struct named_disk *find_disk(const named_disk_list *disks, size_t file, const char *id)
{
    FOR_EACH (struct named_disk, disk, *disks)
        if (disk->file == file && text_equal(disk->row->id, id))
            return disk;
    return NULL;
}

const char *disks_name_of(const named_disk_list *disks, size_t file, const struct result *row)
{
    const struct named_disk *disk = find_disk(disks, file, row->id);
    return disk ? disk->name : row->id;
}

static bool has_chosen_id(const struct result *row)
{
    /* NetBSD's raw nodes begin with an r that their IDs lack. */
    const char *node = text_base_name(row->target.path);
    return !text_equal(row->id, node) && !(*node == 'r' && text_equal(row->id, node + 1));
}

static bool are_alike(const struct result *a, const struct result *b, enum likeness likeness,
                      bool keep_chosen)
{
    bool same_id = text_equal(a->id, b->id);
    if (likeness == SAME_ID)
        return same_id;
    if (likeness == SAME_SERIAL_AND_ID ? !same_id
                                       : keep_chosen && (has_chosen_id(a) || has_chosen_id(b)))
        return false;
    return targets_share_volume(&a->target, &b->target);
}

static bool is_taken(const struct named_disk *from, const struct named_disk *end, const char *name)
{
    for (; from < end; from++)
        if (text_equal(from->name, name))
            return true;
    return false;
}

/* Those from `first` to `end` are one file's. Those before have their names. */
static void name_file(struct named_disk *all, struct named_disk *first, struct named_disk *end,
                      bool keep_chosen)
{
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
        for (struct named_disk *disk = first; disk < end; disk++)
            for (const struct named_disk *other = all; other < first && !disk->earlier; other++)
                if (are_alike(other->row, disk->row, likeness, keep_chosen) &&
                    !is_taken(first, end, other->name)) {
                    disk->earlier = other;
                    TEXT_COPY(disk->name, other->name);
                }
    for (struct named_disk *disk = first; disk < end; disk++) {
        if (disk->earlier)
            continue;
        if (is_taken(all, first, disk->row->id))
            TEXT_FORMAT(disk->name, "%.100s#%zu", disk->row->id, disk->file + 1);
        else
            TEXT_COPY(disk->name, disk->row->id);
    }
}

named_disk_list disks_named(const struct document *files, size_t count, bool keep_chosen)
{
    named_disk_list disks = {0};
    for (size_t file = 0; file < count; file++)
        FOR_EACH (const struct result, row, files[file].results)
            if (!find_disk(&disks, file, row->id))
                *LIST_ADD(disks) = (struct named_disk){.row = row, .file = file};
    for (size_t first = 0, end = 0; first < disks.count; first = end) {
        while (end < disks.count && disks.items[end].file == disks.items[first].file)
            end++;
        name_file(disks.items, disks.items + first, disks.items + end, keep_chosen);
    }
    return disks;
}

void disks_note_changes(const named_disk_list *disks, const char *const *paths, message_list *notes)
{
    FOR_EACH (const struct named_disk, disk, *disks) {
        if (!disk->earlier)
            continue;
        const struct result *now = disk->row, *then = disk->earlier->row;
        const char *path = paths[disk->file], *earlier_path = paths[disk->earlier->file];
        if (!text_equal(now->id, then->id))
            message_add(notes, "%s in %s is %s in %s: both have the serial %s", now->id, path,
                        then->id, earlier_path, now->target.serial);
        else if (*now->target.serial && *then->target.serial &&
                 !text_equal(now->target.serial, then->target.serial))
            message_add(notes, "%s is not one disk: it has the serial %s in %s, and %s in %s",
                        now->id, then->target.serial, earlier_path, now->target.serial, path);
    }
}
