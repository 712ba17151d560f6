#include "platform/linux/overlap.h"

#ifdef __linux__
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "platform/linux/layers.h"
#include "platform/linux/mount_table.h"
#include "platform/linux/nvme_node.h"

struct disk {
    struct sysfs directory;
    dev_t number;
    /* Of a loop device: */
    char *backing_path;
    struct stat backing; /* st_mode is 0 if the file cannot be reached by that name */
    uint64_t from, to;
};

struct search {
    LIST(struct disk) disks;
    overlap_list *overlaps;
    struct usage *usage;
};

const struct overlap *overlaps_match(const overlap_list *overlaps, const struct stat *node)
{
    FOR_EACH (const struct overlap, overlap, *overlaps)
        if (node_same(&overlap->node, node))
            return overlap;
    return NULL;
}

static void read_loop(struct disk *disk, struct usage *usage)
{
    char path[TABLE_PATH_LIMIT];
    if (!SYSFS_TEXT(&disk->directory, "loop/backing_file", path)) {
        if (errno != ENOENT && errno != ENODEV)
            usage_doubt(usage, errno, "the loop devices");
        return;
    }
    struct buffer copy = {0};
    buffer_add(&copy, path);
    disk->backing_path = copy.data;
    if (stat_cached(path, &disk->backing) != 0)
        disk->backing = (struct stat){0};
    disk->from = sysfs_number(&disk->directory, "loop/offset");
    uint64_t limit = sysfs_number(&disk->directory, "loop/sizelimit");
    disk->to = limit ? disk->from + limit : UINT64_MAX;
}

static void read_disks(struct search *search)
{
    const struct sysfs all = {"/sys/block"};
    entry_list names = {0};
    int code = directory_entries(all.path, &names);
    if (code != 0)
        usage_doubt(search->usage, code, "the disks in /sys/block");
    FOR_EACH (const struct entry_name, name, names) {
        struct disk disk = {.directory = sysfs_child(&all, name->text)};
        if (text_starts_with(name->text, "loop")) {
            read_loop(&disk, search->usage);
            if (!disk.backing_path)
                continue;
        }
        disk.number = sysfs_device_number(&disk.directory);
        *LIST_ADD(search->disks) = disk;
    }
    free(names.items);
}

static void add(struct search *search, struct stat node, const char *relation, const char *path,
                bool probe)
{
    if (overlaps_match(search->overlaps, &node))
        return;
    struct overlap *overlap = LIST_ADD(*search->overlaps);
    overlap->node = node;
    overlap->probe = probe;
    if (relation)
        TEXT_FORMAT(overlap->via, "%s %.256s is ", relation, path);
}

static void add_block(struct search *search, const struct sysfs *device, const char *relation,
                      bool probe)
{
    char path[PATH_LIMIT];
    struct stat node = {.st_mode = S_IFBLK, .st_rdev = sysfs_device_number(device)};
    sysfs_node_path(device, path, sizeof path);
    if (node.st_rdev != 0)
        add(search, node, relation, path, probe);
}

static void add_partitions(struct search *search, const struct sysfs *disk, const char *relation)
{
    entry_list names = {0};
    int code = directory_entries(disk->path, &names);
    if (code != 0 && code != ENOENT)
        usage_doubt(search->usage, code, "its partitions");
    FOR_EACH (const struct entry_name, name, names) {
        struct sysfs child = sysfs_child(disk, name->text);
        if (sysfs_number(&child, "partition"))
            add_block(search, &child, relation, false);
    }
    free(names.items);
}

static void add_same_disk(struct search *search, const struct disk *same)
{
    add_block(search, &same->directory, "the same disk as", true);
    add_partitions(search, &same->directory, "the same disk's partition");
}

static void add_other_paths(struct search *search, const struct sysfs *disk, dev_t number)
{
    FOR_EACH (const struct disk, same, search->disks)
        if (same->number != number && same->number != 0 &&
            sysfs_same_disk(disk, &same->directory) && !sysfs_number(&same->directory, "hidden"))
            add_same_disk(search, same);
}

/* Adds what shares a block device's sectors. */
static void add_overlapping(struct search *search, dev_t number)
{
    struct sysfs device = sysfs_block(number), disk = sysfs_whole_disk(&device);
    dev_t whole = sysfs_device_number(&disk), generic = nvme_node_beside(&disk);
    if (whole == 0)
        usage_doubt(search->usage, ENOENT, "its entry in /sys/dev/block");
    else if (whole == number)
        add_partitions(search, &disk, "its partition");
    else
        add_block(search, &disk, "its disk", false);
    if (generic != 0)
        add(search, (struct stat){.st_mode = S_IFCHR, .st_rdev = generic}, NULL, NULL, false);
    add_other_paths(search, &disk, whole);
}

static void report_loops_above(struct search *search)
{
    FOR_EACH (const struct disk, loop, search->disks) {
        const struct overlap *under = overlaps_match(search->overlaps, &loop->backing);
        char path[PATH_LIMIT];
        if (!under)
            continue;
        sysfs_node_path(&loop->directory, path, sizeof path);
        usage_found(search->usage, "%sbacking the loop device %s", under->via, path);
    }
}

static bool loops_overlap(const struct disk *a, const struct disk *b)
{
    if (!b->backing_path || a == b || a->to <= b->from || b->to <= a->from)
        return false;
    return a->backing.st_mode ? node_same(&a->backing, &b->backing)
                              : text_equal(a->backing_path, b->backing_path);
}

/* Adds a loop device's backing file, and the other loop devices on the same part of it. */
static void add_beside_loop(struct search *search, dev_t number)
{
    FOR_EACH (const struct disk, loop, search->disks) {
        if (loop->number != number || !loop->backing_path)
            continue;
        FOR_EACH (const struct disk, other, search->disks)
            if (loops_overlap(loop, other))
                add_same_disk(search, other);
        if (loop->backing.st_mode)
            add(search, loop->backing, "its backing file", loop->backing_path,
                S_ISBLK(loop->backing.st_mode));
    }
}

static void add_under_loops(struct search *search, dev_t device)
{
    struct layer top = {0};
    stack_of_device(device, STACK_SAME_BYTES, &top);
    for (const struct layer *layer = &top; layer; layer = layer->members.items) {
        add_beside_loop(search, layer_device(layer));
        if (layer->kind == LAYER_LOOP && layer->members.count > 0)
            add_overlapping(search, layer_device(layer->members.items));
    }
    schema_free(&layer_schema, &top);
}

static void free_disks(struct search *search)
{
    FOR_EACH (struct disk, each, search->disks)
        free(each->backing_path);
    free(search->disks.items);
}

void overlaps_list_backing(struct string_map *nodes, struct usage *usage)
{
    struct search search = {.usage = usage};
    read_disks(&search);
    FOR_EACH (const struct disk, disk, search.disks)
        *node_entry(nodes, &disk->backing) = 1;
    free_disks(&search);
}

void overlaps_find(const struct stat *target, overlap_list *overlaps, struct usage *usage)
{
    struct search search = {.overlaps = overlaps, .usage = usage};
    read_disks(&search);
    add(&search, *target, NULL, NULL, S_ISBLK(target->st_mode));
    if (S_ISBLK(target->st_mode))
        add_overlapping(&search, target->st_rdev);
    report_loops_above(&search);
    if (S_ISBLK(target->st_mode))
        add_under_loops(&search, target->st_rdev);
    free_disks(&search);
}
#endif
