/* The first command: lays the range out, then writes and flushes until the power goes. */
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/powercut/powercut.h"
#include "cmd/powercut/range_scan.h"
#include "cmd/powercut/receipt_file.h"
#include "engine/engine_choice.h"
#include "scan/pass.h"
#include "session/session.h"
#include "target/guard.h"
#include "target/range.h"

#define DEFAULT_RANGE GIB
#define DEFAULT_WRITERS 8
#define DEFAULT_RECORD (64 * KIB)
#define POLL_NS NS_PER_MS
#define NO_WRITE UINT32_MAX

/* The workers that write and flush. */
struct flush_loop {
    const struct write_plan *plan;
    const struct job *job; /* for its engine, workers, time and stall limits */
    struct target *target;
    const char *id;
    const struct receipt_file *receipts;
    const struct observer *observer;

    /* Filled in by the run. */
    uint64_t acknowledged;
    bool ended; /* with the disk still there, and marked so */
};

struct flush_shared {
    atomic_uint next;
    atomic_uint acknowledged;
    atomic_uint finished; /* workers */
    atomic_bool disk_failed;
    atomic_bool ended;
    /* For each worker, NO_WRITE, or no more than its write that is not yet acknowledged. */
    atomic_uint pending[PLAN_MOST_WORKERS];
};

struct flush_context {
    const struct flush_loop *loop;
    struct flush_shared *shared;
    bool announced;
    struct worker *worker;
    struct engine *engine;
};

static uint32_t settled(const struct flush_context *context)
{
    uint64_t least = atomic_load(&context->shared->next);
    for (unsigned i = 0; i < context->loop->job->load.workers; i++)
        least = min_u64(least, atomic_load(&context->shared->pending[i]));
    return (uint32_t)least;
}

static bool perform(const struct flush_context *context, enum io_op op, struct span span,
                    struct error *error)
{
    struct io *io = context->worker->io_slots, *done;
    struct engine *engine = context->engine;
    io->op = op;
    io->offset = span.offset;
    io->length = (uint32_t)span.length;
    io->started = clock_now();
    int count = engine->exchange(engine, &io, 1, ENGINE_WAIT_FOREVER, &done);
    while (count == 0)
        count = engine->exchange(engine, NULL, 0, ENGINE_WAIT_FOREVER, &done);
    io->started = 0;
    if (count > 0 && io_succeeded(io))
        return true;
    atomic_store(&context->shared->disk_failed, true);
    io->result = count < 0 ? count : io->result;
    return io_fail(io, context->loop->target->facts.path, error);
}

static bool write_durably(const struct flush_context *context, struct mark mark, struct span span,
                          struct error *error)
{
    const struct write_plan *plan = context->loop->plan;
    struct data_stamp stamp = plan_stamp(plan, mark);
    data_fill(context->engine->setup.buffers, (size_t)span.length, span.offset, &stamp);
    return perform(context, IO_WRITE, span, error) &&
           (plan->dsync || perform(context, IO_FLUSH, (struct span){0, 0}, error));
}

static uint64_t elapsed_ns(const struct flush_context *context)
{
    return elapsed_between(context->worker->start, clock_now());
}

static bool send_receipt(const struct flush_context *context, struct mark mark, struct error *error)
{
    const struct flush_loop *loop = context->loop;
    uint32_t ms = (uint32_t)(elapsed_ns(context) / NS_PER_MS);
    return receipt_file_add(loop->receipts, receipt_for(loop->plan, mark, ms), context->worker,
                            error);
}

/*
 * Waits until the last write to the same record is acknowledged, and the lag fits the stamp. Only
 * then is the number taken, since one that was never written would leave later ones uncounted.
 */
static bool take_next_write(const struct flush_context *context, struct mark *mark)
{
    const struct flush_loop *loop = context->loop;
    uint64_t most_lag = min_u64(plan_round(loop->plan), PLAN_MOST_LAG);
    atomic_uint *pending = &context->shared->pending[context->worker->index];
    while (!worker_stopping(context->worker) &&
           !(loop->job->load.time_ns && elapsed_ns(context) >= loop->job->load.time_ns)) {
        uint32_t least = settled(context);
        unsigned next = atomic_load(&context->shared->next);
        if (next >= PLAN_MOST_WRITES)
            return false;
        if (next - least >= most_lag) {
            clock_sleep(POLL_NS);
            continue;
        }
        /* The bound comes first, so that settled() never passes a number that has been taken. */
        atomic_store(pending, next);
        if (atomic_compare_exchange_strong(&context->shared->next, &next, next + 1)) {
            *mark = (struct mark){.kind = MARK_WRITE, .write = next, .settled = least};
            return true;
        }
        atomic_store(pending, NO_WRITE);
    }
    return false;
}

