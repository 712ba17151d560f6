/* Linux: a Btrfs and its devices, from /sys/fs/btrfs. */
#include "platform/linux/layers.h"

#ifdef __linux__
#include <stdlib.h>

/* Btrfs places each extent by itself, so no placement holds for a whole file. */
static void read_profile(const struct sysfs *system, struct layer *layer)
{
    static const char *const profiles[] = {"single",  "dup",    "raid0", "raid1", "raid1c3",
                                           "raid1c4", "raid10", "raid5", "raid6"};
    struct sysfs data = sysfs_child(system, "allocation/data");
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (sysfs_has(&data, profiles[i]))
            TEXT_COPY(layer->level, layer->level[0] ? "mixed" : profiles[i]);
}

static void count_missing(const struct sysfs *system, struct layer *layer)
{
    struct sysfs all = sysfs_child(system, "devinfo");
    entry_list names = {0};
    directory_entries(all.path, &names);
    layer->slots = (uint32_t)names.count;
    FOR_EACH (const struct entry_name, name, names) {
        struct sysfs device = sysfs_child(&all, name->text);
        layer->missing += sysfs_number(&device, "missing") != 0;
    }
    free(names.items);
}

static void describe_if_it_has(const struct sysfs *system, dev_t device, struct layer *layer)
{
    struct sysfs devices = sysfs_child(system, "devices");
    entry_list names = {0};
    bool has = false;
    sorted_entries(devices.path, &names);
    FOR_EACH (const struct entry_name, name, names) {
        struct sysfs directory = sysfs_child(&devices, name->text);
        struct layer *member = LIST_ADD(layer->members);
        member->role = ROLE_DATA;
        TEXT_COPY(member->name, name->text);
        SYSFS_TEXT(&directory, "dev", member->number);
        has |= layer_device(member) == device;
    }
    free(names.items);
    if (!has) {
        schema_free(&layer_schema, layer);
        return;
    }
    layer->kind = LAYER_BTRFS;
    TEXT_COPY(layer->name, "btrfs");
    SYSFS_TEXT(system, "label", layer->label);
    read_profile(system, layer);
    count_missing(system, layer);
}

void btrfs_describe(dev_t device, struct layer *layer)
{
    const struct sysfs all = {"/sys/fs/btrfs"};
    entry_list systems = {0};
    directory_entries(all.path, &systems);
    for (size_t i = 0; i < systems.count && layer->kind != LAYER_BTRFS; i++) {
        struct sysfs system = sysfs_child(&all, systems.items[i].text);
        describe_if_it_has(&system, device, layer);
    }
    free(systems.items);
}
#endif
