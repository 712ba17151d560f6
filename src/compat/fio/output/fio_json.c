/* fio's JSON, spaced as fio spaces it, since scripts search it by line. */
#include <inttypes.h>

#include "base/json.h"
#include "compat/fio/output/fio_rows.h"

struct writer {
    struct buffer *out;
    size_t depth;
    bool first; /* in its object or array */
    bool with_bins;
};

static void begin_value(struct writer *writer, const char *key)
{
    buffer_add(writer->out, writer->first ? "\n" : ",\n");
    buffer_add_repeated(writer->out, "  ", writer->depth);
    writer->first = false;
    if (key)
        buffer_format(writer->out, "\"%s\" : ", key);
}

static void begin(struct writer *writer, const char *key, const char *bracket)
{
    begin_value(writer, key);
    buffer_add(writer->out, bracket);
    writer->depth++;
    writer->first = true;
}

static void end(struct writer *writer, const char *bracket)
{
    writer->depth--;
    writer->first = true;
    begin_value(writer, NULL);
    buffer_add(writer->out, bracket);
}

static void whole(struct writer *writer, const char *key, uint64_t number)
{
    begin_value(writer, key);
    buffer_format(writer->out, "%" PRIu64, number);
}

static void decimal(struct writer *writer, const char *key, double number)
{
    begin_value(writer, key);
    buffer_format(writer->out, "%f", number);
}

static void string(struct writer *writer, const char *key, const char *text)
{
    begin_value(writer, key);
    json_write_string(text, writer->out);
}

/* Like fio, it leaves out an option that has no value. Of a repeated one, the last holds. */
static void write_settings(struct writer *writer, const char *key, const fio_settings *settings)
{
    if (settings->count == 0)
        return;
    begin(writer, key, "{");
    FOR_EACH (const struct fio_setting, setting, *settings) {
        const struct fio_setting *later = setting + 1, *stop = settings->items + settings->count;
        while (later < stop && !text_equal(later->name, setting->name))
            later++;
        if (setting->value && later == stop)
            string(writer, setting->name, setting->value);
    }
    end(writer, "}");
}

/* `list` is NULL for no percentiles. */
static void write_latency(struct writer *writer, const char *key, const struct fio_latency *latency,
                          const struct fio_percentiles *list)
{
    char name[32];
    begin(writer, key, "{");
    whole(writer, "min", latency->min);
    whole(writer, "max", latency->max);
    decimal(writer, "mean", latency->mean);
    decimal(writer, "stddev", latency->deviation);
    whole(writer, "N", latency->count);
    if (list && latency->count > 0) {
        begin(writer, "percentile", "{");
        for (unsigned i = 0; i < list->count && TEXT_FORMAT(name, "%f", list->pct[i]); i++)
            whole(writer, name, latency->percentiles[i]);
        end(writer, "}");
    }
    if (list && latency->count > 0 && writer->with_bins) {
        begin(writer, "bins", "{");
        FOR_EACH (const struct bucket, bucket, latency->source->buckets) {
            TEXT_FORMAT(name, "%" PRIu64, bucket->ns);
            whole(writer, name, bucket->count);
        }
        end(writer, "}");
    }
    end(writer, "}");
}

static void write_priorities(struct writer *writer, const struct fio_job *job,
                             const struct fio_direction *of)
{
    begin(writer, "prios", "[");
    FOR_EACH (const struct fio_priority, each, of->priorities) {
        begin(writer, NULL, "{");
        whole(writer, "prioclass", each->io_class);
        whole(writer, "prio", each->level);
        write_latency(writer, job->lat_percentiles ? "lat_ns" : "clat_ns", &each->latency,
                      job->lat_percentiles || job->clat_percentiles ? &job->percentile_list : NULL);
        end(writer, "}");
    }
    end(writer, "]");
}

