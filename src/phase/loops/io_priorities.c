#include "phase/loops/io_priorities.h"

static size_t per_worker(const struct priority_shares *shares)
{
    return shares->count ? shares->count + DRAWN_OPS : 0;
}

size_t io_priorities_size(const struct job *job)
{
    struct priority_shares shares = priority_shares_of(job->load.priority_shares);
    return job->load.workers * per_worker(&shares) * sizeof(struct share_latencies);
}

struct io_priorities io_priorities_of(const struct job *job, unsigned worker,
                                      struct share_latencies *all)
{
    /* No generator has this stream, so a priority says nothing of an offset. */
    struct io_priorities priorities = {.shares = priority_shares_of(job->load.priority_shares),
                                       .random =
                                           random_stream(random_scramble(job->load.seed), worker)};
    priorities.latencies = all + worker * per_worker(&priorities.shares);
    return priorities;
}

void io_priorities_assign(struct io_priorities *priorities, struct io *io)
{
    const struct priority_shares *shares = &priorities->shares;
    uint32_t draw = (uint32_t)((random_next(&priorities->random) >> 32) * 100 >> 32);
    unsigned share = priority_shares_pick(shares, io, draw);
    io->priority = share < shares->count ? shares->items[share].priority : 0;
    io->tag = share < shares->count ? share : shares->count + io->op;
}

void io_priorities_count(struct io_priorities *priorities, const struct io *io, uint64_t whole_ns,
                         uint64_t completion_ns)
{
    if (io->op >= DRAWN_OPS)
        return;
    histogram_add(&priorities->latencies[io->tag].whole, whole_ns);
    histogram_add(&priorities->latencies[io->tag].completion, completion_ns);
}

static void store(const struct job *job, const struct share_latencies *latencies, uint16_t priority,
                  struct op_figures *into)
{
    struct priority_figures figures = {.io_class = priority_class(priority),
                                       .io_level = priority_level(priority)};
    latency_from_histogram(&figures.latency_ns, &latencies->whole);
    if (job_times_submission(job))
        latency_from_histogram(&figures.completion_ns, &latencies->completion);
    op_figures_add_priority(into, &figures);
    schema_free(&latency_schema, &figures.latency_ns);
    schema_free(&latency_schema, &figures.completion_ns);
}

void io_priorities_store(const struct job *job, const struct share_latencies *all,
                         struct result *result)
{
    struct priority_shares shares = priority_shares_of(job->load.priority_shares);
    for (unsigned worker = 0; worker < job->load.workers; worker++, all += per_worker(&shares)) {
        for (enum io_op op = IO_READ; op < DRAWN_OPS; op++)
            store(job, &all[shares.count + op], load_priority(&job->load), &result->of[op]);
        for (unsigned i = 0; i < shares.count; i++)
            store(job, &all[i], shares.items[i].priority, &result->of[shares.items[i].op]);
    }
}
