/* fio's default text. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "compat/fio/output/fio_rows.h"

#define LINE_WIDTH 80
#define CLASSES_PER_LINE 5

static int digits_of(double number)
{
    return number < 10 ? 1 : (int)log10(number) + 1;
}

/* Scales the number until it fits in `width` characters: 9999, 16.3k, 127MiB. */
static struct label scaled(double number, uint64_t width, unsigned base, const char *unit)
{
    static const char *const prefixes[][2] = {{"", ""},    {"k", "Ki"}, {"M", "Mi"}, {"G", "Gi"},
                                              {"T", "Ti"}, {"P", "Pi"}, {"E", "Ei"}};
    struct label label;
    size_t step = 0;
    number = floor(number);
    for (; digits_of(round(number)) > (int)width && step + 1 < COUNT_OF(prefixes); step++)
        number /= base;
    int decimals = step > 0 ? (int)width - digits_of(number) - 1 : 0;
    TEXT_FORMAT(label.text, "%.*f%s%s", decimals > 0 ? decimals : 0, number,
                prefixes[step][base == 1024], unit);
    return label;
}

/* In the job's own kb_base, or in the other one. */
static struct label bytes_label(const struct fio_job *job, double bytes, bool other,
                                const char *unit)
{
    bool binary = (job->kb_base.value == 1024) != other;
    return scaled(bytes, job->significant_figures, binary ? 1024 : 1000, unit);
}

struct time_unit {
    const char *name;
    uint64_t ns;
};

static struct time_unit unit_for(uint64_t min, uint64_t max, double deviation)
{
    static const struct time_unit units[] = {{"msec", NS_PER_MS}, {"usec", NS_PER_US}, {"nsec", 1}};
    const struct time_unit *unit = units;
    while (unit->ns > 1 &&
           (min <= 2 * unit->ns || max < 100 * unit->ns || deviation <= (double)unit->ns))
        unit++;
    return *unit;
}

static void write_latency(const char *name, const struct fio_latency *latency, struct buffer *out)
{
    struct time_unit unit = unit_for(latency->min, latency->max, latency->deviation);
    double ns = (double)unit.ns;
    buffer_format(out, "    %4s (%s): min=%s, max=%s, avg=%5.2f, stdev=%5.2f\n", name, unit.name,
                  scaled((double)latency->min / ns, 6, 1000, "").text,
                  scaled((double)latency->max / ns, 6, 1000, "").text, latency->mean / ns,
                  latency->deviation / ns);
}

static void write_percentiles(const char *name, const struct fio_latency *latency,
                              const struct fio_percentiles *list, struct buffer *out)
{
    uint64_t most = latency->percentiles[list->count - 1];
    struct time_unit unit = unit_for(latency->percentiles[0], most, INFINITY);
    int width = (int)max_u64(5, (uint64_t)digits_of(ceil((double)most / (double)unit.ns)));
    int decimals = (int)list->decimals;
    unsigned per_line = (unsigned)((LINE_WIDTH - 7) / (decimals + 10 + width));
    buffer_format(out, "    %s percentiles (%s):", name, unit.name);
    for (unsigned i = 0; i < list->count; i++)
        buffer_format(out, "%s %*.*fth=[%*" PRIu64 "]%s", i % per_line ? "" : "\n     |",
                      decimals + 3, decimals, list->pct[i], width,
                      round_up(latency->percentiles[i], unit.ns) / unit.ns,
                      i + 1 < list->count ? "," : "\n");
}

static void write_samples(const struct fio_job *job, const struct fio_direction *of,
                          struct buffer *out)
{
    const struct fio_samples *bw = &of->kib_per_s, *iops = &of->iops;
    bool binary = job->kb_base.value == 1024, large = bw->moments.mean > 1024 * 1024;
    double scale = (binary ? 1 : 1.024) / (large ? job->kb_base.value : 1);
    if (bw->moments.count == 0)
        return;
    buffer_format(out,
                  "   bw (%5s/s): min=%5.0f, max=%5.0f, per=%3.2f%%, avg=%5.2f, stdev=%5.2f, "
                  "samples=%.0f\n",
                  large ? (binary ? "MiB" : "MB") : (binary ? "KiB" : "kB"), bw->min * scale,
                  bw->max * scale, of->group_pct, bw->moments.mean * scale,
                  fio_samples_deviation(bw) * scale, bw->moments.count);
    buffer_format(
        out, "   iops        : min=%5.0f, max=%5.0f, avg=%5.2f, stdev=%5.2f, samples=%.0f\n",
        iops->min, iops->max, iops->moments.mean, fio_samples_deviation(iops), iops->moments.count);
}

static struct label priority_label(const struct fio_job *job, const struct fio_priority *priority)
{
    struct label label;
    TEXT_FORMAT(label.text, "%s prio %u/%u", job->lat_percentiles ? "lat" : "clat",
                priority->io_class, priority->level);
    return label;
}

