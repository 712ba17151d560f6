#include "compat/fio/output/fio_rows.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"

#define CLASS(unit, ns, bound)       \
    {                                \
        unit, #bound, (bound) * (ns) \
    }
#define CLASSES(unit, ns)                                                                      \
    CLASS(unit, ns, 2), CLASS(unit, ns, 4), CLASS(unit, ns, 10), CLASS(unit, ns, 20),          \
        CLASS(unit, ns, 50), CLASS(unit, ns, 100), CLASS(unit, ns, 250), CLASS(unit, ns, 500), \
        CLASS(unit, ns, 750), CLASS(unit, ns, 1000)

const struct fio_latency_class fio_latency_classes[] = {CLASSES("ns", UINT64_C(1)),
                                                        CLASSES("us", NS_PER_US),
                                                        CLASSES("ms", NS_PER_MS),
                                                        CLASS("ms", NS_PER_MS, 2000),
                                                        {"ms", ">=2000", UINT64_MAX}};
const char *const fio_depth_labels[] = {"1", "2", "4", "8", "16", "32", ">=64"};
const char *const fio_batch_labels[] = {"0", "4", "8", "16", "32", "64", ">=64"};

void fio_samples_add(struct fio_samples *samples, double value)
{
    samples->min = samples->moments.count > 0 ? fmin(samples->min, value) : value;
    samples->max = fmax(samples->max, value);
    moments_add(&samples->moments, value);
}

double fio_samples_deviation(const struct fio_samples *samples)
{
    return samples->moments.count > 1 ? moments_deviation(&samples->moments) : 0;
}

static double known(double figure)
{
    return isfinite(figure) ? figure : 0;
}

void fio_report_add(struct fio_report *report, struct fio_row *row, const struct result *result)
{
    double seconds = known(result->seconds);
    FOR_EACH_MIX_OP (op) {
        struct op_figures figures = result->of[op];
        if (figures.completion_ns.buckets.count == 0)
            figures.completion_ns = figures.latency_ns;
        op_figures_add(&row->of[op].sum, &figures);
        if (figures.priorities.count == 0)
            op_figures_add_priority(
                &row->of[op].sum,
                &(struct priority_figures){result->job.load.io_class, result->job.load.io_level,
                                           figures.latency_ns, figures.completion_ns});
        if (result->of[op].ios > 0)
            row->longest_seconds[op] =
                fmax(row->longest_seconds[op], known(result_op_seconds(result, op)));
    }
    latency_merge(&row->flushes, &result->flush_ns);
    row->total_seconds += seconds;
    row->user_seconds += (known(result->user_pct) + known(result->waiting_pct)) / 100 * seconds;
    row->sys_seconds += known(result->sys_pct) / 100 * seconds;
    row->counts.switches += result->counts.switches;
    row->counts.major_faults += result->counts.major_faults;
    row->counts.minor_faults += result->counts.minor_faults;
    row->counts.failed_ios += result->counts.failed_ios;
    if (!row->counts.first_error)
        row->counts.first_error = result->counts.first_error;
    row->queued |= result->depth > 1;
    if (result->depth == 1)
        row->counts.at_depth[0] +=
            result->of[IO_READ].ios + result->of[IO_WRITE].ios + result->of[IO_TRIM].ios;
    for (size_t i = 0; result->depth > 1 && i < DEPTH_CLASSES; i++)
        row->counts.at_depth[min_u64(i, FIO_DEPTH_CLASSES - 1)] += result->counts.at_depth[i];
    if (row->job->disk_util)
        fio_disks_add(&report->disks, result);
}

static struct fio_latency summarise(const struct latency *latency,
                                    const struct fio_percentiles *list)
{
    struct fio_latency summary = {
        .min = latency->min, .max = latency->max, .mean = (double)latency->mean, .source = latency};
    if (latency->buckets.count == 0)
        return summary;
    struct histogram *histogram = memory_zeroed(1, sizeof *histogram);
    double sum = 0, squares = 0;
    FOR_EACH (const struct bucket, bucket, latency->buckets) {
        summary.count += bucket->count;
        sum += (double)bucket->count * (double)bucket->ns;
    }
    FOR_EACH (const struct bucket, bucket, latency->buckets)
        squares += (double)bucket->count * pow((double)bucket->ns - sum / (double)summary.count, 2);
    summary.deviation = summary.count > 1 ? sqrt(squares / (double)(summary.count - 1)) : 0;
    latency_add_to_histogram(latency, histogram);
    histogram_percentiles(histogram, list->pct, list->count, summary.percentiles);
    free(histogram);
    return summary;
}

static void summarise_priorities(const struct fio_job *job, struct fio_direction *of)
{
    if (of->sum.priorities.count < 2)
        return;
    FOR_EACH (const struct priority_figures, each, of->sum.priorities) {
        bool whole = job->lat_percentiles || each->completion_ns.buckets.count == 0;
        *LIST_ADD(of->priorities) = (struct fio_priority){
            each->io_class, each->io_level,
            summarise(whole ? &each->latency_ns : &each->completion_ns, &job->percentile_list)};
    }
}