static void write_direction(struct writer *writer, const char *key, const struct fio_job *job,
                            const struct fio_direction *of)
{
    const struct fio_percentiles *list = &job->percentile_list;
    begin(writer, key, "{");
    whole(writer, "io_bytes", of->sum.bytes);
    whole(writer, "io_kbytes", of->sum.bytes / KIB);
    whole(writer, "bw_bytes", (uint64_t)of->bytes_per_s);
    whole(writer, "bw", (uint64_t)of->bytes_per_s / KIB);
    decimal(writer, "iops", of->ios_per_s);
    whole(writer, "runtime", of->runtime_ms);
    whole(writer, "total_ios", of->sum.ios);
    whole(writer, "short_ios", 0);
    whole(writer, "drop_ios", 0);
    write_latency(writer, "slat_ns", &of->submission, job->slat_percentiles ? list : NULL);
    write_latency(writer, "clat_ns", &of->completion, job->clat_percentiles ? list : NULL);
    write_latency(writer, "lat_ns", &of->latency, job->lat_percentiles ? list : NULL);
    if (of->priorities.count > 0)
        write_priorities(writer, job, of);
    whole(writer, "bw_min", (uint64_t)of->kib_per_s.min);
    whole(writer, "bw_max", (uint64_t)of->kib_per_s.max);
    decimal(writer, "bw_agg", of->group_pct);
    decimal(writer, "bw_mean", of->kib_per_s.moments.mean);
    decimal(writer, "bw_dev", fio_samples_deviation(&of->kib_per_s));
    whole(writer, "bw_samples", (uint64_t)of->kib_per_s.moments.count);
    whole(writer, "iops_min", (uint64_t)of->iops.min);
    whole(writer, "iops_max", (uint64_t)of->iops.max);
    decimal(writer, "iops_mean", of->iops.moments.mean);
    decimal(writer, "iops_stddev", fio_samples_deviation(&of->iops));
    whole(writer, "iops_samples", (uint64_t)of->iops.moments.count);
    end(writer, "}");
}

static void write_depths(struct writer *writer, const char *key, const char *const *labels,
                         const double *pct)
{
    begin(writer, key, "{");
    for (size_t i = 0; i < FIO_DEPTH_CLASSES; i++)
        decimal(writer, labels[i], pct[i]);
    end(writer, "}");
}

static void write_latency_classes(struct writer *writer, const struct fio_row *row)
{
    for (size_t i = 0; i < FIO_LATENCY_CLASSES;) {
        const char *unit = fio_latency_classes[i].unit;
        char key[16];
        TEXT_FORMAT(key, "latency_%s", unit);
        begin(writer, key, "{");
        for (; i < FIO_LATENCY_CLASSES && text_equal(fio_latency_classes[i].unit, unit); i++)
            decimal(writer, fio_latency_classes[i].label, row->latency_pct[i]);
        end(writer, "}");
    }
}

static void write_row(struct writer *writer, const struct fio_report *report,
                      const struct fio_row *row)
{
    const struct fio_job *job = row->job;
    begin(writer, NULL, "{");
    string(writer, "jobname", job->name);
    whole(writer, "groupid", job->group);
    whole(writer, "error", (uint64_t)row->error);
    whole(writer, "eta", 0);
    whole(writer, "elapsed", report->elapsed_s);
    write_settings(writer, "job options", &job->settings);
    write_direction(writer, "read", job, &row->of[IO_READ]);
    write_direction(writer, "write", job, &row->of[IO_WRITE]);
    write_direction(writer, "trim", job, &row->of[IO_TRIM]);
    begin(writer, "sync", "{");
    whole(writer, "total_ios", row->flush_latency.count);
    write_latency(writer, "lat_ns", &row->flush_latency, &job->percentile_list);
    end(writer, "}");
    whole(writer, "job_runtime", (uint64_t)(row->total_seconds * 1000));
    decimal(writer, "usr_cpu", row->user_pct);
    decimal(writer, "sys_cpu", row->sys_pct);
    whole(writer, "ctx", row->counts.switches);
    whole(writer, "majf", row->counts.major_faults);
    whole(writer, "minf", row->counts.minor_faults);
    write_depths(writer, "iodepth_level", fio_depth_labels, row->depth_pct);
    write_depths(writer, "iodepth_submit", fio_batch_labels, row->batch_pct);
    write_depths(writer, "iodepth_complete", fio_batch_labels, row->batch_pct);
    write_latency_classes(writer, row);
    if (fio_job_tolerated(job)) {
        whole(writer, "total_err", row->counts.failed_ios);
        whole(writer, "first_error", (uint64_t)row->counts.first_error);
    }
    whole(writer, "latency_depth", job->iodepth);
    whole(writer, "latency_target", 0);
    decimal(writer, "latency_percentile", 100);
    whole(writer, "latency_window", 0);
    if (job->description)
        string(writer, "desc", job->description);
    end(writer, "}");
}

