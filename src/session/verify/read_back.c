#include "session/verify/read_back.h"

#include <unistd.h>

#include "base/clock.h"
#include "engine/engine_choice.h"
#include "platform/node.h"
#include "scan/pass.h"
#include "target/trim.h"

#define READ_BACK_RECORD (128 * KIB)
#define READ_BACK_DEPTH 32
#define PROGRESS_EVERY_NS NS_PER_S

/* What has been written in a range, piece by piece. */
struct written_pieces {
    const struct write_history *history;
    struct span rest;
    uint64_t record;
};

/* A checked pass over one file. It is shared, since the pass's worker fills it. */
struct file_pass {
    struct target target;
    struct job job;
    struct pass pass;
    struct pass_counts counts;
    struct written_pieces pieces;
    struct read_check check;
    struct verification checked;
    struct fault_log log;
};

void findings_add(struct job_findings *findings, const struct fault_log *log)
{
    findings->row.verify.unlisted_bytes +=
        log->unlisted_bytes + faults_merge(&findings->row.faults, &log->faults);
}

/* Even after a cached load, it is the storage that must answer, if it can be made to. */
static void bypass_cache(struct target *target)
{
    int fd = target->direct ? -1 : target_reopen(target, true, WRITE_SYNC_NONE, &(struct error){0});
    if (fd >= 0 && node_go_direct(fd)) {
        target->fd = fd;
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

/* NULL on failure. */
static struct file_pass *file_pass_open(const struct session *session,
                                        const struct job_findings *findings, unsigned file,
                                        struct error *error)
{
    struct file_pass *scan = process_map_shared(sizeof *scan, error);
    if (!scan)
        return NULL;
    scan->target = findings->tested->target[file];
    bypass_cache(&scan->target);
    uint32_t block = scan->target.facts.logical_block;
    uint64_t stall_ns = session->request->stall_ns ? session->request->stall_ns : PATIENT_STALL_NS;
    scan->job = (struct job){.load.workers = 1,
                             .load.depth = 1,
                             .record_max = (uint32_t)round_up(READ_BACK_RECORD, block),
                             .load.cached = !scan->target.direct,
                             .stall_ns = stall_ns,
                             .flush_stall_ns = stall_ns};
    scan->pass = (struct pass){
        .kind = PASS_READ, .job = &scan->job, .counts = &scan->counts, .faults = &scan->log.faults};
    scan->check = (struct read_check){.history = &findings->tested->verify.files[file].history,
                                      .log = &scan->log,
                                      .counts = &scan->checked,
                                      .block = block,
                                      .trims_to_zeros = target_trims_to_zeros(&scan->target.facts)};
    fault_log_init(&scan->log);
    return scan;
}

static void file_pass_close(struct file_pass *scan, struct job_findings *findings, unsigned file)
{
    struct target *targets = findings->tested->target;
    findings_add(findings, &scan->log);
    findings->tested->verify.checked_bytes += scan->checked.checked_bytes;
    targets->hung |= scan->target.hung;
    if (scan->target.fd != targets[file].fd && !targets->hung)
        close(scan->target.fd);
    process_unmap(scan, sizeof *scan);
}

static bool file_pass_run(struct file_pass *scan, struct error *error)
{
    bool ok = pass_run(&scan->pass, &scan->target, error);
    scan->log.unlisted_bytes += scan->counts.unlisted;
    return ok;
}

static struct span next_piece(void *context)
{
    struct written_pieces *pieces = context;
    struct span piece = history_next_written(pieces->history, pieces->rest, pieces->record);
    pieces->rest = (struct span){span_end(piece), span_end(pieces->rest) - span_end(piece)};
    return piece;
}

static void check_piece(void *context, const unsigned char *data, struct span span)
{
    verify_at_rest(context, data, span);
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

bool read_back(const struct session *session, struct job_findings *findings, struct span range,
               struct error *error)
{
    bool ok = true;
    for (unsigned file = 0; ok && file < findings->tested->files_open; file++) {
        struct file_pass *scan = file_pass_open(session, findings, file, error);
        if (!scan)
            return false;
        struct pass *pass = &scan->pass;
        scan->pieces = (struct written_pieces){scan->check.history, range, scan->job.record_max};
        for (struct written_pieces counted = scan->pieces; next_piece(&counted).length > 0;)
            pass->end++;
        pass->layout = layout_drawn(pass->end, next_piece, &scan->pieces);
        pass->time_ns = PROGRESS_EVERY_NS;
        pass->inspect = check_piece;
        pass->context = &scan->check;
        ok = pass->end == 0 || read_pieces(session, findings, scan, error);
        file_pass_close(scan, findings, file);
    }
    return ok;
}

bool narrow_failed_io(const struct session *session, struct job_findings *findings,
                      const struct failed_io *failed, struct error *error)
{
    const struct io *io = &failed->io;
    struct span span = {io->offset, io->length};
    struct verified_file *file = &findings->tested->verify.files[failed->file];
    bool writes = io->op == IO_WRITE;
    struct file_pass *scan = file_pass_open(session, findings, failed->file, error);
    if (!scan)
        return false;
    scan->pass.kind = writes ? PASS_WRITE : PASS_READ;
    scan->pass.layout = layout_whole(span, scan->job.record_max);
    scan->pass.end = scan->pass.layout.count;
    scan->pass.stamp = history_stamp(&file->history, VERSION_UNWRITTEN);
    if (writes)
        file->in_doubt |= !history_forget(&file->history, span);
    bool ok = engines_choose(&scan->job, &scan->target, error) && file_pass_run(scan, error);
    /* An error that does not come again still happened. */
    if (ok && scan->log.faults.count == 0)
        fault_log_add(&scan->log, fault_from_io(io, span));
    file_pass_close(scan, findings, failed->file);
    return ok;
}
