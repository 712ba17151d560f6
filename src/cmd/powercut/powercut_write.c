/* The first command: lays the range out, then writes and flushes until the power goes. */
#include <inttypes.h>
#include <unistd.h>

#include "cmd/powercut/flush_loop.h"
#include "cmd/powercut/options.h"
#include "cmd/powercut/powercut.h"
#include "cmd/powercut/range_scan.h"
#include "engine/engine_choice.h"
#include "session/session.h"
#include "target/guard.h"
#include "target/range.h"

#define DEFAULT_RANGE GIB
#define DEFAULT_WRITERS 8
#define DEFAULT_RECORD (64 * KIB)

static bool open_target(const struct request *request, struct range_scan *scan, struct error *error)
{
    const char *path = request->targets.items[0];
    struct target_access access = session_access(request, scan->observer, true);
    access.cached = false;
    if (extent_given(access.size))
        return target_open(&scan->target, path, &access, error);
    struct target_access usual = access;
    usual.size.bytes = DEFAULT_RANGE;
    if (target_open(&scan->target, path, &usual, error))
        return true;
    if (error->class != ERROR_USAGE)
        return false;
    *error = (struct error){0};
    return target_open(&scan->target, path, &access, error);
}

static bool make_plan(const struct request *request, const struct target *target,
                      struct write_plan *plan, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    const struct load_spec *load = &request->spec;
    uint64_t record = load->records.max ? load->records.max : DEFAULT_RECORD;
    *plan = (struct write_plan){
        .offset = target->offset,
        .records = target->size / record,
        .record = record,
        .workers = load->load.workers ? load->load.workers : DEFAULT_WRITERS,
        .dsync = load->load.write_sync != WRITE_SYNC_NONE,
    };
    if (load->records.min != load->records.max || (plan->record & (plan->record - 1)) != 0 ||
        plan->record % facts->logical_block != 0 || plan->record > PLAN_MOST_RECORD)
        return FAIL(error, ERROR_USAGE,
                    "-c: powercut on %s takes one size, a power of two from %s to %s", facts->path,
                    size_label(facts->logical_block).text, size_label(PLAN_MOST_RECORD).text);
    if (plan->workers > PLAN_MOST_WORKERS)
        return FAIL(error, ERROR_USAGE, "-p: powercut takes at most %d workers", PLAN_MOST_WORKERS);
    uint64_t least = max_u64(PLAN_LEAST_RECORDS, 2 * plan->workers);
    if (plan->records < least || plan->records > PLAN_MOST_RECORDS)
        return FAIL(error, ERROR_USAGE,
                    "the range of %s on %s does not suit %" PRIu64 " workers with records of %s, "
                    "which take from %s to %s; change -s, -c or -p",
                    size_label(target->size).text, facts->path, plan->workers,
                    size_label(plan->record).text, size_label(least * plan->record).text,
                    size_label(PLAN_MOST_RECORDS * plan->record).text);
    return true;
}

static bool make_job(const struct request *request, const struct range_scan *scan,
                     const struct write_plan *plan, struct job *job, struct error *error)
{
    const struct target_facts *facts = &scan->target.facts;
    *job = scan->job;
    job->load.workers = (uint32_t)plan->workers;
    job->record_min = job->record_max = (uint32_t)plan->record;
    job->load.write_sync = plan->dsync ? WRITE_SYNC_DATA : WRITE_SYNC_NONE;
    job->load.time_ns = request->spec.load.time_ns;
    /* Each worker then has a descriptor of its own, and so hears of every failed write-back. */
    job->load.cached = request->spec.load.cached;
    if (job->load.cached && (facts->kind == TARGET_NVME || facts->kind == TARGET_CHARACTER))
        return FAIL(error, ERROR_USAGE, "%s has no page cache; leave out --cached", facts->path);
    if (plan->dsync && facts->kind == TARGET_CHARACTER)
        return FAIL(error, ERROR_USAGE, "--dsync does not reach the cache of a raw node such as %s",
                    facts->path);
    return engines_choose(job, &scan->target, error);
}

