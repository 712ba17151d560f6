#include "phase/verify/verifier.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/terms.h"
#include "data/data_record.h"
#include "process/process.h"

#define SLEEP_FOR_EACH_BLOCKER_NS (5 * NS_PER_US)
#define MOST_SLEEP_NS NS_PER_MS
#define SLEEP_SHARE 8

struct verifier {
    struct verified_job *job;
    struct worker_checks *own;
    load_files files;
    unsigned first_part;
    uint32_t current; /* of the job's files; the next two and the check are that one's */
    struct verified_file *file;
    unsigned data_kind;
    struct queued_io *queued;
    struct queued_io *waiting; /* or NULL */
    struct verified_file *waited_for;
    unsigned blockers; /* of that, when last seen */
    uint64_t blockers_since;
    struct read_check check;
    struct history_extent *extents; /* of the read in hand */
    struct data_pattern required;
};

struct verified_job *verified_job_open(const struct job *job, verified_parts parts,
                                       struct error *error)
{
    size_t size = sizeof(struct verified_job) +
                  job->load.workers *
                      (sizeof(struct worker_checks) + job->load.depth * sizeof(struct queued_io));
    struct verified_job *verified = process_map_shared(size, error);
    if (!verified) {
        free(parts.items);
        return NULL;
    }
    verified->parts = parts;
    verified->size = size;
    verified->queued = (void *)&verified->of[job->load.workers];
    fault_log_init(&verified->log);
    fault_log_init(&verified->other_failures);
    return verified;
}

void verified_job_close(struct verified_job *verified)
{
    if (!verified)
        return;
    free(verified->parts.items);
    process_unmap(verified, verified->size);
}

void verify_aim(struct read_check *check, const struct verified_file *file)
{
    check->history = &file->history;
    check->block = file->block;
    check->trims_to_zeros = file->trims_to_zeros;
    check->base = file->base;
}

void verified_job_finish(struct verified_job *verified, unsigned workers,
                         struct verification *counts)
{
    struct run_table runs = {0};
    for (unsigned i = 0; i < workers; i++) {
        verification_add(counts, &verified->of[i].counts);
        run_table_merge(&runs, &verified->of[i].runs);
    }
    struct read_check check = {
        .log = &verified->log, .counts = counts, .runs = &runs, .strays = &verified->strays};
    verify_aim(&check, verified->parts.items->file);
    read_check_strays(&check);
}

static void turn_to_file(struct verifier *verifier, uint32_t index)
{
    const struct verified_part *part = &verifier->job->parts.items[verifier->first_part + index];
    verifier->current = index;
    verifier->file = part->file;
    verifier->data_kind = part->data_kind;
    verify_aim(&verifier->check, part->file);
    if (verifier->files.count && verifier->required.record)
        verifier->required.origin = verifier->files.items[index].range.offset;
}

/* A stray does not say which file it is in, but scratch files have no earlier data anyway. */
static enum earlier_data earlier_data_of(const struct job *job)
{
    return job->load.verify_earlier              ? EARLIER_REQUIRED
           : job_writes(job) || job->files.count ? EARLIER_IGNORED
                                                 : EARLIER_POSSIBLE;
}

struct verifier *verifier_open(struct verified_job *verified, const struct job *job,
                               unsigned worker)
{
    size_t most_blocks = 0;
    FOR_EACH (const struct verified_part, part, verified->parts)
        most_blocks =
            (size_t)max_u64(most_blocks, job->record_max >> part->file->history.block_shift);
    struct verifier *verifier = memory_zeroed(1, sizeof *verifier);
    *verifier = (struct verifier){
        .job = verified,
        .own = &verified->of[worker],
        .files = job->files,
        .first_part = job->load.file_per_worker ? worker : 0,
        .queued = &verified->queued[(size_t)worker * job->load.depth],
        .check = {.log = &verified->log,
                  .counts = &verified->of[worker].counts,
                  .runs = &verified->of[worker].runs,
                  .strays = &verified->strays,
                  .earlier_data = earlier_data_of(job)},
        .extents = memory_zeroed(most_blocks + 2, sizeof *verifier->extents),
        .required = job_data_pattern(job),
    };
    if (job->load.verify_earlier && verifier->required.length > 0)
        verifier->check.required = &verifier->required;
    turn_to_file(verifier, 0);
    return verifier;
}

