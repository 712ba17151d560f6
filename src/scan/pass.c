#include "scan/pass.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/units.h"
#include "engine/engine_choice.h"
#include "scan/narrow.h"

#define THROTTLE_SLEEP_NS (50 * NS_PER_MS)

struct retry {
    struct io *io;
    uint64_t latency_ns;
};

/* An I/O slot is idle, in flight, or waiting to be retried once the others have completed. */
struct pass_queue {
    struct io **idle, **done;
    struct retry *retries;
    unsigned idle_count, retry_count, in_flight;
    uint64_t next;
    uint64_t submitted_bytes;
    uint64_t counted_to; /* the time up to which the transfers have been charged */
};

/* Completions come in bursts, so a short region could seem to take no time: hence the floor. */
static void charge(struct transfer *transfer, const struct io *io, uint64_t bytes, uint64_t ns,
                   uint64_t latency_ns, unsigned depth)
{
    transfer->worst_ns = max_u64(transfer->worst_ns, latency_ns);
    if (io_succeeded(io)) {
        double share = (double)bytes / io->length;
        transfer->bytes += bytes;
        transfer->ns = max_u64(transfer->ns + (uint64_t)(share * (double)ns),
                               (uint64_t)(share * (double)latency_ns / depth));
    }
}

/* A record that spans several regions is shared among them. */
static void charge_regions(const struct pass *pass, const struct io *io, uint64_t ns,
                           uint64_t latency_ns)
{
    uint64_t at = io->offset - pass->regions_range.offset, end = at + io->length;
    while (at < end) {
        uint64_t bytes = min_u64(end - at, pass->region_size - at % pass->region_size);
        charge(&pass->regions[at / pass->region_size], io, bytes, ns, latency_ns,
               pass->job->load.depth);
        at += bytes;
    }
}

static void complete(struct pass_context *scan, struct pass_queue *queue, struct io *io,
                     uint64_t ns)
{
    const struct pass *pass = scan->pass;
    uint64_t latency = queue->counted_to - io->started;
    io->started = 0;
    queue->in_flight--;
    io_stats_count(&pass->counts->stats, io->op, 1, io->length, latency);
    charge(&pass->counts->transfer, io, io->length, ns, latency, pass->job->load.depth);
    if (pass->moved)
        atomic_fetch_add_explicit(pass->moved, io->length, memory_order_relaxed);
    if (pass->regions)
        charge_regions(pass, io, ns, latency);
    if (io_succeeded(io))
        pass_inspect(scan, io);
    if (pass->late && latency > pass->late_ns && io_succeeded(io))
        pass_list(pass->late, (struct fault){.kind = FAULT_SLOW,
                                             .offset = io->offset,
                                             .length = io->length,
                                             .latency_ns = latency});
    if (!io_succeeded(io) || (pass->max_latency_ns && latency > pass->max_latency_ns))
        queue->retries[queue->retry_count++] = (struct retry){io, latency};
    else
        queue->idle[queue->idle_count++] = io;
}

static int by_offset(const void *a, const void *b)
{
    uint64_t first = ((const struct retry *)a)->io->offset;
    uint64_t second = ((const struct retry *)b)->io->offset;
    return (first > second) - (first < second);
}

/* In order, so that a band is followed from one piece into the next. */
static bool narrow_retries(struct pass_context *scan, struct pass_queue *queue)
{
    qsort(queue->retries, queue->retry_count, sizeof *queue->retries, by_offset);
    for (unsigned i = 0; i < queue->retry_count; i++) {
        struct retry retry = queue->retries[i];
        if (io_succeeded(retry.io) ? !pass_narrow_delay(scan, retry.io, retry.latency_ns)
                                   : !pass_narrow_error(scan, retry.io))
            return false;
        queue->idle[queue->idle_count++] = retry.io;
    }
    queue->retry_count = 0;
    queue->counted_to = clock_now();
    return true;
}

/* Sleeps until the bytes so far are within the rate. Time asleep is not the disk's. */
static void throttle(const struct pass_context *scan, struct pass_queue *queue)
{
    double seconds = (double)queue->submitted_bytes / (double)scan->pass->max_rate;
    uint64_t due = scan->worker->start + (uint64_t)(seconds * 1e9), now;
    while ((now = clock_now()) < due && !worker_stopping(scan->worker))
        clock_sleep(min_u64(due - now, THROTTLE_SLEEP_NS));
    queue->counted_to = now;
}