static bool describe_plan(const struct range_scan *scan, const struct write_plan *plan,
                          struct document *document)
{
    message_add(
        &document->plan,
        "%s: would WRITE all %s from offset %" PRIu64 " of %s, and then go on writing "
        "records of %s at random within it, from %" PRIu64 " worker%s, until the power goes.",
        scan->id, size_label(plan_range(plan).length).text, plan->offset, scan->target.facts.path,
        size_label(plan->record).text, plan->workers, plan->workers == 1 ? "" : "s");
    return true;
}

static bool name_run(struct range_scan *scan, struct write_plan *plan, struct error *error)
{
    struct span start = {plan->offset, min_u64(plan_range(plan).length, MIB)};
    if (!range_scan_learn(scan, start, 0, error))
        return false;
    plan->run = plan_new_run(plan->offset, scan->shared->known.newest_run);
    return true;
}

static bool lay_out(struct range_scan *scan, const struct write_plan *plan, struct error *error)
{
    const fault_array *errors = &scan->shared->errors;
    struct pass pass = {.kind = PASS_WRITE,
                        .stamp = plan_stamp(plan, (struct mark){.kind = MARK_LAYOUT})};
    return range_scan_run(scan, pass, plan_range(plan), "laying out (do not cut yet)", error) &&
           (errors->count == 0 ||
            FAIL(error, ERROR_FAILED,
                 "cannot lay out %s: the block at offset %" PRIu64 " cannot be written; rawio "
                 "accept lists all such blocks",
                 scan->target.facts.path, errors->items[0].offset));
}

static void write_until_cut(struct range_scan *scan, struct flush_loop *loop,
                            struct durability *durability, struct error *error)
{
    plan_describe(loop->plan, durability);
    if (!lay_out(scan, loop->plan, error) ||
        !receipt_file_add(loop->receipts, receipts_heading(loop->plan), NULL, error)) {
        remark_add(&durability->reasons, "The run ended before it was time to cut the power.");
        return;
    }
    if (flush_loop_run(loop, error))
        error_set(error, ERROR_FAILED, 0, "the run ended with the power still on");
    durability->acknowledged = loop->acknowledged;
    remark_add(&durability->reasons,
               loop->ended ? "The run ended with no cut, so it shows nothing."
                           : "The writes stopped. If that was the cut, bring the disk back and "
                             "run rawio powercut --check.");
}

/* The layout overwrites all of the range. */
static bool read_first(const struct request *request, struct range_scan *scan, struct span range,
                       struct document *document, struct error *error)
{
    struct target_access access = session_access(request, scan->observer, true);
    return !guard_reads_first(access.guard, true) ||
           guard_read_first(&scan->target, &access, (span_list){&range, 1}, &document->plan, error);
}

static bool run(const struct request *request, struct range_scan *scan, struct document *document,
                struct error *error)
{
    struct write_plan plan;
    struct job job;
    struct receipt_file receipts = {.fd = -1};
    if (!make_plan(request, &scan->target, &plan, error) ||
        !receipt_file_check(request, &scan->target, &document->notes, error) ||
        !range_scan_start(scan, request, error) || !make_job(request, scan, &plan, &job, error) ||
        !read_first(request, scan, plan_range(&plan), document, error))
        return false;
    if (request->dry_run)
        return describe_plan(scan, &plan, document);
    /* There may be no report to read them in. */
    FOR_EACH (const struct message, note, document->notes)
        observer_note(scan->observer, "%s", note->message);
    if (name_run(scan, &plan, error) &&
        receipt_file_open(&receipts, powercut_options_of(request)->receipts, error)) {
        struct flush_loop loop = {.plan = &plan,
                                  .job = &job,
                                  .target = &scan->target,
                                  .id = scan->id,
                                  .receipts = &receipts,
                                  .observer = scan->observer};
        write_until_cut(scan, &loop, range_scan_report(scan, document), error);
        error->class = ERROR_FAILED;
    }
    if (receipts.fd >= 0)
        close(receipts.fd);
    return false;
}

bool powercut_write(const struct request *request, const struct observer *observer,
                    struct document *document, struct error *error)
{
    struct range_scan scan = {.observer = observer};
    if (!open_target(request, &scan, error))
        return false;
    bool ok = target_check_flush(&scan.target, error) && run(request, &scan, document, error);
    range_scan_close(&scan);
    return ok;
}