static void write_disk(struct writer *writer, const fio_disk_list *disks,
                       const struct fio_disk *disk)
{
    struct fio_disk_figures did = fio_disk_own(disk);
    begin(writer, NULL, "{");
    string(writer, "name", disk->counters.name);
    whole(writer, "read_ios", did.ios[0]);
    whole(writer, "write_ios", did.ios[1]);
    whole(writer, "read_merges", did.merges[0]);
    whole(writer, "write_merges", did.merges[1]);
    whole(writer, "read_ticks", did.ticks[0]);
    whole(writer, "write_ticks", did.ticks[1]);
    whole(writer, "in_queue", did.in_queue);
    decimal(writer, "util", did.util_pct);
    if (disk->members.count > 0) {
        did = fio_disk_aggregate(disks, disk);
        whole(writer, "aggr_read_ios", did.ios[0]);
        whole(writer, "aggr_write_ios", did.ios[1]);
        whole(writer, "aggr_read_merges", did.merges[0]);
        whole(writer, "aggr_write_merge", did.merges[1]); /* so fio spells it */
        whole(writer, "aggr_read_ticks", did.ticks[0]);
        whole(writer, "aggr_write_ticks", did.ticks[1]);
        whole(writer, "aggr_in_queue", did.in_queue);
        decimal(writer, "aggr_util", did.util_pct);
    }
    end(writer, "}");
}

static void write_idleness(struct writer *writer, const struct fio_idleness *idleness)
{
    char key[24];
    begin(writer, "cpu_idleness", "{");
    decimal(writer, "system", fio_idleness_pct(idleness, NULL));
    FOR_EACH (const struct processor_ticks, one, idleness->last)
        if (idleness->per_cpu && TEXT_FORMAT(key, "cpu-%u", one->number))
            decimal(writer, key, fio_idleness_pct(idleness, one));
    decimal(writer, "unit_mean", 0);
    decimal(writer, "unit_stddev", 0);
    end(writer, "}");
}

static void write_messages(struct writer *writer, const char *key, const message_list *messages)
{
    begin(writer, key, "[");
    FOR_EACH (const struct message, message, *messages)
        string(writer, NULL, message->message);
    end(writer, "]");
}

/* No key here is also one of fio's, which a search by line would find twice. */
static void write_own(struct writer *writer, const struct document *document)
{
    begin(writer, "rawio", "{");
    write_messages(writer, "notes", &document->notes);
    begin(writer, "warnings", "[");
    FOR_EACH (const struct result, result, document->results)
        FOR_EACH (const struct warning, warning, result->warnings) {
            begin(writer, NULL, "{");
            string(writer, "load", result->load);
            string(writer, "code", warning->code);
            string(writer, "message", warning->message);
            end(writer, "}");
        }
    end(writer, "]");
    end(writer, "}");
}

void fio_write_json(const struct fio_report *report, bool with_bins, struct buffer *out)
{
    struct writer writer = {.out = out, .depth = 1, .first = true, .with_bins = with_bins};
    buffer_add(out, "{");
    string(&writer, "fio version", FIO_VERSION);
    whole(&writer, "timestamp", report->unix_ms / 1000);
    whole(&writer, "timestamp_ms", report->unix_ms);
    string(&writer, "time", report->date);
    write_settings(&writer, "global options", &report->set->globals);
    begin(&writer, "jobs", "[");
    FOR_EACH (const struct fio_row, row, report->rows)
        write_row(&writer, report, row);
    end(&writer, "]");
    if (report->disks.count > 0) {
        begin(&writer, "disk_util", "[");
        FOR_EACH (const struct fio_disk, disk, report->disks)
            write_disk(&writer, &report->disks, disk);
        end(&writer, "]");
    }
    if (report->idleness)
        write_idleness(&writer, report->idleness);
    if (report->document)
        write_own(&writer, report->document);
    end(&writer, "}\n");
}
