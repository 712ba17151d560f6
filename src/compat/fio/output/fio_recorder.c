#include "compat/fio/output/fio_recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/floor.h"
#include "base/arith.h"
#include "base/clock.h"
#include "base/string_map.h"
#include "compat/fio/output/fio_total_log.h"
#include "platform/files/files.h"
#include "process/withheld.h"

#define LEAST_PERIOD_NS (10 * NS_PER_MS)
#define MOST_EARLIER_LOG GIB

enum log_file { BW_LOG, IOPS_LOG, LAT_LOG, CLAT_LOG, SLAT_LOG, LOG_FILES };

static const struct {
    const char *suffix;
    enum fio_log option;
} log_files[] = {{"bw", FIO_LOG_BW},
                 {"iops", FIO_LOG_IOPS},
                 {"lat", FIO_LOG_LAT},
                 {"clat", FIO_LOG_LAT},
                 {"slat", FIO_LOG_LAT}};

struct log {
    struct buffer path, text;
    bool appends; /* to what earlier runs left, as fio does to a log that jobs share */
};

/* One direction of one clone, since the last line of its logs. */
struct window {
    uint64_t length_ns, end_ns, ios, bytes, slowest_ns;
    double total_ns;
};

struct clone_record {
    const struct fio_clone *clone;
    size_t row, phase;
    size_t logs[LOG_FILES]; /* 1 more than the position in the list; 0 for none */
    struct window windows[FIO_DIRECTIONS];
    struct op_figures so_far[FIO_DIRECTIONS];
    uint64_t start_ns, elapsed_ns, reading_back_ns;
    int failure;
    LIST(struct finished_io) ios; /* which become text only after the run */
    uint64_t phase_unix_us;
};

/* The sum of a row's clones over one window. */
struct row_rate {
    uint64_t window; /* its number; 0 for none */
    double kib_per_s, iops;
};

struct row_record {
    const struct fio_job *job;
    struct row_rate open[FIO_DIRECTIONS];
    struct fio_samples kib_per_s[FIO_DIRECTIONS], iops[FIO_DIRECTIONS];
};

struct fio_recorder {
    const struct fio_job_set *set;
    LIST(struct clone_record) clones;
    LIST(struct row_record) rows;
    LIST(struct log) logs;
    struct string_map by_name; /* 1 more than a clone's position */
    uint64_t period_ns;
    bool logs_total; /* in the first of the logs, one for each direction */
    struct fio_total_log total;
};

static uint64_t window_ns(const struct fio_job *job)
{
    uint64_t ms = job->log_avg_msec ? job->log_avg_msec : job->bwavgtime;
    return max_u64(LEAST_PERIOD_NS, ms * NS_PER_MS);
}

static size_t add_log(struct fio_recorder *recorder, struct string_map *paths,
                      const struct fio_clone *clone, enum log_file file)
{
    const char *prefix = clone->job->logs[log_files[file].option];
    struct buffer path = {0};
    if (!prefix)
        return 0;
    buffer_format(&path, "%s_%s", *prefix ? prefix : clone->job->name, log_files[file].suffix);
    if (clone->job->per_job_logs)
        buffer_format(&path, ".%u", clone->index + 1);
    buffer_add(&path, ".log");
    size_t *position = string_map_at(paths, "%s", path.data);
    if (*position) {
        buffer_free(&path);
    } else {
        *LIST_ADD(recorder->logs) =
            (struct log){.path = path, .appends = !clone->job->per_job_logs};
        *position = recorder->logs.count;
    }
    return *position;
}

static void add_total_logs(struct fio_recorder *recorder, const char *name)
{
    recorder->logs_total = true;
    recorder->period_ns = common_divisor(recorder->period_ns, FIO_TOTAL_WINDOW_NS);
    FOR_EACH_MIX_OP (op) {
        struct log *log = LIST_ADD(recorder->logs);
        buffer_format(&log->path, "%s-%s_bw.log", name, io_op_name(op));
    }
}

