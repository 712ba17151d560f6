#include "cmd/accept/disk/incidents.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"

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
    struct accept_state *state = disk->state;
    state->incidents.count += state->incidents.count < MOST_INCIDENTS;
    TEXT_FORMAT(state->incidents.items[state->incidents.count - 1].message,
                "%s, in the %s phase: %s", date_label(clock_unix_ns() / NS_PER_S).text,
                step_names[state->step], disk->shared->error.message);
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

void disk_note_early_error(struct disk_run *disk, const struct io *failure)
{
    struct error error;
    if (failure->length > 0 && !io_fail(failure, disk->id, &error))
        TEXT_COPY(disk->state->excused, error.message);
}

static bool overlap(struct span a, struct span b)
{
    return a.offset < span_end(b) && b.offset < span_end(a);
}

bool disk_may_be_torn(const struct accept_state *state, struct span span)
{
    if (state_writes(state) && state->step <= STEP_WRITE)
        return span.offset >= state->range.offset + state->position;
    if (state->step == STEP_SPEED || state->step == STEP_RESTORE)
        return overlap(span, state_window(state));
    if (state->step != STEP_RANDOM && state->step != STEP_PUT_BACK)
        return state->step == STEP_FINISH;
    struct layout slots = disk_random_slots(state, state->slots_dirty);
    for (uint64_t i = state->flushed / state->slot; i < slots.count; i++)
        if (overlap(span, layout_piece(&slots, i)))
            return true;
    return false;
}

/* A run that writes holds against the disk only what it has flushed: writing may heal the rest. */
void disk_record_unreadable(struct disk_run *disk, const struct survey *survey)
{
    struct accept_state *state = disk->state;
    bool writes = state_writes(state);
    struct span answerable = state->range;
    if (writes && state->step <= STEP_WRITE)
        answerable.length = state->position;
    for (size_t i = 0; i < survey->unreadable_count && state->step != STEP_DONE; i++) {
        struct fault fault = survey->unreadable[i];
        uint64_t from = max_u64(fault.offset, answerable.offset);
        uint64_t to = min_u64(fault_end(&fault), span_end(answerable));
        if (from >= to || disk_may_be_torn(state, (struct span){from, to - from}))
            from = to = fault.offset;
        if (to - from < fault.length)
            disk_note_early_error(disk, &survey->counts.failure);
        fault.offset = from;
        fault.length = to - from;
        fault.after_break = writes;
        faults_add(&state->faults, fault);
    }
}
