#include "session/verify/read_back.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "engine/engine_choice.h"
#include "platform/node.h"
#include "scan/pass.h"
#include "target/set_file.h"

#define READ_BACK_RECORD (128 * KIB)
#define READ_BACK_DEPTH 32
#define PROGRESS_EVERY_NS NS_PER_S

/* What has been written in the parts, piece by piece. */
struct written_pieces {
    const struct read_back_part *parts;
    size_t count, current;
    uint64_t at; /* in the part in hand */
    uint64_t record;
    uint64_t stride; /* of closed files, which follow the target among the pass's offsets; else 0 */
};

/* A checked pass over a file, or those of a target. It is shared, since its worker fills it. */
struct file_pass {
    const struct checked_file *file;
    struct target target;
    int own_fd;   /* or -1 */
    bool resumed; /* the target was suspended, and is to be so again */
    struct job job;
    struct pass pass;
    struct pass_counts counts;
    struct written_pieces pieces;
    struct read_check check;
    struct verification checked;
    struct fault_log log;
    struct fault_log errors; /* at the pass's offsets */
};

void findings_add(struct job_findings *findings, const struct fault_log *log)
{
    findings->row.verify.unlisted_bytes +=
        log->unlisted_bytes + faults_merge(&findings->row.faults, &log->faults);
}

/* Even after a cached load, it is the storage that must answer, if it can be made to. */
static void bypass_cache(struct file_pass *scan)
{
    struct target *target = &scan->target;
    int fd = target->direct ? -1 : target_reopen(target, true, WRITE_SYNC_NONE, &(struct error){0});
    if (fd >= 0 && node_go_direct(fd)) {
        scan->own_fd = target->fd = fd;
        target->direct = true;
    } else if (fd >= 0) {
        close(fd);
    }
}

static bool choose_engine(struct job *job, const struct target *target, struct error *error)
{
    struct job queued = *job;
    queued.load.depth = READ_BACK_DEPTH;
    if (!engines_choose(&queued, target, &(struct error){0}))
        return engines_choose(job, target, error);
    *job = queued;
    return true;
}

/* On the file, or if that is closed on the target that it belongs to. NULL on failure. */
static struct file_pass *file_pass_open(const struct session *session,
                                        const struct checked_file *file, struct error *error)
{
    struct file_pass *scan = process_map_shared(sizeof *scan, error);
    if (!scan)
        return NULL;
    scan->resumed = file->tested->target->fd < 0;
    if (!session_resume(file->tested, error)) {
        process_unmap(scan, sizeof *scan);
        return NULL;
    }
    if (file->tested->target->changed)
        message_add_once(&session->document->notes,
                         "Another program changed %s between its uses, so a fault in it need not "
                         "be the storage's.",
                         file->tested->path);
    scan->file = file;
    scan->target = *(file->target ? file->target : file->tested->target);
    scan->own_fd = -1;
    bypass_cache(scan);
    uint64_t stall_ns = session->request->stall_ns ? session->request->stall_ns : PATIENT_STALL_NS;
    scan->job = (struct job){.load.workers = 1,
                             .load.depth = 1,
                             .record_max = (uint32_t)round_up(READ_BACK_RECORD, file->state->block),
                             .load.cached = !scan->target.direct,
                             .load.open_files = 2 * READ_BACK_DEPTH,
                             .stall_ns = stall_ns,
                             .flush_stall_ns = stall_ns};
    scan->pass = (struct pass){.kind = PASS_READ,
                               .job = &scan->job,
                               .counts = &scan->counts,
                               .faults = &scan->errors.faults};
    scan->check = (struct read_check){.log = &scan->log, .counts = &scan->checked};
    fault_log_init(&scan->log);
    fault_log_init(&scan->errors);
    return scan;
}

/* The file that has this offset of the pass's, which becomes the file's own. */
static const struct verified_file *file_at(const struct file_pass *scan, uint64_t *offset)
{
    uint64_t stride = scan->pieces.stride;
    if (stride == 0)
        return scan->file->state;
    size_t part = (size_t)(*offset / stride) - 1;
    *offset %= stride;
    return scan->pieces.parts[part].file->state;
}

static void file_pass_close(struct file_pass *scan, struct job_findings *findings)
{
    struct session_target *tested = scan->file->tested;
    FOR_EACH (struct fault, fault, scan->errors.faults) {
        const struct verified_file *file = file_at(scan, &fault->offset);
        fault->offset += file->base;
    }
    findings_add(findings, &scan->errors);
    findings_add(findings, &scan->log);
    tested->verify.checked_bytes += scan->checked.checked_bytes;
    tested->target->hung |= scan->target.hung;
    if (scan->own_fd >= 0 && !tested->target->hung)
        close(scan->own_fd);
    if (scan->resumed)
        session_suspend(tested);
    free(scan->job.files.items);
    process_unmap(scan, sizeof *scan);
}

static bool file_pass_run(struct file_pass *scan, struct error *error)
{
    bool ok = pass_run(&scan->pass, &scan->target, error);
    scan->errors.unlisted_bytes += scan->counts.unlisted;
    return ok;
}