static void write_priority_percentiles(const struct fio_job *job, const struct fio_direction *of,
                                       struct buffer *out)
{
    char name[128];
    FOR_EACH (const struct fio_priority, each, of->priorities) {
        TEXT_FORMAT(name, "%s (%.2f%% of IOs)", priority_label(job, each).text,
                    100 * (double)each->latency.count / (double)of->latency.count);
        write_percentiles(name, &each->latency, &job->percentile_list, out);
    }
}

static void write_direction(const struct fio_row *row, enum io_op op, struct buffer *out)
{
    const struct fio_job *job = row->job;
    const struct fio_direction *of = &row->of[op];
    if (of->sum.ios == 0)
        return;
    buffer_format(out, "  %s: IOPS=%s, BW=%s (%s)(%s/%" PRIu64 "msec)%s\n", io_op_name(op),
                  scaled(of->ios_per_s, job->significant_figures, 1000, "").text,
                  bytes_label(job, of->bytes_per_s, false, "B/s").text,
                  bytes_label(job, of->bytes_per_s, true, "B/s").text,
                  bytes_label(job, (double)of->sum.bytes, false, "B").text, of->runtime_ms,
                  op == IO_WRITE ? "; 0 zone resets" : "");
    if (of->submission.count > 0)
        write_latency("slat", &of->submission, out);
    write_latency("clat", &of->completion, out);
    write_latency("lat", &of->latency, out);
    FOR_EACH (const struct fio_priority, each, of->priorities)
        write_latency(priority_label(job, each).text, &each->latency, out);
    if (job->slat_percentiles && of->submission.count > 0)
        write_percentiles("slat", &of->submission, &job->percentile_list, out);
    if (job->clat_percentiles)
        write_percentiles("clat", &of->completion, &job->percentile_list, out);
    if (job->lat_percentiles)
        write_percentiles("lat", &of->latency, &job->percentile_list, out);
    if (job->clat_percentiles || job->lat_percentiles)
        write_priority_percentiles(job, of, out);
    write_samples(job, of, out);
}

static void write_latency_classes(const struct fio_row *row, struct buffer *out)
{
    const char *unit = "";
    unsigned on_line = 0;
    for (size_t i = 0; i < FIO_LATENCY_CLASSES; i++) {
        const struct fio_latency_class *class = &fio_latency_classes[i];
        if (row->latency_pct[i] == 0)
            continue;
        if (on_line == CLASSES_PER_LINE || !text_equal(unit, class->unit)) {
            buffer_format(out, "%s  lat (%sec)   : ", on_line ? "\n" : "", unit = class->unit);
            on_line = 0;
        }
        buffer_format(out, "%s%s=%3.2f%%", on_line++ ? ", " : "", class->label,
                      fmax(0.01, row->latency_pct[i]));
    }
    buffer_add(out, on_line ? "\n" : "");
}

static void write_depths(const char *heading, const char *const *labels, const double *pct,
                         struct buffer *out)
{
    buffer_format(out, "%-15s:", heading);
    for (size_t i = 0; i < FIO_DEPTH_CLASSES; i++)
        buffer_format(out, " %s=%3.1f%%%s", labels[i], pct[i],
                      i + 1 < FIO_DEPTH_CLASSES ? "," : "\n");
}

static void write_row(const struct fio_report *report, const struct fio_row *row,
                      struct buffer *out)
{
    const struct fio_job *job = row->job;
    buffer_add_visible(out, job->name);
    buffer_format(out, ": (groupid=%u, jobs=%u): err=%2d", job->group, row->clones, row->error);
    if (row->error)
        buffer_format(out, " (error=%s)", strerror(row->error));
    buffer_format(out, ": pid=%ld: %s\n", (long)getpid(), report->date);
    if (job->description) {
        buffer_add(out, "  Description  : [");
        buffer_add_visible(out, job->description);
        buffer_add(out, "]\n");
    }
    FOR_EACH_MIX_OP (op)
        write_direction(row, op, out);
    write_latency_classes(row, out);
    if (row->flush_latency.count > 0) {
        buffer_add(out, "  fsync/fdatasync/sync_file_range:\n");
        write_latency("sync", &row->flush_latency, out);
        write_percentiles("sync", &row->flush_latency, &job->percentile_list, out);
    }
    buffer_format(out,
                  "  cpu          : usr=%3.2f%%, sys=%3.2f%%, ctx=%" PRIu64 ", majf=%" PRIu64
                  ", minf=%" PRIu64 "\n",
                  row->user_pct, row->sys_pct, row->counts.switches, row->counts.major_faults,
                  row->counts.minor_faults);
    write_depths("  IO depths", fio_depth_labels, row->depth_pct, out);
    write_depths("     submit", fio_batch_labels, row->batch_pct, out);
    write_depths("     complete", fio_batch_labels, row->batch_pct, out);
    buffer_format(out,
                  "     issued rwts: total=%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64
                  " short=0,0,0,0 dropped=0,0,0,0\n",
                  row->of[IO_READ].sum.ios, row->of[IO_WRITE].sum.ios, row->of[IO_TRIM].sum.ios,
                  row->flush_latency.count);
    if (fio_job_tolerated(job))
        buffer_format(out, "     errors    : total=%" PRIu64 ", first_error=%d/<%s>\n",
                      row->counts.failed_ios, row->counts.first_error,
                      strerror(row->counts.first_error));
    buffer_format(out,
                  "     latency   : target=0, window=0, percentile=100.00%%, depth=%" PRIu64 "\n",
                  job->iodepth);
}