static bool write_until_stopped(const struct flush_context *context, struct error *error)
{
    const struct write_plan *plan = context->loop->plan;
    struct flush_shared *shared = context->shared;
    for (struct mark mark; take_next_write(context, &mark);) {
        struct span record = {plan_offset_of(plan, mark.write), plan->record};
        if (!write_durably(context, mark, record, error))
            return false;
        /* A disk that has lost its power and come back flushes a cache that is empty. */
        if (atomic_load(&shared->disk_failed))
            return true;
        atomic_fetch_add(&shared->acknowledged, 1);
        atomic_store(&shared->pending[context->worker->index], NO_WRITE);
        if (!send_receipt(context, mark, error))
            return false;
    }
    return true;
}

/* Tells the check that there was no cut. */
static bool mark_end(const struct flush_context *context, struct error *error)
{
    const struct flush_loop *loop = context->loop;
    uint32_t writes = settled(context);
    struct mark mark = {MARK_END, writes, writes};
    struct span first_block = {loop->plan->offset, loop->target->facts.logical_block};
    if (!write_durably(context, mark, first_block, error))
        return false;
    atomic_store(&context->shared->ended, true);
    return send_receipt(context, mark, error);
}

/* In a worker of its own, so that the writers never wait for another disk. */
static bool keep_receipts_flushed(const struct flush_context *context, struct error *error)
{
    while (!worker_stopping(context->worker) &&
           atomic_load(&context->shared->finished) < context->loop->job->load.workers) {
        if (!receipt_file_flush(context->loop->receipts, error))
            return false;
        clock_sleep(POLL_NS);
    }
    return true;
}

static bool work(struct worker *worker, void *argument, struct error *error)
{
    struct flush_context *context = argument;
    const struct flush_loop *loop = context->loop;
    context->worker = worker;
    if (worker->index == loop->job->load.workers)
        return !worker_start(worker) || keep_receipts_flushed(context, error);
    context->engine = engines_open(loop->job, loop->target, worker->io_slots, error);
    if (!context->engine)
        return false;
    bool started = worker_start(worker), ok = !started || write_until_stopped(context, error);
    bool last = atomic_fetch_add(&context->shared->finished, 1) + 1 == loop->job->load.workers;
    if (started && last && !atomic_load(&context->shared->disk_failed))
        ok = mark_end(context, error) && ok;
    engines_close(context->engine);
    return ok;
}

static bool watch(uint64_t elapsed, void *argument, struct error *error)
{
    struct flush_context *context = argument;
    const struct flush_loop *loop = context->loop;
    unsigned acknowledged = atomic_load(&context->shared->acknowledged);
    struct progress line = {.fraction = NAN,
                            .bytes_per_s = NAN,
                            .iops = acknowledged / seconds_from_ns(elapsed),
                            .seconds_left = NAN};
    (void)error;
    if (!context->announced && acknowledged > loop->job->load.workers) {
        context->announced = true;
        observer_note(loop->observer, "%s is being written and flushed. Pull the plug now.",
                      loop->target->facts.path);
    }
    TEXT_FORMAT(line.label, "%s  %u writes acknowledged", loop->id, acknowledged);
    observer_progress(loop->observer, &line, 1);
    return true;
}

/* True if the job's time ran out. */
static bool flush_loop_run(struct flush_loop *loop, struct error *error)
{
    struct flush_context context = {.loop = loop,
                                    .shared = process_map_shared(sizeof *context.shared, error)};
    if (!context.shared)
        return false;
    for (unsigned i = 0; i < loop->job->load.workers; i++)
        atomic_store(&context.shared->pending[i], NO_WRITE);
    struct worker_group group = {.name = loop->target->facts.path,
                                 .hung = &loop->target->hung,
                                 .workers = loop->job->load.workers + loop->receipts->needs_flush,
                                 .io_slots = 1,
                                 .stall_ns = loop->job->stall_ns,
                                 .flush_stall_ns = loop->job->flush_stall_ns};
    struct pool_task task = {.groups = &group,
                             .group_count = 1,
                             .grace_ns = PASS_GRACE_NS,
                             .context = &context,
                             .body = work,
                             .watch = watch};
    struct pool_outcome outcome;
    bool ok = worker_pool_run(&task, &outcome, error);
    loop->acknowledged = atomic_load(&context.shared->acknowledged);
    loop->ended = atomic_load(&context.shared->ended);
    process_unmap(context.shared, sizeof *context.shared);
    return ok;
}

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
