#include "phase/verify/verifier.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/terms.h"
#include "data/data_record.h"
#include "process/process.h"
#include "target/trim.h"

#define NAP_FOR_EACH_BLOCKER_NS (5 * NS_PER_US)
#define MOST_NAP_NS NS_PER_MS
#define NAP_SHARE 8

/* In an array, with one for each of the job's files. */
struct verifier {
    uint32_t files, latest; /* the first keeps these: how many, and which was last asked */
    struct verified_job *job;
    struct verified_file *file;
    unsigned file_index;
    const char *path;
    struct queued_io *queued;
    struct queued_io *waiting; /* or NULL */
    unsigned blockers;         /* of that, when last seen */
    uint64_t blockers_since;
    struct read_check check;
    struct history_extent *extents; /* of the read in hand */
    struct data_pattern required;
};

struct verified_job *verified_job_open(const struct job *job, struct verified_file *files,
                                       unsigned data_kind, struct error *error)
{
    size_t size = sizeof(struct verified_job) +
                  job->load.workers *
                      (sizeof(struct worker_checks) + job->load.depth * sizeof(struct queued_io));
    struct verified_job *verified = process_map_shared(size, error);
    if (!verified)
        return NULL;
    verified->files = files;
    verified->data_kind = data_kind;
    verified->size = size;
    verified->queued = (void *)&verified->of[job->load.workers];
    fault_log_init(&verified->log);
    fault_log_init(&verified->other_failures);
    return verified;
}

void verified_job_close(struct verified_job *verified)
{
    if (verified)
        process_unmap(verified, verified->size);
}

void verified_job_finish(struct verified_job *verified, unsigned workers, uint32_t block,
                         struct verification *counts)
{
    struct run_table runs = {0};
    for (unsigned i = 0; i < workers; i++) {
        verification_add(counts, &verified->of[i].counts);
        run_table_merge(&runs, &verified->of[i].runs);
    }
    read_check_strays(&(struct read_check){.log = &verified->log,
                                           .counts = counts,
                                           .block = block,
                                           .runs = &runs,
                                           .strays = &verified->strays});
}

static void verifier_init(struct verifier *verifier, struct verified_job *verified,
                          const struct job *job, const struct target *target, unsigned worker)
{
    unsigned index = job->load.file_per_worker ? worker : 0;
    struct verified_file *file = &verified->files[index];
    *verifier = (struct verifier){
        .job = verified,
        .file = file,
        .file_index = index,
        .path = target->facts.path,
        .queued = &verified->queued[(size_t)worker * job->load.depth],
        .check = {.history = &file->history,
                  .log = &verified->log,
                  .counts = &verified->of[worker].counts,
                  .runs = &verified->of[worker].runs,
                  .strays = &verified->strays,
                  .block = target->facts.logical_block,
                  .trims_to_zeros = target_trims_to_zeros(&target->facts),
                  .earlier_data = job_writes(job)            ? EARLIER_IGNORED
                                  : job->load.verify_earlier ? EARLIER_REQUIRED
                                                             : EARLIER_POSSIBLE},
        .extents = memory_zeroed((job->record_max >> file->history.block_shift) + 2,
                                 sizeof *verifier->extents),
    };
    verifier->required = job_data_pattern(job);
    if (job->load.verify_earlier && verifier->required.length > 0)
        verifier->check.required = &verifier->required;
}

struct verifier *verifier_open(struct verified_job *verified, const struct job *job,
                               const struct target *target, unsigned worker)
{
    struct verifier *verifiers = memory_zeroed(job_file_count(job), sizeof *verifiers);
    for (size_t i = 0; verified; verified = verified->next, i++)
        verifier_init(&verifiers[i], verified, job,
                      job->files.count ? job->files.items[i].target : target, worker);
    for (size_t i = 0; i < job->files.count && verifiers[i].required.record; i++)
        verifiers[i].required.origin = job->files.items[i].range.offset;
    verifiers->files = (uint32_t)job_file_count(job);
    return verifiers;
}

void verifier_close(struct verifier *verifier)
{
    for (uint32_t i = 0; verifier && i < verifier->files; i++)
        free(verifier[i].extents);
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
                  verifier->path, term(TERM_SIZE), term(TERM_RECORD),
                  term(TERM_OR_RAISE_VERIFY_MEMORY));
    else
        error_set(error, ERROR_FAILED, 0,
                  "%s cannot follow a write of %" PRIu32 " bytes at offset %" PRIu64 " of %s",
                  term(TERM_VERIFY), io->length, io->offset, verifier->path);
    return IO_REFUSED;
}

/* Is called with the lock, and releases it. */
static enum io_readiness begin_write(struct verifier *verifier, struct queued_io *queued,
                                     const struct io *io, void *buffer, struct error *error)
{
    struct verified_file *file = verifier->file;
    struct write_history *history = &file->history;
    bool whole_blocks = (io->offset | io->length) % (UINT64_C(1) << history->block_shift) == 0;
    unsigned kind = io->op == IO_TRIM ? HISTORY_TRIMMED : verifier->job->data_kind;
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
        data_pattern_add_stamped(buffer, io->length, io->offset, stamp, zeros);
    } else {
        data_fill_record(buffer, io->length, io->offset, &stamp, zeros);
    }
    return IO_READY;
}

enum io_readiness verifier_begin(struct verifier *verifier, unsigned slot, const struct io *io,
                                 void *buffer, struct error *error)
{
    verifier += verifier->latest = io->file;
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
uint64_t verifier_nap_ns(struct verifier *verifier, uint64_t now)
{
    verifier += verifier->latest;
    unsigned blockers = atomic_load(&verifier->waiting->blockers);
    if (blockers != verifier->blockers)
        verifier->blockers_since = now;
    verifier->blockers = blockers;
    return min_u64(MOST_NAP_NS, blockers * NAP_FOR_EACH_BLOCKER_NS +
                                    elapsed_between(verifier->blockers_since, now) / NAP_SHARE);
}

void verifier_withdraw(struct verifier *verifier)
{
    verifier += verifier->latest;
    if (!verifier->waiting)
        return;
    spin_lock_take(&verifier->file->lock);
    overlap_queue_leave(&verifier->file->queue, verifier->waiting);
    spin_lock_release(&verifier->file->lock);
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
        if (kept->file == failed.file && kept->io.op == failed.io.op &&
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
    bool kept =
        io->op != IO_TRIM && keep_for_narrowing(job, (struct failed_io){*io, verifier->file_index});
    spin_lock_release(&job->failed_lock);
    if (!kept)
        fault_log_add(&job->other_failures,
                      fault_from_io(io, (struct span){io->offset, io->length}));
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
    verifier += io->file;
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
