#include "phase/loops/each_io.h"

#include <string.h>

#include "phase/running_job.h"

/* An I/O's completion must not seem shorter for the calls that came after its own. */
static int submit_in_calls(struct load_worker *worker, struct io *const *batch, unsigned count,
                           struct io **done)
{
    struct engine *engine = worker->engine;
    unsigned most = engine->setup.submit_batch ? engine->setup.submit_batch : count;
    int finished = 0;
    for (unsigned next = 0; next < count;) {
        unsigned some = (unsigned)min_u64(most, count - next);
        int more = engine->submit
                       ? engine->submit(engine, batch + next, some, done + finished)
                       : engine->exchange(engine, batch + next, some, 0, done + finished);
        if (UNLIKELY(more < 0))
            return more;
        finished += more;
        for (uint64_t now = stopwatch_read(&worker->watch); some > 0; some--)
            worker->submitted_at[batch[next++] - engine->setup.io_slots] = now;
    }
    return finished;
}

int each_io_exchange(struct load_worker *worker, struct io *const *batch, unsigned count,
                     uint64_t wait_ns, struct io **done)
{
    struct io *copy[MOST_DEPTH]; /* since `done` may be the same array */
    for (unsigned i = 0; worker->priorities.latencies && i < count; i++)
        io_priorities_assign(&worker->priorities, batch[i]);
    if (!worker->submitted_at)
        return worker->engine->exchange(worker->engine, batch, count, wait_ns, done);
    memcpy((void *)copy, (const void *)batch, count * sizeof(void *));
    int finished = submit_in_calls(worker, copy, count, done);
    return finished ? finished : worker->engine->exchange(worker->engine, copy, 0, wait_ns, done);
}

static void log_io(struct load_worker *worker, const struct io *io, uint64_t submission_ns,
                   uint64_t now)
{
    struct finished_io finished = {.end_ns = elapsed_between(worker->process->start, now),
                                   .offset = io->offset,
                                   .latency_ns = elapsed_between(io->started, now),
                                   .submission_ns = submission_ns,
                                   .length = io->length,
                                   .op = (uint16_t)io->op,
                                   .priority = io->priority ? io->priority
                                                            : load_priority(&worker->job->load)};
    while (!io_log_add(&worker->running->logs[worker->process->index], &finished) &&
           !worker_stopping(worker->process))
        clock_sleep(NS_PER_MS);
}

void each_io_count(struct load_worker *worker, struct io *const *done, unsigned count, uint64_t now)
{
    for (unsigned i = 0; i < count; i++) {
        const struct io *io = done[i];
        if (io->op >= MIX_OPS || !io_succeeded(io))
            continue;
        uint64_t submitted = io->started;
        if (worker->submitted_at) {
            struct latency_parts *parts = &worker->stats->parts[io->op];
            submitted = worker->submitted_at[io - worker->engine->setup.io_slots];
            histogram_add(&parts->submission, elapsed_between(io->started, submitted));
            histogram_add(&parts->completion, elapsed_between(submitted, now));
        }
        if (worker->priorities.latencies)
            io_priorities_count(&worker->priorities, io, elapsed_between(io->started, now),
                                elapsed_between(submitted, now));
        if (worker->running->logs)
            log_io(worker, io, elapsed_between(io->started, submitted), now);
    }
}