struct fio_recorder *fio_recorder_open(const struct fio_arguments *arguments,
                                       const fio_clones *clones)
{
    struct fio_recorder *recorder = memory_zeroed(1, sizeof *recorder);
    struct string_map paths = {0};
    const struct fio_job *before = NULL;
    size_t phase = 0;
    *recorder =
        (struct fio_recorder){.set = &arguments->set, .period_ns = arguments->status_interval_ns};
    if (arguments->bandwidth_log)
        add_total_logs(recorder, arguments->bandwidth_log);
    FOR_EACH (const struct fio_clone, clone, *clones) {
        const struct fio_job *job = clone->job;
        if (!before || !before->group_reporting || !job->group_reporting ||
            before->group != job->group)
            LIST_ADD(recorder->rows)->job = job;
        before = job;
        struct clone_record *record = LIST_ADD(recorder->clones);
        record->clone = clone;
        record->row = recorder->rows.count - 1;
        phase += !clone->spec.joined;
        record->phase = phase;
        for (enum log_file file = BW_LOG; file < LOG_FILES; file++)
            record->logs[file] = add_log(recorder, &paths, clone, file);
        *string_map_at(&recorder->by_name, "%s", clone->spec.name) = recorder->clones.count;
        recorder->period_ns = common_divisor(recorder->period_ns, window_ns(job));
    }
    string_map_free(&paths);
    WITHHOLD(recorder->clones);
    WITHHOLD(recorder->rows);
    return recorder;
}

void fio_recorder_close(struct fio_recorder *recorder)
{
    if (!recorder)
        return;
    FOR_EACH (struct clone_record, record, recorder->clones)
        FOR_EACH_MIX_OP (op)
            schema_free(&latency_schema, &record->so_far[op].latency_ns);
    FOR_EACH (struct clone_record, record, recorder->clones)
        free(record->ios.items);
    FOR_EACH (struct log, log, recorder->logs) {
        buffer_free(&log->path);
        buffer_free(&log->text);
    }
    withhold_no_more(&recorder->clones);
    withhold_no_more(&recorder->rows);
    free(recorder->clones.items);
    free(recorder->rows.items);
    free(recorder->logs.items);
    string_map_free(&recorder->by_name);
    fio_total_log_free(&recorder->total);
    free(recorder);
}

uint64_t fio_recorder_period(const struct fio_recorder *recorder)
{
    uint64_t ns = recorder->period_ns;
    return max_u64(LEAST_PERIOD_NS,
                   ns > FIO_MOST_PERIOD_NS ? common_divisor(ns, FIO_MOST_PERIOD_NS) : ns);
}

static struct row_rate rate_of(const struct window *window)
{
    double seconds = seconds_from_ns(max_u64(1, window->length_ns));
    return (struct row_rate){.kib_per_s = (double)window->bytes / 1024 / seconds,
                             .iops = (double)window->ios / seconds};
}

static uint64_t completion_ns(const struct finished_io *io)
{
    return io->latency_ns - min_u64(io->latency_ns, io->submission_ns);
}

/*
 * The time in ms, a window's mean or most or both, the direction, the size, perhaps the offset, the
 * priority, and perhaps the time of issue. One I/O's value is given as the mean.
 */
static void log_line(struct fio_recorder *recorder, const struct clone_record *record,
                     enum log_file file, double mean, double most, const struct finished_io *io)
{
    const struct fio_job *job = record->clone->job;
    if (!record->logs[file])
        return;
    struct buffer *text = &recorder->logs.items[record->logs[file] - 1].text;
    uint64_t us = io->end_ns / NS_PER_US + (job->log_unix_epoch ? record->phase_unix_us : 0);
    enum fio_window_value shown = job->log_avg_msec ? job->log_window_value.value : FIO_WINDOW_MEAN;
    buffer_format(text, "%" PRIu64, us / 1000);
    if (shown != FIO_WINDOW_MAX)
        buffer_format(text, ", %.0f", mean);
    if (shown != FIO_WINDOW_MEAN)
        buffer_format(text, ", %.0f", most);
    buffer_format(text, ", %u, %" PRIu32, (unsigned)io->op, io->length);
    if (job->log_offset)
        buffer_format(text, ", %" PRIu64, io->offset);
    if (job->log_prio)
        buffer_format(text, ", 0x%04x", (unsigned)io->priority);
    else
        buffer_add(text, priority_class(io->priority) == IO_CLASS_REALTIME ? ", 1" : ", 0");
    bool has_issue_time = file >= CLAT_LOG && !job->log_avg_msec;
    if (job->log_issue_time)
        buffer_format(text, ", %" PRIu64,
                      has_issue_time ? elapsed_between(completion_ns(io), io->end_ns) : 0);
    buffer_add(text, "\n");
}

