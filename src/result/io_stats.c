#include "result/io_stats.h"

#include "base/arith.h"

#define MOST_LOOKS 3

static void merge_op(struct op_stats *into, const struct op_stats *from)
{
    into->ios += from->ios;
    into->bytes += from->bytes;
    histogram_merge(&into->latency, &from->latency);
}

void io_stats_merge(struct io_stats *into, const struct io_stats *from)
{
    for (size_t op = 0; op < COUNT_OF(into->of); op++)
        merge_op(&into->of[op], &from->of[op]);
}

/* A 32-bit processor moves it in halves. */
static uint64_t read_whole(const volatile uint64_t *word)
{
    uint64_t value = *word;
    for (uint64_t again; (again = *word) != value;)
        value = again;
    return value;
}

/* Fills only the buckets that histogram_merge() reads. False if an I/O was counted meanwhile. */
static bool copy_op(struct op_stats *copy, const volatile struct op_stats *live)
{
    struct histogram *latency = &copy->latency;
    uint64_t ios = read_whole(&live->ios), timed = 0;
    copy->bytes = read_whole(&live->bytes);
    latency->sum = read_whole(&live->latency.sum);
    latency->max = read_whole(&live->latency.max);
    latency->inverted_min = read_whole(&live->latency.inverted_min);
    unsigned last = histogram_bucket(latency->max);
    for (unsigned i = histogram_bucket(~latency->inverted_min); i <= last; i++)
        timed += latency->buckets[i] = read_whole(&live->latency.buckets[i]);
    timed = latency->inverted_min ? timed : 0;
    copy->ios = min_u64(ios, timed);
    return timed == ios && read_whole(&live->ios) == ios && read_whole(&live->bytes) == copy->bytes;
}

void io_stats_merge_live(struct io_stats *into, const volatile struct io_stats *live)
{
    struct op_stats copy;
    for (size_t op = 0; op < COUNT_OF(into->of); op++) {
        for (int looks = 1; !copy_op(&copy, &live->of[op]) && looks < MOST_LOOKS;)
            looks++;
        merge_op(&into->of[op], &copy);
    }
}

void io_stats_latency(const struct io_stats *stats, struct histogram *latency)
{
    *latency = (struct histogram){0};
    FOR_EACH_MIX_OP (op)
        histogram_merge(latency, &stats->of[op].latency);
}

static void store_op(const struct op_stats *stats, struct op_figures *figures)
{
    figures->ios = stats->ios;
    figures->bytes = stats->bytes;
    latency_from_histogram(&figures->latency_ns, &stats->latency);
}

void io_stats_store(const struct io_stats *stats, struct result *result)
{
    struct series_point done = io_stats_done(stats);
    struct histogram all;
    result->ios = done.ios;
    result->bytes = done.bytes;
    io_stats_latency(stats, &all);
    latency_from_histogram(&result->latency_ns, &all);
    latency_from_histogram(&result->flush_ns, &stats->of[IO_FLUSH].latency);
    FOR_EACH_MIX_OP (op)
        store_op(&stats->of[op], &result->of[op]);
}

void transfer_add(struct transfer *total, const struct transfer *more)
{
    total->bytes += more->bytes;
    total->ns += more->ns;
    total->worst_ns = max_u64(total->worst_ns, more->worst_ns);
}