static struct span next_piece(void *context)
{
    struct written_pieces *pieces = context;
    for (; pieces->current < pieces->count; pieces->current++, pieces->at = 0) {
        const struct read_back_part *part = &pieces->parts[pieces->current];
        uint64_t from = max_u64(pieces->at, part->range.offset);
        struct span piece =
            history_next_written(&part->file->state->history,
                                 (struct span){from, span_end(part->range) - from}, pieces->record);
        pieces->at = span_end(piece);
        piece.offset += (pieces->current + 1) * pieces->stride;
        if (piece.length > 0)
            return piece;
    }
    return (struct span){0};
}

static void check_piece(void *context, const unsigned char *data, struct span span)
{
    struct file_pass *scan = context;
    verify_aim(&scan->check, file_at(scan, &span.offset));
    verify_at_rest(&scan->check, data, span);
}

static void show_progress(const struct session *session, const struct job_findings *findings,
                          double fraction)
{
    const struct read_back *done = &findings->row.verify.read_back;
    struct progress line = {.fraction = fraction,
                            .bytes_per_s = (double)done->bytes / done->seconds,
                            .iops = (double)done->ios / done->seconds,
                            .seconds_left = done->seconds * (1 / fraction - 1)};
    TEXT_FORMAT(line.label, "%s (reading back)", findings->tested->id);
    observer_progress(session->observer, &line, 1);
}

static bool read_pieces(const struct session *session, struct job_findings *findings,
                        struct file_pass *scan, struct error *error)
{
    struct read_back *done = &findings->row.verify.read_back;
    struct pass *pass = &scan->pass;
    bool ok = choose_engine(&scan->job, &scan->target, error);
    done->cached |= scan->job.load.cached;
    for (; ok && pass->first < pass->end; pass->first = scan->counts.reached) {
        uint64_t start = clock_now();
        ok = file_pass_run(scan, error);
        done->bytes += io_stats_done(&scan->counts.stats).bytes;
        done->ios += io_stats_done(&scan->counts.stats).ios;
        done->seconds += seconds_from_ns(clock_now() - start);
        if (ok)
            show_progress(session, findings, (double)scan->counts.reached / (double)pass->end);
    }
    return ok;
}

/* The target comes first, since after an error the pass asks it whether the disk still answers. */
static void add_closed_files(struct file_pass *scan, uint64_t stride)
{
    scan->pass.file_stride = scan->pieces.stride = stride;
    *LIST_ADD(scan->job.files) =
        (struct load_file){.path = scan->file->tested->path, .target = &scan->target};
    for (size_t i = 0; i < scan->pieces.count; i++)
        *LIST_ADD(scan->job.files) = *scan->pieces.parts[i].file->closed;
}

bool read_back(const struct session *session, const struct read_back_part *parts, size_t count,
               struct error *error)
{
    struct file_pass *scan = file_pass_open(session, parts->file, error);
    if (!scan)
        return false;
    struct pass *pass = &scan->pass;
    scan->pieces =
        (struct written_pieces){.parts = parts, .count = count, .record = scan->job.record_max};
    if (parts->file->closed)
        add_closed_files(scan, session->verify.file_stride);
    for (struct written_pieces counted = scan->pieces; next_piece(&counted).length > 0;)
        pass->end++;
    pass->layout = layout_drawn(pass->end, next_piece, &scan->pieces);
    pass->time_ns = PROGRESS_EVERY_NS;
    pass->inspect = check_piece;
    pass->context = scan;
    bool ok = pass->end == 0 || read_pieces(session, parts->owner, scan, error);
    file_pass_close(scan, parts->owner);
    return ok;
}

/* The job's own entry for the file says whether it may be written. */
static bool turn_to_closed(struct file_pass *scan, const struct load_file *file,
                           struct error *error)
{
    if (scan->own_fd >= 0)
        close(scan->own_fd);
    scan->own_fd = scan->target.fd =
        set_file_open(file, !scan->target.direct, WRITE_SYNC_NONE, error);
    scan->target.writable = file->writable;
    scan->target.facts.size_bytes = span_end(file->range);
    TEXT_COPY(scan->target.facts.path, file->path);
    return scan->own_fd >= 0;
}

bool narrow_failed_io(const struct session *session, struct job_findings *findings,
                      const struct phase_job *fitted, const struct failed_io *failed,
                      struct error *error)
{
    const struct io *io = &failed->io;
    struct span span = {io->offset, io->length};
    const struct checked_file *file = verify_file_of(session, fitted, failed->part);
    bool writes = io->op == IO_WRITE;
    struct file_pass *scan = file_pass_open(session, file, error);
    if (!scan)
        return false;
    scan->pass.kind = writes ? PASS_WRITE : PASS_READ;
    scan->pass.layout = layout_whole(span, scan->job.record_max);
    scan->pass.end = scan->pass.layout.count;
    scan->pass.stamp = history_stamp(&file->state->history, VERSION_UNWRITTEN);
    if (writes)
        file->state->in_doubt |= !history_forget(&file->state->history, span);
    bool ok =
        (file->target || turn_to_closed(scan, &fitted->job.files.items[failed->part], error)) &&
        engines_choose(&scan->job, &scan->target, error) && file_pass_run(scan, error);
    /* An error that does not come again still happened. */
    if (ok && scan->errors.faults.count == 0)
        fault_log_add(&scan->errors, fault_from_io(io, span));
    file_pass_close(scan, findings);
    return ok;
}
