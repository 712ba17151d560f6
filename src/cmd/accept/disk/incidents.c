/* Why a run stopped: the disk died, hung or vanished, or the host let it down. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "cmd/accept/disk/disk_run.h"

/* A disk that is unplugged fails every I/O for a moment before the system removes it. */
#define REMOVAL_NS NS_PER_S
#define REMOVAL_LOOKS 20

static bool is_gone(const struct target *target)
{
    struct stat node;
    if (target->guard_fd < 0 || fstat(target->guard_fd, &node) != 0)
        return false;
    off_t size = S_ISBLK(node.st_mode) ? lseek(target->guard_fd, 0, SEEK_END) : node.st_size;
    return (S_ISBLK(node.st_mode) || S_ISREG(node.st_mode)) && size >= 0 &&
           (uint64_t)size < target->offset + target->size;
}

static bool has_vanished(const struct disk_run *disk)
{
    for (unsigned looks = 0; !disk->shared->counts.vanished && !is_gone(&disk->target); looks++) {
        if (!disk->shared->counts.dead || looks == REMOVAL_LOOKS)
            return false;
        clock_sleep(REMOVAL_NS / REMOVAL_LOOKS);
    }
    return true;
}

static void add_incident(struct disk_run *disk)
{
    remark_list *incidents = &disk->state->incidents;
    incidents->count += incidents->count < MOST_INCIDENTS;
    TEXT_FORMAT(incidents->items[incidents->count - 1].message, "%s, in the %s phase: %s",
                date_label(clock_unix_ns() / NS_PER_S).text, step_names[disk->state->step],
                disk->shared->error.message);
    disk->shared->incident = true;
}

static void explain_host_error(struct error *error)
{
    if (error->code == ENOSPC || error->code == EDQUOT)
        error_prefix(error, "out of space, as in a full thin pool or file system: ");
    else if (error->code == ECANCELED)
        error_append(error, "; io_uring could not start a thread: raise the limit on processes "
                            "(ulimit -u), or use --engine sync");
}

void disk_record_stop(struct disk_run *disk)
{
    struct accept_state *state = disk->state;
    struct error *error = &disk->shared->error;
    if (disk->target.hung) {
        add_incident(disk);
        if (state->max_latency_ns && !state->failure[0])
            TEXT_FORMAT(state->failure, "an I/O never ended, and --max-latency is %s",
                        latency_label((double)state->max_latency_ns).text);
    } else if (has_vanished(disk)) {
        disk->shared->counts.dead = false;
        error_prefix(error, "the disk has vanished or shrunk: ");
        add_incident(disk);
    } else if (disk->shared->counts.dead) {
        error_prefix(error, "the disk is dead, failing every %s: ",
                     io_op_name(disk->shared->counts.dead_to));
        TEXT_COPY(state->failure, error->message);
        state->failure_in_doubt = false;
        disk->shared->failure = true;
    } else {
        disk->shared->failure = disk->shared->counts.flush_failed;
        explain_host_error(error);
    }
}
