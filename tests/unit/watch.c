#include "base/arith.h"
#include "base/units.h"
#include "check.h"
#include "phase/running_job.h"
#include "process/process.h"

static struct interval reads;

static void keep_reads(const struct interval *interval)
{
    if (interval->op == IO_READ)
        reads = *interval;
}

/* The parent reads its clock at 50 ms, and is held while the worker starts to read back. */
static void reads_are_not_reported_before_their_time(void)
{
    static struct job job = {.load = {.workers = 1, .verify_each_pass = true}};
    static struct result result;
    size_t size = sizeof(struct job_shared) + sizeof(struct worker_stats);
    struct job_shared *shared = process_map_shared(size, &(struct error){0});
    if (!CHECK(shared != NULL))
        return;
    struct running_job running = {.job = &job, .shared = shared, .result = &result};
    struct observer observer = {.interval = keep_reads, .interval_ns = 50 * NS_PER_MS};
    struct run_context context = {.observer = &observer};
    struct watch *watch = watch_open(&running, 1, &context);
    read_back_timer_switch(shared->of, 55 * NS_PER_MS);
    io_stats_count(&shared->of->io, IO_READ, 1, 4096, NS_PER_MS);
    watch_tick(watch, 50 * NS_PER_MS);
    CHECK_EQUAL(reads.ios, 0);
    watch_tick(watch, 100 * NS_PER_MS);
    CHECK_EQUAL(reads.ios, 1);
    CHECK_EQUAL(reads.length_ns, 100 * NS_PER_MS);
    CHECK_EQUAL(reads.reading_back_ns, 45 * NS_PER_MS);
    watch_close(watch, 100 * NS_PER_MS);
    result_free(&result);
    process_unmap(shared, size);
}

int main(void)
{
    RUN(reads_are_not_reported_before_their_time);
    return check_summary();
}