static void log_io(struct fio_recorder *recorder, const struct clone_record *record,
                   const struct finished_io *io)
{
    const double values[] = {io->length / 1024.0 / seconds_from_ns(max_u64(1, completion_ns(io))),
                             1, (double)io->latency_ns, (double)completion_ns(io),
                             (double)io->submission_ns};
    enum log_file last = record->clone->spec.load.times_submission ? SLAT_LOG : CLAT_LOG;
    for (enum log_file file = BW_LOG; file <= last; file++)
        log_line(recorder, record, file, values[file], values[file], io);
}

static void log_window(struct fio_recorder *recorder, struct clone_record *record, enum io_op op)
{
    const struct fio_job *job = record->clone->job;
    struct window *window = &record->windows[op];
    struct row_rate rate = rate_of(window);
    double latency = window->total_ns / (double)max_u64(1, window->ios);
    const double values[] = {rate.kib_per_s, rate.iops, latency, latency};
    struct finished_io line = {.end_ns = window->end_ns, .op = (uint16_t)op};
    for (enum log_file file = BW_LOG;
         job->log_avg_msec && file <= (window->ios ? CLAT_LOG : IOPS_LOG); file++)
        log_line(recorder, record, file, values[file],
                 file >= LAT_LOG ? (double)window->slowest_ns : values[file], &line);
    *window = (struct window){0};
}

static void take_sample(struct row_record *row, enum io_op op)
{
    if (row->open[op].window) {
        fio_samples_add(&row->kib_per_s[op], row->open[op].kib_per_s);
        fio_samples_add(&row->iops[op], row->open[op].iops);
    }
    row->open[op] = (struct row_rate){0};
}

static void add_so_far(struct clone_record *record, const struct interval *interval)
{
    struct op_figures more = {.ios = interval->ios, .bytes = interval->bytes};
    latency_from_histogram(&more.latency_ns, interval->latency);
    op_figures_add(&record->so_far[interval->op], &more);
    schema_free(&latency_schema, &more.latency_ns);
    if (record->elapsed_ns == 0)
        record->start_ns = interval->end_ns - interval->length_ns;
    record->elapsed_ns = interval->end_ns - record->start_ns;
    record->reading_back_ns = interval->reading_back_ns;
    record->failure = interval->failure;
}

static struct clone_record *record_of(struct fio_recorder *recorder, const char *load)
{
    return &recorder->clones.items[*string_map_at(&recorder->by_name, "%s", load) - 1];
}

void fio_recorder_add(struct fio_recorder *recorder, const struct interval *interval)
{
    struct clone_record *record = record_of(recorder, interval->load);
    struct row_record *row = &recorder->rows.items[record->row];
    enum io_op op = interval->op;
    struct window *window = &record->windows[op];
    add_so_far(record, interval);
    if (recorder->logs_total)
        fio_total_log_add(&recorder->total, record->phase, interval);
    /* Writing and reading back take turns, and neither is slow for that. */
    if (record->clone->spec.load.verify_each_pass && interval->ios == 0)
        return;
    window->length_ns += interval->length_ns;
    window->end_ns = interval->end_ns;
    record->phase_unix_us = interval->unix_us - interval->end_ns / NS_PER_US;
    window->ios += interval->ios;
    window->bytes += interval->bytes;
    window->total_ns += histogram_total(interval->latency);
    window->slowest_ns = max_u64(window->slowest_ns, interval->latency->max);
    uint64_t each_ns = window_ns(record->clone->job), number = window->end_ns / each_ns;
    if (number == (window->end_ns - window->length_ns) / each_ns)
        return;
    if (window->end_ns / window_ns(row->job) != row->open[op].window)
        take_sample(row, op);
    if (each_ns == window_ns(row->job)) {
        struct row_rate rate = rate_of(window), *sum = &row->open[op];
        *sum = (struct row_rate){number, sum->kib_per_s + rate.kib_per_s, sum->iops + rate.iops};
    }
    log_window(recorder, record, op);
}

void fio_recorder_add_ios(struct fio_recorder *recorder, const char *load,
                          const struct finished_io *ios, size_t count)
{
    struct clone_record *record = record_of(recorder, load);
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(record->ios) = ios[i];
}

