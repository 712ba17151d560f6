/* Linux: a device-mapper volume. Only root may ask for its table. */
#include "platform/linux/layers.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "platform/linux/dm_table.h"

#define FIRST_ANSWER_BYTES (16 * KIB)
#define MOST_ANSWER_BYTES (64 * MIB)

typedef void segment_reader(struct dm_table *table, const struct dm_segment *segment);

static void read_segments(struct dm_ioctl *answer, size_t size, segment_reader *reader,
                          struct dm_table *table)
{
    struct dm_target_spec target = {0};
    for (uint32_t i = 0; i < answer->target_count; i++) {
        size_t at = (size_t)answer->data_start + target.next;
        if (at + sizeof target >= size)
            return;
        memcpy(&target, (char *)answer + at, sizeof target);
        target.target_type[sizeof target.target_type - 1] = '\0';
        reader(table,
               &(struct dm_segment){target.sector_start * 512, target.length * 512,
                                    target.target_type, (char *)answer + at + sizeof target});
    }
}

/* Returns an errno. The table of an encrypted volume may hold its key, so both sides wipe it. */
static int ask(int control, uint32_t flags, segment_reader *reader, struct dm_table *table)
{
    int code = ENOBUFS;
    for (size_t size = FIRST_ANSWER_BYTES; code == ENOBUFS && size <= MOST_ANSWER_BYTES;
         size *= 4) {
        struct dm_ioctl *call = memory_zeroed(1, size + 1);
        *call = (struct dm_ioctl){.version = {DM_VERSION_MAJOR},
                                  .data_size = (uint32_t)size,
                                  .data_start = sizeof *call,
                                  .flags = flags | DM_NOFLUSH_FLAG | DM_SECURE_DATA_FLAG};
        TEXT_COPY(call->name, table->layer->label);
        code = syscall(SYS_ioctl, control, DM_TABLE_STATUS, call) != 0 ? errno
               : call->flags & DM_BUFFER_FULL_FLAG                     ? ENOBUFS
                                                                       : 0;
        if (code == 0)
            read_segments(call, size, reader, table);
        explicit_bzero(call, size);
        free(call);
    }
    return code;
}

/* Returns an errno. */
static int read_table(struct layer *layer)
{
    struct dm_table table = {.layer = layer};
    int control = open("/dev/mapper/control", O_RDONLY | O_CLOEXEC);
    if (control < 0)
        return errno;
    int code = ask(control, DM_STATUS_TABLE_FLAG, dm_table_add, &table);
    if (code == 0 && dm_table_wants_status(&table))
        code = ask(control, 0, dm_table_add_status, &table);
    dm_table_free(&table);
    close(control);
    return code;
}

void dm_describe(const struct sysfs *device, struct layer *layer)
{
    char uuid[DM_UUID_LEN];
    TEXT_COPY(layer->state, sysfs_number(device, "dm/suspended") ? "suspended" : "active");
    int code = read_table(layer);
    if (code == EACCES || code == EPERM)
        TEXT_COPY(layer->unseen, "its layout and health, which only root may ask for");
    else if (code != 0)
        TEXT_FORMAT(layer->unseen, "its layout and health (/dev/mapper/control: %s)",
                    strerror(code));
    /* The program that made it leaves its mark there. */
    if (layer->level[0] || !SYSFS_TEXT(device, "dm/uuid", uuid))
        return;
    if (text_starts_with(uuid, "CRYPT-LUKS") || text_starts_with(uuid, "CRYPT-PLAIN")) {
        TEXT_COPY(layer->level, "crypt");
    } else if (text_starts_with(uuid, "mpath-")) {
        TEXT_COPY(layer->level, "multipath");
        layer->placement = PLACEMENT_MULTIPATH;
    }
}
#endif
