/* Linux: the walk from a file or device down to its disks. */
#include "platform/stack.h"

#ifdef __linux__
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "base/string_map.h"
#include "base/units.h"
#include "platform/linux/file_system.h"
#include "platform/linux/layers.h"
#include "platform/linux/mount_table.h"

#define MOST_UNSTORED_DEPTH 64

struct walk {
    enum stack_detail detail;
    struct string_map seen;
};

/* The paths to an NVMe namespace have no number. */
struct sysfs layer_directory(const struct layer *layer)
{
    struct sysfs directory;
    if (layer->number[0])
        TEXT_FORMAT(directory.path, "/sys/dev/block/%s", layer->number);
    else
        TEXT_FORMAT(directory.path, "/sys/block/%s", layer->name);
    return directory;
}

dev_t layer_device(const struct layer *layer)
{
    return device_number_from(layer->number);
}

bool kernel_is_at_least(unsigned long version, unsigned long patch_level)
{
    struct utsname kernel;
    char *rest;
    if (uname(&kernel) != 0)
        return true;
    unsigned long first = strtoul(kernel.release, &rest, 10);
    return first > version ||
           (first == version && *rest && strtoul(rest + 1, NULL, 10) >= patch_level);
}

static void set_number(struct layer *layer, dev_t device)
{
    TEXT_FORMAT(layer->number, "%u:%u", major(device), minor(device));
}

/* The files of Btrfs bear numbers that no device has, so there the mount tells. */
static void set_holder(const struct stat *file, const struct mount_entry *mount,
                       struct layer *layer)
{
    struct stat source;
    if (major(file->st_dev) != 0)
        set_number(layer, file->st_dev);
    else if (mount && text_equal(mount->type, "btrfs") && stat(mount->source, &source) == 0)
        btrfs_describe(source.st_rdev, layer);
}

static void add_sole_member(const struct layer *member, uint64_t offset, struct layer *layer)
{
    struct layer *added = LIST_ADD(layer->members);
    *added = *member;
    added->role = ROLE_DATA;
    added->offset_bytes = offset;
    added->used_bytes = layer->size_bytes;
    layer->placement = PLACEMENT_LINEAR;
}

static void describe_partition(const struct sysfs *device, struct layer *layer)
{
    struct sysfs whole = sysfs_child(device, "..");
    struct layer disk = {0};
    if (SYSFS_TEXT(&whole, "dev", disk.number))
        add_sole_member(&disk, sysfs_number(device, "start") * 512, layer);
}

static void describe_loop(const struct walk *walk, const struct sysfs *device, struct layer *layer)
{
    char path[TABLE_PATH_LIMIT];
    struct stat backing;
    struct mount_entry mount;
    struct layer under = {0};
    SYSFS_TEXT(device, "loop/backing_file", path);
    bool found = stat_cached(path, &backing) == 0;
    if (found && S_ISBLK(backing.st_mode)) {
        set_number(&under, backing.st_rdev);
        add_sole_member(&under, sysfs_number(device, "loop/offset"), layer);
        return;
    }
    buffer_add(&layer->backing_file, path);
    if (!found)
        TEXT_COPY(layer->unseen, "the disk under its file, which cannot be reached by that name");
    if (!found || walk->detail == STACK_SAME_BYTES)
        return;
    bool mounted = major(backing.st_dev) == 0 && mount_of_path(path, &mount);
    set_holder(&backing, mounted ? &mount : NULL, &under);
    if (under.number[0] || under.name[0])
        *LIST_ADD(layer->members) = under;
}