static void classify_latencies(struct fio_row *row)
{
    double count = (double)(row->of[IO_READ].completion.count + row->of[IO_WRITE].completion.count +
                            row->of[IO_TRIM].completion.count);
    FOR_EACH_MIX_OP (op) {
        size_t class = 0;
        FOR_EACH (const struct bucket, bucket, row->of[op].sum.completion_ns.buckets) {
            while (bucket->ns >= fio_latency_classes[class].below_ns)
                class ++;
            row->latency_pct[class] += 100 * (double)bucket->count / count;
        }
    }
}

static void classify_depths(struct fio_row *row)
{
    double count = 0;
    for (size_t i = 0; i < FIO_DEPTH_CLASSES; i++)
        count += (double)row->counts.at_depth[i];
    for (size_t i = 0; i < FIO_DEPTH_CLASSES; i++)
        row->depth_pct[i] = known(100 * (double)row->counts.at_depth[i] / count);
    /* The loops do not count their batches, but at depth 1 there is only one size. */
    if (!row->queued && count > 0)
        row->batch_pct[1] = 100;
}

static void finish_row(struct fio_row *row)
{
    const struct fio_percentiles *list = &row->job->percentile_list;
    FOR_EACH_MIX_OP (op) {
        struct fio_direction *of = &row->of[op];
        double seconds = row->longest_seconds[op];
        of->runtime_ms = (uint64_t)ceil(seconds * 1000);
        of->bytes_per_s = known((double)of->sum.bytes / seconds);
        of->ios_per_s = known((double)of->sum.ios / seconds);
        of->latency = summarise(&of->sum.latency_ns, list);
        of->submission = summarise(&of->sum.submission_ns, list);
        of->completion = summarise(&of->sum.completion_ns, list);
        summarise_priorities(row->job, of);
    }
    row->flush_latency = summarise(&row->flushes, list);
    row->user_pct = known(100 * row->user_seconds / row->total_seconds);
    row->sys_pct = known(100 * row->sys_seconds / row->total_seconds);
    classify_depths(row);
    classify_latencies(row);
}

bool fio_row_begins_group(const struct fio_report *report, const struct fio_row *row)
{
    return row == report->rows.items || row[-1].job->group != row->job->group;
}

struct fio_group_sum fio_report_group(const struct fio_report *report, const struct fio_row *first,
                                      enum io_op op)
{
    struct fio_group_sum sum = {.least_ms = UINT64_MAX, .least_bytes_per_s = INFINITY};
    double seconds = 0;
    for (const struct fio_row *row = first;
         row < report->rows.items + report->rows.count && row->job->group == first->job->group;
         row++) {
        const struct fio_direction *of = &row->of[op];
        if (of->sum.ios == 0)
            continue;
        seconds = fmax(seconds, row->longest_seconds[op]);
        sum.bytes += of->sum.bytes;
        sum.least_ms = min_u64(sum.least_ms, of->runtime_ms);
        sum.most_ms = max_u64(sum.most_ms, of->runtime_ms);
        sum.least_bytes_per_s = fmin(sum.least_bytes_per_s, of->bytes_per_s);
        sum.most_bytes_per_s = fmax(sum.most_bytes_per_s, of->bytes_per_s);
    }
    sum.bytes_per_s = known((double)sum.bytes / seconds);
    return sum;
}

void fio_report_finish(struct fio_report *report, uint64_t elapsed_ns)
{
    struct tm local = {0};
    report->unix_ms = clock_unix_ns() / NS_PER_MS;
    report->elapsed_s = round_up(elapsed_ns, NS_PER_S) / NS_PER_S;
    localtime_r(&(time_t){(time_t)(report->unix_ms / 1000)}, &local);
    strftime(report->date, sizeof report->date, "%a %b %e %H:%M:%S %Y", &local);
    FOR_EACH (struct fio_row, row, report->rows)
        finish_row(row);
    FOR_EACH_MIX_OP (op) {
        double whole = 0;
        FOR_EACH (struct fio_row, row, report->rows) {
            if (fio_row_begins_group(report, row))
                whole = fio_report_group(report, row, op).bytes_per_s;
            row->of[op].group_pct = fmin(100, known(100 * row->of[op].bytes_per_s / whole));
        }
    }
}

void fio_report_free(struct fio_report *report)
{
    FOR_EACH (struct fio_row, row, report->rows) {
        FOR_EACH_MIX_OP (op) {
            op_figures_free(&row->of[op].sum);
            free(row->of[op].priorities.items);
        }
        schema_free(&latency_schema, &row->flushes);
    }
    free(report->rows.items);
    fio_disks_free(&report->disks);
}