static void write_group(const struct fio_report *report, const struct fio_row *first,
                        struct buffer *out)
{
    const struct fio_job *job = first->job;
    buffer_format(out, "\nRun status group %u (all jobs):\n", job->group);
    FOR_EACH_MIX_OP (op) {
        struct fio_group_sum sum = fio_report_group(report, first, op);
        if (sum.bytes > 0)
            buffer_format(
                out,
                "  %s: bw=%s (%s), %s-%s (%s-%s), io=%s (%s), run=%" PRIu64 "-%" PRIu64 "msec\n",
                op == IO_READ    ? " READ"
                : op == IO_WRITE ? "WRITE"
                                 : " TRIM",
                bytes_label(job, sum.bytes_per_s, false, "B/s").text,
                bytes_label(job, sum.bytes_per_s, true, "B/s").text,
                bytes_label(job, sum.least_bytes_per_s, false, "B/s").text,
                bytes_label(job, sum.most_bytes_per_s, false, "B/s").text,
                bytes_label(job, sum.least_bytes_per_s, true, "B/s").text,
                bytes_label(job, sum.most_bytes_per_s, true, "B/s").text,
                bytes_label(job, (double)sum.bytes, false, "B").text,
                bytes_label(job, (double)sum.bytes, true, "B").text, sum.least_ms, sum.most_ms);
    }
}

static void write_disk_figures(const char *prefix, struct fio_disk_figures did, struct buffer *out)
{
    buffer_format(out,
                  "%sios=%" PRIu64 "/%" PRIu64 ", %smerge=%" PRIu64 "/%" PRIu64 ", %sticks=%" PRIu64
                  "/%" PRIu64 ", %sin_queue=%" PRIu64 ", %sutil=%3.2f%%",
                  prefix, did.ios[0], did.ios[1], prefix, did.merges[0], did.merges[1], prefix,
                  did.ticks[0], did.ticks[1], prefix, did.in_queue, prefix, did.util_pct);
}

static void write_idleness(const struct fio_idleness *idleness, struct buffer *out)
{
    buffer_format(out, "\nCPU idleness:\n  system: %3.2f%%\n", fio_idleness_pct(idleness, NULL));
    if (!idleness->per_cpu)
        return;
    FOR_EACH (const struct processor_ticks, one, idleness->last)
        buffer_format(out, "%s %3.2f%%", one == idleness->last.items ? "  percpu:" : ",",
                      fio_idleness_pct(idleness, one));
    buffer_add(out, "\n");
}

void fio_write_normal(const struct fio_report *report, struct buffer *out)
{
    buffer_add(out, "\n");
    FOR_EACH (const struct fio_row, row, report->rows)
        write_row(report, row, out);
    FOR_EACH (const struct fio_row, row, report->rows)
        if (fio_row_begins_group(report, row))
            write_group(report, row, out);
    buffer_add(out, report->disks.count ? "\nDisk stats (read/write):\n" : "");
    FOR_EACH (const struct fio_disk, disk, report->disks) {
        buffer_format(out, "%s%s: ", disk->members.count > 0 ? "    " : "  ", disk->counters.name);
        write_disk_figures("", fio_disk_own(disk), out);
        if (disk->members.count > 0) {
            buffer_add(out, ", ");
            write_disk_figures("aggr", fio_disk_aggregate(&report->disks, disk), out);
        }
        buffer_add(out, "\n");
    }
    if (report->idleness)
        write_idleness(report->idleness, out);
}

void fio_write_banner(const struct fio_job_set *set, struct buffer *out)
{
    FOR_EACH (const struct fio_job, job, set->jobs) {
        buffer_add_visible(out, job->name);
        buffer_format(out, ": (g=%u): rw=%s, bs=", job->group,
                      job->rw.value == FIO_RW ? "rw" : job->rw.word);
        FOR_EACH_MIX_OP (op) {
            struct record_sizes sizes = fio_job_records(job, op);
            buffer_format(out, "(%c) %s-%s, ", "RWT"[op],
                          bytes_label(job, (double)sizes.min, false, "B").text,
                          bytes_label(job, (double)sizes.max, false, "B").text);
        }
        buffer_format(out, "ioengine=%s, iodepth=%" PRIu64 "\n%s", job->ioengine.word, job->iodepth,
                      job->numjobs > 1 ? "...\n" : "");
    }
    buffer_format(out, FIO_VERSION "\nStarting %" PRIu64 " process%s\n", set->clones,
                  set->clones > 1 ? "es" : "");
}