/* The path to nvme0n1 through the controller nvme2 is nvme0c2n1. */
static void add_nvme_paths(const struct sysfs *device, struct layer *layer)
{
    const int prefix = (int)strlen("nvme");
    const char *ending = strrchr(layer->name, 'n');
    entry_list names = {0};
    sorted_entries(sysfs_child(device, "device").path, &names);
    FOR_EACH (const struct entry_name, name, names) {
        struct layer path = {.role = ROLE_PATH};
        if (!text_starts_with(name->text, "nvme"))
            continue;
        TEXT_FORMAT(path.name, "%.*sc%s%s", (int)(ending - layer->name), layer->name,
                    name->text + prefix, ending);
        struct sysfs directory = layer_directory(&path);
        if (!sysfs_has(&directory, "size"))
            continue;
        SYSFS_TEXT(&directory, "ana_state", path.state);
        *LIST_ADD(layer->members) = path;
    }
    free(names.items);
    if (layer->members.count > 0) {
        layer->kind = LAYER_NVME_MULTIPATH;
        layer->placement = PLACEMENT_MULTIPATH;
        SYSFS_TEXT(device, "device/iopolicy", layer->layout);
    }
}

/* Those that the layer's own tables left out, or all where they cannot be read. */
static void add_other_members(const struct sysfs *device, struct layer *layer)
{
    struct sysfs below = sysfs_child(device, "slaves");
    struct string_map listed = {0};
    entry_list names = {0};
    FOR_EACH (const struct layer, member, layer->members)
        *string_map_at(&listed, "%s", member->number) = 1;
    sorted_entries(below.path, &names);
    FOR_EACH (const struct entry_name, name, names) {
        struct sysfs directory = sysfs_child(&below, name->text);
        struct layer member = {.role = layer->placement == PLACEMENT_MULTIPATH ? ROLE_PATH
                                                                               : ROLE_UNKNOWN};
        TEXT_COPY(member.name, name->text);
        SYSFS_TEXT(&directory, "dev", member.number);
        if (!*string_map_at(&listed, "%s", member.number))
            *LIST_ADD(layer->members) = member;
    }
    free(names.items);
    string_map_free(&listed);
}

static void read_queue(const struct sysfs *device, struct layer *layer)
{
    struct queue_settings *queue = &layer->queue;
    char schedulers[160];
    SYSFS_TEXT(device, "queue/scheduler", schedulers);
    const char *chosen = strchr(schedulers, '[');
    if (chosen) {
        TEXT_FORMAT(queue->scheduler, "%.*s", (int)strcspn(chosen + 1, "]"), chosen + 1);
        queue->requests = (uint32_t)sysfs_number(device, "queue/nr_requests");
    }
    queue->depth = (uint32_t)sysfs_number(device, "device/queue_depth");
    queue->max_request_bytes = sysfs_number(device, "queue/max_sectors_kb") * KIB;
    queue->read_ahead_bytes = sysfs_number(device, "queue/read_ahead_kb") * KIB;
    queue->no_merges = sysfs_number(device, "queue/nomerges") == 2;
    /* Before Linux 6.5, device-mapper counts though it says that it does not. */
    queue->uncounted = !sysfs_number(device, "queue/iostats") &&
                       (layer->kind != LAYER_DM || kernel_is_at_least(6, 5));
    SYSFS_TEXT(device, "queue/write_cache", layer->write_cache);
}

static void identify_disk(const struct sysfs *device, struct layer *layer)
{
    struct target_facts facts = {0};
    sysfs_describe_hardware(device, &facts);
    TEXT_COPY(layer->model, facts.model);
    TEXT_COPY(layer->serial, facts.serial);
    TEXT_COPY(layer->firmware, facts.firmware);
    layer->rotational = facts.rotational;
    link_describe(device, &layer->link);
}

static enum layer_kind kind_of(const struct sysfs *device)
{
    return sysfs_has(device, "partition") ? LAYER_PARTITION
           : sysfs_has(device, "loop")    ? LAYER_LOOP
           : sysfs_has(device, "md")      ? LAYER_MD
           : sysfs_has(device, "dm")      ? LAYER_DM
                                          : LAYER_DISK;
}

