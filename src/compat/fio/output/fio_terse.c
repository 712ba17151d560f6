/* fio's terse output. Its times are in microseconds. */
#include <inttypes.h>
#include <string.h>

#include "compat/fio/output/fio_rows.h"

/* The format has no quoting, so a semicolon would move every later field. */
static void write_text(const char *text, struct buffer *out)
{
    buffer_add(out, ";");
    size_t start = out->length;
    buffer_add_visible(out, text);
    for (char *at = out->data + start; (at = strchr(at, ';'));)
        *at = ',';
}

static void write_latency(const struct fio_latency *latency, struct buffer *out)
{
    buffer_format(out, ";%" PRIu64 ";%" PRIu64 ";%f;%f", latency->min / NS_PER_US,
                  latency->max / NS_PER_US, latency->mean / 1000, latency->deviation / 1000);
}

static void write_direction(const struct fio_job *job, const struct fio_direction *of,
                            unsigned version, struct buffer *out)
{
    const struct fio_percentiles *list = &job->percentile_list;
    const struct fio_latency *ranked = job->lat_percentiles ? &of->latency : &of->completion;
    unsigned shown = job->clat_percentiles || job->lat_percentiles ? list->count : 0;
    buffer_format(out, ";%" PRIu64 ";%" PRIu64 ";%" PRIu64 ";%" PRIu64, of->sum.bytes / KIB,
                  (uint64_t)of->bytes_per_s / KIB, (uint64_t)of->ios_per_s, of->runtime_ms);
    write_latency(&of->submission, out);
    write_latency(&of->completion, out);
    for (unsigned i = 0; i < FIO_MOST_PERCENTILES; i++)
        if (i < shown)
            buffer_format(out, ";%f%%=%" PRIu64, list->pct[i], ranked->percentiles[i] / NS_PER_US);
        else
            buffer_add(out, ";0%=0");
    write_latency(&of->latency, out);
    buffer_format(out, ";%.0f;%.0f;%f%%;%f;%f", of->kib_per_s.min, of->kib_per_s.max, of->group_pct,
                  of->kib_per_s.moments.mean, fio_samples_deviation(&of->kib_per_s));
    if (version >= 5)
        buffer_format(out, ";%.0f;%.0f;%.0f;%f;%f;%.0f", of->kib_per_s.moments.count, of->iops.min,
                      of->iops.max, of->iops.moments.mean, fio_samples_deviation(&of->iops),
                      of->iops.moments.count);
}

static void write_disk(const char *name, struct fio_disk_figures did, struct buffer *out)
{
    const uint64_t counts[] = {did.ios[0],   did.ios[1],   did.merges[0], did.merges[1],
                               did.ticks[0], did.ticks[1], did.in_queue};
    write_text(name, out);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        buffer_format(out, ";%" PRIu64, counts[i]);
    buffer_format(out, ";%3.2f%%", did.util_pct);
}

static void write_disks(const fio_disk_list *disks, struct buffer *out)
{
    FOR_EACH (const struct fio_disk, disk, *disks) {
        write_disk(disk->counters.name, fio_disk_own(disk), out);
        if (disk->members.count > 0)
            write_disk("slaves", fio_disk_aggregate(disks, disk), out);
    }
}

void fio_write_terse(const struct fio_report *report, unsigned version, struct buffer *out)
{
    FOR_EACH (const struct fio_row, row, report->rows) {
        const struct fio_job *job = row->job;
        buffer_format(out, "%u%s", version, version > 2 ? ";" FIO_VERSION : "");
        write_text(job->name, out);
        buffer_format(out, ";%u;%d", job->group, row->error);
        FOR_EACH_MIX_OP (op)
            if (op != IO_TRIM || version != 3)
                write_direction(job, &row->of[op], version, out);
        buffer_format(out, ";%f%%;%f%%;%" PRIu64 ";%" PRIu64 ";%" PRIu64, row->user_pct,
                      row->sys_pct, row->counts.switches, row->counts.major_faults,
                      row->counts.minor_faults);
        for (size_t i = 0; i < FIO_DEPTH_CLASSES; i++)
            buffer_format(out, ";%3.1f%%", row->depth_pct[i]);
        for (size_t i = 0; i < FIO_LATENCY_CLASSES; i++)
            if (!text_equal(fio_latency_classes[i].unit, "ns"))
                buffer_format(out, ";%3.2f%%", row->latency_pct[i]);
        if (version > 2)
            write_disks(&report->disks, out);
        if (fio_job_tolerated(job))
            buffer_format(out, ";%" PRIu64 ";%d", row->counts.failed_ios, row->counts.first_error);
        if (job->description) {
            buffer_add(out, version == 2 ? "\n" : "");
            write_text(job->description, out);
        }
        buffer_add(out, "\n");
    }
}