/* The first piece is always started, so that a pass in short intervals gets on. */
static bool has_more(const struct pass_context *scan, const struct pass_queue *queue)
{
    const struct pass *pass = scan->pass;
    bool late = (pass->time_ns && queue->counted_to - scan->worker->start >= pass->time_ns) ||
                (pass->most_faults && pass->faults->count >= pass->most_faults);
    return queue->next < pass->end && (!late || queue->next == pass->first) && !scan->abandoned &&
           !worker_stopping(scan->worker);
}

static bool is_passed_over(const struct pass *pass, struct span piece)
{
    if (!pass->spares_disk || pass->kind == PASS_WRITE)
        return false;
    const struct fault *known = faults_at(pass->faults, piece.offset);
    return known && known->kind == FAULT_UNTRIED && span_end(piece) <= fault_end(known);
}

/* A piece goes out once it is ready, so the next is made or checked while it is in flight. */
static bool submit_all(struct pass_context *scan, struct pass_queue *queue)
{
    const struct pass *pass = scan->pass;
    for (;;) {
        if (queue->in_flight == 0 && queue->retry_count && !narrow_retries(scan, queue))
            return false;
        if (queue->in_flight == 0 && pass->max_rate)
            throttle(scan, queue);
        struct io *io = NULL;
        if (queue->idle_count && !queue->retry_count && has_more(scan, queue) &&
            !(pass->max_rate && queue->in_flight)) {
            struct span piece = layout_piece(&pass->layout, queue->next++);
            if (is_passed_over(pass, piece)) {
                pass->counts->skipped = true;
                continue;
            }
            io = queue->idle[--queue->idle_count];
            pass_prepare(scan, io, pass->kind == PASS_WRITE ? IO_WRITE : IO_READ, piece);
            queue->submitted_bytes += io->length;
            queue->in_flight++;
        }
        if (queue->in_flight == 0)
            return true;
        uint64_t wait = io && queue->idle_count ? 0 : ENGINE_WAIT_FOREVER;
        int count = pass_exchange(scan, io, wait, queue->done);
        if (count < 0)
            return false;
        if (count == 0)
            continue;
        uint64_t since = queue->counted_to;
        queue->counted_to = clock_now();
        for (int i = 0; i < count; i++)
            complete(scan, queue, queue->done[i], (queue->counted_to - since) / (unsigned)count);
    }
}

static bool submit_and_flush(struct pass_context *scan)
{
    const struct pass *pass = scan->pass;
    unsigned depth = pass->job->load.depth;
    struct pass_queue queue = {.idle = memory_zeroed(depth, sizeof(struct io *)),
                               .done = memory_zeroed(depth, sizeof(struct io *)),
                               .retries = memory_zeroed(depth, sizeof(struct retry)),
                               .next = pass->first,
                               .counted_to = clock_now()};
    for (unsigned i = 0; i < depth; i++)
        queue.idle[queue.idle_count++] = &scan->worker->io_slots[i];
    bool ok = submit_all(scan, &queue);
    if (ok && pass->kind == PASS_WRITE) {
        ok = pass_flush(scan, queue.idle[0]);
        pass->counts->transfer.ns += clock_now() - queue.counted_to;
    }
    if (ok && !scan->abandoned)
        pass->counts->reached = queue.next;
    free(queue.idle);
    free(queue.done);
    free(queue.retries);
    return ok;
}

static bool work(struct worker *worker, void *context, struct error *error)
{
    struct pass_context *scan = context;
    scan->worker = worker;
    scan->error = error;
    scan->engine = engines_open(scan->pass->job, scan->target, worker->io_slots, error);
    if (!scan->engine)
        return false;
    bool ok = !worker_start(worker) || submit_and_flush(scan);
    worker_finish(worker);
    engines_close(scan->engine);
    return ok;
}

bool pass_run(const struct pass *pass, struct target *target, struct error *error)
{
    struct pass_context scan = {.pass = pass, .target = target};
    struct worker_group group = {.name = target->facts.path,
                                 .workers = 1,
                                 .io_slots = pass->job->load.depth,
                                 .stall_ns = pass->job->stall_ns,
                                 .flush_stall_ns = pass->job->flush_stall_ns,
                                 .hung = &target->hung};
    struct pool_task task = {.groups = &group,
                             .group_count = 1,
                             .grace_ns = PASS_GRACE_NS,
                             .context = &scan,
                             .body = work};
    struct pool_outcome outcome;
    *pass->counts = (struct pass_counts){.reached = pass->first};
    if (pass->first >= pass->end)
        return true;
    bool ok = worker_pool_run(&task, &outcome, error);
    pass->counts->cpu = group.cpu;
    if (ok && pass->counts->reached == pass->first)
        return FAIL(error, ERROR_FAILED, "the worker on %s was stopped", target->facts.path);
    return ok;
}