static void describe_volume(const struct walk *walk, const struct sysfs *device,
                            struct layer *layer)
{
    if (layer->kind == LAYER_MD)
        md_describe(device, layer);
    else if (layer->kind == LAYER_DM)
        dm_describe(device, layer);
    else if (layer->kind == LAYER_DISK && layer->number[0] && text_starts_with(layer->name, "nvme"))
        add_nvme_paths(device, layer);
    add_other_members(device, layer);
    if (layer->kind == LAYER_DISK && layer->members.count > 0)
        layer->kind = LAYER_UNKNOWN; /* such as bcache */
    if (layer->kind == LAYER_DISK && walk->detail == STACK_FULL)
        identify_disk(device, layer);
    read_queue(device, layer);
}

static void describe_device(struct walk *walk, struct layer *layer)
{
    char path[PATH_LIMIT];
    struct sysfs device = layer_directory(layer);
    if (!sysfs_has(&device, ".")) {
        if (!layer->name[0])
            TEXT_COPY(layer->name, layer->number);
        TEXT_COPY(layer->unseen, "all of it, since it has no entry in /sys");
        return;
    }
    if (sysfs_node_path(&device, path, sizeof path) || !layer->name[0])
        TEXT_COPY(layer->name, text_base_name(path));
    layer->kind = kind_of(&device);
    layer->size_bytes = sysfs_number(&device, "size") * 512;
    if (layer->kind == LAYER_DM)
        SYSFS_TEXT(&device, "dm/name", layer->label);
    layer->repeated = (*string_map_at(&walk->seen, "%s", device.path))++ > 0;
    if (layer->repeated && layer->kind != LAYER_DISK)
        return;
    if (layer->kind == LAYER_PARTITION)
        describe_partition(&device, layer);
    else if (layer->kind == LAYER_LOOP)
        describe_loop(walk, &device, layer);
    if (layer->kind != LAYER_PARTITION && walk->detail != STACK_SAME_BYTES)
        describe_volume(walk, &device, layer);
}

static void drop_members(struct layer *layer)
{
    FOR_EACH (struct layer, member, layer->members)
        schema_free(&layer_schema, member);
    free(layer->members.items);
    memset(&layer->members, 0, sizeof layer->members);
}

static void descend(struct walk *walk, unsigned depth, struct layer *layer)
{
    unsigned most = walk->detail == STACK_FULL ? STACK_MOST_DEPTH : MOST_UNSTORED_DEPTH;
    if (layer->kind != LAYER_BTRFS)
        describe_device(walk, layer);
    if (!layer->repeated && depth == most && layer->members.count > 0)
        TEXT_FORMAT(layer->unseen, "its members, since only %u layers are followed", most);
    if (layer->repeated || depth == most)
        drop_members(layer);
    FOR_EACH (struct layer, member, layer->members)
        descend(walk, depth + 1, member);
}

static void walk_from(enum stack_detail detail, struct layer *top)
{
    struct walk walk = {.detail = detail};
    if (top->number[0] || top->name[0])
        descend(&walk, 1, top);
    if (top->kind == LAYER_UNKNOWN && top->unseen[0])
        schema_free(&layer_schema, top);
    string_map_free(&walk.seen);
}

void stack_of_device(dev_t device, enum stack_detail detail, struct layer *top)
{
    set_number(top, device);
    walk_from(detail, top);
}

void stack_of_descriptor(int fd, enum stack_detail detail, struct layer *top)
{
    struct stat node;
    struct mount_entry mount;
    if (fstat(fd, &node) != 0 || S_ISCHR(node.st_mode))
        return;
    if (S_ISBLK(node.st_mode))
        set_number(top, node.st_rdev);
    else
        set_holder(&node,
                   major(node.st_dev) == 0 && mount_of_descriptor(fd, &mount) ? &mount : NULL, top);
    walk_from(detail, top);
}

void platform_stack(int fd, const struct target_facts *facts, struct layer *top)
{
    (void)facts;
    stack_of_descriptor(fd, STACK_FULL, top);
}
#endif