void verifier_close(struct verifier *verifier)
{
    if (verifier)
        free(verifier->extents);
    free(verifier);
}

static COLD enum io_readiness refuse(const struct verifier *verifier, const struct io *io,
                                     bool whole_blocks, struct error *error)
{
    if (whole_blocks)
        error_set(error, ERROR_FAILED, 0,
                  "%s has used its %s to remember the writes, so the load on %s was cut "
                  "short; write less widely with %s or a larger %s%s",
                  term(TERM_VERIFY), size_label(verifier->file->history.pool->size).text,
                  verifier->file->path, term(TERM_SIZE), term(TERM_RECORD),
                  term(TERM_OR_RAISE_VERIFY_MEMORY));
    else
        error_set(error, ERROR_FAILED, 0,
                  "%s cannot follow a write of %" PRIu32 " bytes at offset %" PRIu64 " of %s",
                  term(TERM_VERIFY), io->length, io->offset, verifier->file->path);
    return IO_REFUSED;
}

/* Is called with the lock, and releases it. */
static enum io_readiness begin_write(struct verifier *verifier, struct queued_io *queued,
                                     const struct io *io, void *buffer, struct error *error)
{
    struct verified_file *file = verifier->file;
    struct write_history *history = &file->history;
    bool whole_blocks = (io->offset | io->length) % (UINT64_C(1) << history->block_shift) == 0;
    unsigned kind = io->op == IO_TRIM ? HISTORY_TRIMMED : verifier->data_kind;
    uint16_t version =
        whole_blocks ? history_write(history, queued->span, kind) : VERSION_UNWRITTEN;
    if (UNLIKELY(version == VERSION_UNWRITTEN))
        overlap_queue_leave(&file->queue, queued);
    spin_lock_release(&file->lock);
    if (UNLIKELY(version == VERSION_UNWRITTEN))
        return refuse(verifier, io, whole_blocks, error);
    if (kind == HISTORY_TRIMMED)
        return IO_READY;
    struct data_stamp stamp = history_stamp(history, version);
    const struct data_pattern *pattern = history_pattern(history, version);
    uint32_t zeros = history_zeros(history, version);
    if (UNLIKELY(pattern)) {
        data_pattern_fill_record(buffer, io->length, io->offset, pattern);
        data_add_to_pattern(buffer, io->length, io->offset, stamp, zeros);
    } else {
        data_fill_record(buffer, io->length, io->offset, &stamp, zeros);
    }
    return IO_READY;
}

enum io_readiness verifier_begin(struct verifier *verifier, unsigned slot, const struct io *io,
                                 void *buffer, struct error *error)
{
    if (UNLIKELY(io->file != verifier->current))
        turn_to_file(verifier, io->file);
    struct verified_file *file = verifier->file;
    struct queued_io *queued = &verifier->queued[slot];
    if (file->being_written) {
        if (verifier->waiting && !queued_io_may_start(queued))
            return IO_WAITING;
        spin_lock_take(&file->lock);
        if (!verifier->waiting) {
            queued->span = (struct span){io->offset, io->length};
            queued->writes = io_op_traits(io->op)->changes_target;
            if (!overlap_queue_enter(&file->queue, queued)) {
                spin_lock_release(&file->lock);
                verifier->waiting = queued;
                verifier->waited_for = file;
                verifier->blockers = 0;
                return IO_WAITING;
            }
        }
        verifier->check.counts->delayed_ios += verifier->waiting != NULL;
        verifier->waiting = NULL;
        if (queued->writes)
            return begin_write(verifier, queued, io, buffer, error);
        spin_lock_release(&file->lock);
    }
    data_spoil(buffer, io->length);
    return IO_READY;
}

