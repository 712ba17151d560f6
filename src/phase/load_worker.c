#include "phase/load_worker.h"

#include <errno.h>
#include <string.h>

#include "engine/sync.h"
#include "phase/job_order.h"

#define UPKEEP_NS (100 * NS_PER_MS)
#define SAMPLE_BYTES 4096

void load_worker_chart(struct load_worker *worker)
{
    struct series_point done = io_stats_done(&worker->stats->io), charted = worker->charted;
    if (done.ios > charted.ios)
        timeline_add(&worker->stats->timeline, worker->last_checkpoint - worker->start,
                     (struct series_point){done.ios - charted.ios, done.bytes - charted.bytes});
    worker->charted = done;
}

void load_worker_fill_special(struct load_worker *worker, const struct io *io)
{
    char *buffer = worker->engine->setup.buffers + io->buffer;
    if (worker->data_pattern.length > 0) {
        data_pattern_fill_record(buffer, io->length, io->offset, &worker->data_pattern);
        data_add_to_pattern(buffer, io->length, io->offset, worker->stamp, worker->zeros);
    } else if (io->offset == 0) {
        /* Only data that is made for sector 0 is kept from passing for a partition table. */
        data_fill_record(buffer, io->length, 0, &worker->stamp, worker->zeros);
    } else {
        data_fill_duplicating(buffer, io->length, &worker->duplicates, worker->zeros);
    }
}

static void sample(struct load_worker *worker, const struct io *io)
{
    if (io->op != IO_READ || !io_succeeded(io))
        return;
    const char *bytes = worker->engine->setup.buffers + io->buffer;
    size_t length = (size_t)min_u64(io->length, SAMPLE_BYTES);
    worker->stats->sampled_reads++;
    worker->stats->zero_reads += bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0;
}

/* True if a cycle is over, and waits to be judged when the next I/O finishes. */
static bool check_floor(struct load_worker *worker, uint64_t now, const struct io *finished)
{
    const struct load *load = &worker->job->load;
    struct worker_stats *stats = worker->stats;
    struct series_point done[MIX_OPS];
    if (!worker->issuing || !floor_cycle_is_over(load, &worker->cycle, now - worker->start))
        return false;
    if (!finished)
        return true;
    FOR_EACH_MIX_OP (op)
        done[op] = (struct series_point){stats->io.of[op].ios, stats->io.of[op].bytes};
    stats->miss = floor_end_cycle(load, &worker->cycle, now - worker->start, done);
    if (stats->miss.to_ns) {
        atomic_store(&worker->running->shared->missed, true);
        atomic_store(&worker->running->shared->stopped, true);
    }
    return false;
}

void load_worker_checkpoint(struct load_worker *worker, uint64_t now, const struct io *finished)
{
    uint64_t start = worker->start;
    now = max_u64(now, start);
    load_worker_chart(worker);
    worker->last_checkpoint = now;
    /* The I/O that crosses a tick is more often a slow one, so the one after it is sampled. */
    if (worker->samples_due == 0) {
        worker->samples_due = job_does(worker->job, IO_READ);
    } else if (finished) {
        worker->samples_due--;
        sample(worker, finished);
    }
    bool floor_due = worker->has_floor && check_floor(worker, now, finished);
    if (now >= worker->deadline || worker_stopping(worker->process))
        worker->issuing = false;
    if (now >= worker->next_upkeep) {
        worker->next_upkeep = now + UPKEEP_NS;
        worker_account(worker->process);
        stopwatch_adjust(&worker->watch);
    }
    uint64_t tick = start + round_up(now - start + 1, SERIES_FIRST_INTERVAL_NS);
    worker->next_checkpoint = worker->samples_due > 0 || floor_due ? 0
                              : worker->issuing                    ? min_u64(tick, worker->deadline)
                                                                   : tick;
}

static void count_failed(struct load_worker *worker, const struct io *io)
{
    struct worker_stats *stats = worker->stats;
    stats->failed[io->op].ios++;
    stats->failed[io->op].bytes += io->length;
    stats->failed_ns += elapsed_between(io->started, stopwatch_read(&worker->watch));
    if (stats->first_error == 0)
        stats->first_error = io->result <= IO_DEVICE_STATUS ? EIO : -io->result;
}

static void report_failed(struct load_worker *worker, const struct io *io)
{
    const struct job *job = worker->job;
    io_fail(io, job->files.count ? job->files.items[io->file].path : worker->path, worker->error);
    worker->failed_alone = job->load.fails_alone;
    if (worker->failed_alone)
        job_fail_alone(worker->running, worker->error);
}

bool load_worker_finish_io(struct load_worker *worker, struct io *io)
{
    const struct engine_setup *setup = &worker->engine->setup;
    for (int32_t more = io->result; more > 0 && !io_succeeded(io);) {
        uint32_t moved = (uint32_t)io->result;
        more = sync_transfer(engine_fd(setup, io), io->op, setup->buffers + io->buffer + moved,
                             io->length - moved, io->offset + moved);
        io->result = more < 0 ? more : io->result + more;
    }
    if (io_succeeded(io))
        return true;
    if (io->op == IO_WRITE)
        worker->stats->refused_end =
            least_given(worker->stats->refused_end, io->offset + io->length);
    if (worker->job->load.until_full && io->op == IO_WRITE &&
        (io->result == -ENOSPC || io->result == -EDQUOT)) {
        worker->found_full = true;
        atomic_store(&worker->running->shared->found_full, true);
        return worker->issuing = false;
    }
    if (job_tolerates(worker->job, io)) {
        count_failed(worker, io);
        return false;
    }
    if (!worker->failed)
        report_failed(worker, io);
    worker->failed = true;
    worker->issuing = false;
    return false;
}

bool load_worker_goes_on(struct load_worker *worker)
{
    load_worker_checkpoint(worker, stopwatch_read(&worker->watch), NULL);
    return worker->issuing;
}

void load_worker_fail_engine(struct load_worker *worker, int code)
{
    if (!worker->failed && !worker->error->class)
        error_set(worker->error, ERROR_FAILED, code, "the %s engine broke down on %s",
                  engine_names[worker->job->load.engine], worker->path);
    /* Other jobs might wait for ever for the I/Os that it leaves in flight. */
    worker->failed_alone = false;
    worker->failed = true;
    worker->issuing = false;
}

void load_worker_sleep_until(const struct load_worker *worker, uint64_t time)
{
    for (uint64_t now; (now = clock_now()) < time && !worker_stopping(worker->process);)
        clock_sleep(min_u64(time - now, LONGEST_SLEEP_NS));
}
