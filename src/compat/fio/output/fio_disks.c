#include "compat/fio/output/fio_disks.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"

static size_t place_of(fio_disk_list *disks, const char *name)
{
    for (size_t i = 0; i < disks->count; i++)
        if (text_equal(disks->items[i].counters.name, name))
            return i;
    struct fio_disk *disk = LIST_ADD(*disks);
    TEXT_COPY(disk->counters.name, name);
    return disks->count - 1;
}

/* The jobs of a phase each saw all that their disk did, so one speaks for them. */
static size_t count_once(fio_disk_list *disks, const struct disk_counters *counters)
{
    size_t place = place_of(disks, counters->name);
    struct fio_disk *disk = &disks->items[place];
    if (disk->turn != disks->turn)
        disk_counters_add(&disk->counters, counters, 1);
    disk->turn = disks->turn;
    return place;
}

static struct disk_counters counters_of(const struct member_figures *member)
{
    const struct layer_counters *did = &member->did;
    struct disk_counters counters = {.reads = did->read.requests,
                                     .writes = did->write.requests,
                                     .read_merges = did->read.merges,
                                     .write_merges = did->write.merges,
                                     .read_ms = did->read.ns / NS_PER_MS,
                                     .write_ms = did->write.ns / NS_PER_MS,
                                     .queued_ms = did->queued_ns / NS_PER_MS,
                                     .busy_ms = did->busy_ns / NS_PER_MS,
                                     .clock_ms = did->clock_ns / NS_PER_MS};
    TEXT_COPY(counters.name, member->name);
    return counters;
}

static void add_member(struct fio_disk *volume, size_t place)
{
    FOR_EACH (const size_t, known, volume->members)
        if (*known == place)
            return;
    *LIST_ADD(volume->members) = place;
}

/* fio shows a partition as its whole disk. */
static void add_members(fio_disk_list *disks, size_t top, const struct result *result)
{
    layer_list layers = stack_layers(result->target.stack);
    size_t *volume_at = memory_zeroed(layers.count + 1, sizeof *volume_at); /* by depth */
    volume_at[0] = top;
    FOR_EACH (const struct stack_entry, entry, layers) {
        const struct member_figures *member = member_named(&result->members, entry->layer->name);
        size_t volume = volume_at[entry->depth], place = volume;
        if (member && entry->layer->kind != LAYER_PARTITION) {
            struct disk_counters counters = counters_of(member);
            place = count_once(disks, &counters);
        }
        if (place != volume)
            add_member(&disks->items[volume], place);
        volume_at[entry->depth + 1] = place;
    }
    free(volume_at);
    free(layers.items);
}

void fio_disks_add(fio_disk_list *disks, const struct result *result)
{
    if (!result->disk.name[0])
        return;
    disks->turn += result->phase == 0 || result->phase != disks->phase;
    disks->phase = result->phase;
    add_members(disks, count_once(disks, &result->disk), result);
}

void fio_disks_free(fio_disk_list *disks)
{
    FOR_EACH (struct fio_disk, disk, *disks)
        free(disk->members.items);
    free(disks->items);
}

struct fio_disk_figures fio_disk_own(const struct fio_disk *disk)
{
    const struct disk_counters *did = &disk->counters;
    return (struct fio_disk_figures){
        {did->reads, did->writes},
        {did->read_merges, did->write_merges},
        {did->read_ms, did->write_ms},
        did->queued_ms,
        did->clock_ms ? fmin(100, 100 * (double)did->busy_ms / (double)did->clock_ms) : 0};
}

struct fio_disk_figures fio_disk_aggregate(const fio_disk_list *disks, const struct fio_disk *disk)
{
    struct fio_disk sum = {0};
    double most_pct = 0;
    FOR_EACH (const size_t, place, disk->members) {
        disk_counters_add(&sum.counters, &disks->items[*place].counters, 1);
        most_pct = fmax(most_pct, fio_disk_own(&disks->items[*place]).util_pct);
    }
    struct fio_disk_figures mean = fio_disk_own(&sum);
    for (size_t i = 0; i < COUNT_OF(mean.ios); i++) {
        mean.ios[i] /= disk->members.count;
        mean.merges[i] /= disk->members.count;
        mean.ticks[i] /= disk->members.count;
    }
    mean.in_queue /= disk->members.count;
    mean.util_pct = most_pct;
    return mean;
}