/* Nothing wakes a worker, so it looks: often when its turn is near, and less if nothing moves. */
uint64_t verifier_sleep_ns(struct verifier *verifier, uint64_t now)
{
    unsigned blockers = atomic_load(&verifier->waiting->blockers);
    if (blockers != verifier->blockers)
        verifier->blockers_since = now;
    verifier->blockers = blockers;
    return min_u64(MOST_SLEEP_NS, blockers * SLEEP_FOR_EACH_BLOCKER_NS +
                                      elapsed_between(verifier->blockers_since, now) / SLEEP_SHARE);
}

void verifier_withdraw(struct verifier *verifier)
{
    if (!verifier->waiting)
        return;
    spin_lock_take(&verifier->waited_for->lock);
    overlap_queue_leave(&verifier->waited_for->queue, verifier->waiting);
    spin_lock_release(&verifier->waited_for->lock);
    verifier->waiting = NULL;
}

void verify_at_rest(struct read_check *check, const unsigned char *data, struct span span)
{
    for (uint64_t at = 0; at < span.length;) {
        struct history_extent extent =
            history_at(check->history, (struct span){span.offset + at, span.length - at});
        read_check_extent(check, data + at, extent);
        at += extent.length;
    }
}

/* False if there is no room. An I/O that fails again takes none. */
static bool keep_for_narrowing(struct verified_job *job, struct failed_io failed)
{
    for (const struct failed_io *kept = job->failed; kept < job->failed + job->failed_count; kept++)
        if (kept->part == failed.part && kept->io.op == failed.io.op &&
            kept->io.offset == failed.io.offset && kept->io.length == failed.io.length)
            return true;
    if (job->failed_count == MOST_FAILED_IOS)
        return false;
    job->failed[job->failed_count++] = failed;
    return true;
}

static COLD void remember_failure(struct verifier *verifier, const struct io *io)
{
    struct verified_job *job = verifier->job;
    if (!result_blames_medium(io->result))
        return;
    spin_lock_take(&job->failed_lock);
    bool kept = io->op != IO_TRIM &&
                keep_for_narrowing(job, (struct failed_io){*io, verifier->first_part + io->file});
    spin_lock_release(&job->failed_lock);
    struct span span = {verifier->file->base + io->offset, io->length};
    if (!kept)
        fault_log_add(&job->other_failures, fault_from_io(io, span));
}

/* What a read should hold is copied out, so that others can go on while it is checked. */
static size_t leave(struct verifier *verifier, struct queued_io *queued, bool succeeded)
{
    struct verified_file *file = verifier->file;
    size_t count = 0;
    spin_lock_take(&file->lock);
    if (queued->writes && UNLIKELY(!succeeded))
        file->in_doubt |= !history_forget(&file->history, queued->span);
    if (!queued->writes && succeeded && !file->in_doubt)
        for (struct span rest = queued->span; rest.length > 0; count++) {
            struct history_extent extent = verifier->extents[count] =
                history_at(&file->history, rest);
            rest = (struct span){rest.offset + extent.length, rest.length - extent.length};
        }
    overlap_queue_leave(&file->queue, queued);
    spin_lock_release(&file->lock);
    return count;
}

void verifier_end(struct verifier *verifier, unsigned slot, const struct io *io, const void *buffer)
{
    const unsigned char *data = buffer;
    if (UNLIKELY(io->file != verifier->current))
        turn_to_file(verifier, io->file);
    if (UNLIKELY(!io_succeeded(io)))
        remember_failure(verifier, io);
    if (!verifier->file->being_written) {
        if (io_succeeded(io))
            verify_at_rest(&verifier->check, data, (struct span){io->offset, io->length});
        return;
    }
    size_t count = leave(verifier, &verifier->queued[slot], io_succeeded(io));
    for (const struct history_extent *extent = verifier->extents; count > 0; count--, extent++)
        read_check_extent(&verifier->check, data + (extent->offset - io->offset), *extent);
}