static void add_interim(struct fio_report *report, const struct clone_record *record)
{
    struct result result = {.of[IO_READ] = record->so_far[IO_READ],
                            .of[IO_WRITE] = record->so_far[IO_WRITE],
                            .of[IO_TRIM] = record->so_far[IO_TRIM],
                            .seconds = seconds_from_ns(record->elapsed_ns),
                            .counts.reading_back_ns = record->reading_back_ns,
                            .job.load = record->clone->spec.load,
                            .depth = (uint32_t)record->clone->spec.load.depth};
    struct fio_row *row = &report->rows.items[record->row];
    fio_report_add(report, row, &result);
    row->error = row->error ? row->error : record->failure;
}

static int error_of(const struct result *result, int run_error)
{
    bool checked = !result->job.load.verify || result->verify.complete;
    return result->counts.failure        ? result->counts.failure
           : result->faults.count > 0    ? EILSEQ
           : floor_warning(result)       ? EIO
           : result->complete && checked ? 0
                                         : run_error;
}

/* A clone with no result has the run's error, unless it was not to run. */
static void add_results(struct fio_recorder *recorder, const struct document *document,
                        int run_error, struct fio_report *report)
{
    const struct result **results = memory_zeroed(recorder->clones.count, sizeof(void *));
    bool ended_all = false;
    FOR_EACH (const struct result, result, document->results) {
        const struct clone_record *record = record_of(recorder, result->load);
        results[record - recorder->clones.items] = result;
        fio_report_add(report, &report->rows.items[record->row], result);
        ended_all |= result->counts.ended_all;
    }
    for (size_t i = 0; i < recorder->clones.count; i++) {
        const struct fio_clone *clone = recorder->clones.items[i].clone;
        struct fio_row *row = &report->rows.items[recorder->clones.items[i].row];
        bool was_due = !ended_all && !clone->job->create_only && clone->spec.size.bytes > 0;
        int error = results[i] ? error_of(results[i], run_error) : was_due ? run_error : 0;
        row->failed += error != 0;
        row->error = row->error ? row->error : error;
    }
    free(results);
}

void fio_recorder_report(struct fio_recorder *recorder, const struct document *document, int error,
                         struct fio_report *report)
{
    *report = (struct fio_report){.set = recorder->set};
    FOR_EACH (const struct row_record, record, recorder->rows) {
        struct row_record sampled = *record;
        struct fio_row *row = LIST_ADD(report->rows);
        row->job = record->job;
        FOR_EACH_MIX_OP (op) {
            take_sample(&sampled, op);
            row->of[op].kib_per_s = sampled.kib_per_s[op];
            row->of[op].iops = sampled.iops[op];
        }
    }
    FOR_EACH (const struct clone_record, record, recorder->clones) {
        report->rows.items[record->row].clones++;
        if (!document)
            add_interim(report, record);
    }
    if (document)
        add_results(recorder, document, error, report);
    FOR_EACH (struct fio_row, row, report->rows)
        row->error = row->error ? row->error : row->counts.first_error;
}

void fio_recorder_list_logs(const struct fio_recorder *recorder, file_uses *uses)
{
    FOR_EACH (const struct log, log, recorder->logs)
        file_uses_add(uses, FILE_OUTPUT, "a job's log", log->path.data);
}

static void save_log(const struct log *log, message_list *errors)
{
    struct buffer whole = {0};
    struct error error = {0};
    bool ok = !log->appends || access(log->path.data, F_OK) != 0 ||
              file_read(log->path.data, MOST_EARLIER_LOG, &whole, &error);
    buffer_add(&whole, buffer_text(&log->text));
    if (!ok || !file_save(log->path.data, whole.data, whole.length, &error))
        message_add(errors, "%s", error.message);
    buffer_free(&whole);
}

void fio_recorder_save_logs(struct fio_recorder *recorder, message_list *errors)
{
    FOR_EACH (struct clone_record, record, recorder->clones)
        FOR_EACH_MIX_OP (op)
            if (record->windows[op].ios > 0)
                log_window(recorder, record, op);
    FOR_EACH (const struct clone_record, record, recorder->clones)
        FOR_EACH (const struct finished_io, io, record->ios)
            log_io(recorder, record, io);
    FOR_EACH_MIX_OP (op)
        if (recorder->logs_total)
            fio_total_log_write(&recorder->total, op, &recorder->logs.items[op].text);
    FOR_EACH (const struct log, log, recorder->logs)
        save_log(log, errors);
}
