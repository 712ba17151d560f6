#include "report/interval_rows.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "report/csv.h"
#include "result/facts.h"

struct interval_row {
    uint64_t unix_us;
    double time, seconds;
    enum test test;
    char id[ID_LIMIT], load[LOAD_NAME_LIMIT], direction[8];
    uint64_t ios, bytes;
    double kib_per_s, iops;
    double mean_ns, p50_ns, p90_ns, p95_ns, p99_ns, p999_ns, max_ns; /* NAN with no I/O */
};

#define ROW_FIELD(member) FIELD(struct interval_row, member, 0)

static const struct field row_fields[] = {
    ROW_FIELD(time),    ROW_FIELD(seconds), ENUM_FIELD(struct interval_row, test, test_names, 0),
    ROW_FIELD(id),      ROW_FIELD(load),    ROW_FIELD(direction),
    ROW_FIELD(ios),     ROW_FIELD(bytes),   ROW_FIELD(kib_per_s),
    ROW_FIELD(iops),    ROW_FIELD(mean_ns), ROW_FIELD(p50_ns),
    ROW_FIELD(p90_ns),  ROW_FIELD(p95_ns),  ROW_FIELD(p99_ns),
    ROW_FIELD(p999_ns), ROW_FIELD(max_ns),  ROW_FIELD(unix_us),
};
static const struct schema row_schema = SCHEMA(struct interval_row, row_fields);

static double percentile(const struct histogram *latency, double percent)
{
    return histogram_count(latency) ? (double)histogram_percentile(latency, percent) : NAN;
}

static struct interval_row row_of(const struct interval *interval)
{
    const struct histogram *latency = interval->latency;
    double seconds = seconds_from_ns(interval->length_ns);
    struct interval_row row = {
        .unix_us = interval->unix_us,
        .time = seconds_from_ns(interval->end_ns),
        .seconds = seconds,
        .test = interval->test,
        .ios = interval->ios,
        .bytes = interval->bytes,
        .kib_per_s = seconds > 0 ? (double)interval->bytes / KIB / seconds : NAN,
        .iops = seconds > 0 ? (double)interval->ios / seconds : NAN,
        .mean_ns = round(histogram_total(latency) / (double)histogram_count(latency)),
        .p50_ns = percentile(latency, 50),
        .p90_ns = percentile(latency, 90),
        .p95_ns = percentile(latency, 95),
        .p99_ns = percentile(latency, 99),
        .p999_ns = percentile(latency, 99.9),
        .max_ns = percentile(latency, 100),
    };
    if (isnan(row.max_ns))
        row.mean_ns = NAN;
    TEXT_COPY(row.id, interval->id);
    TEXT_COPY(row.load, interval->load);
    TEXT_COPY(row.direction, io_op_name(interval->op));
    return row;
}

void interval_csv_header(struct buffer *out)
{
    csv_write_object(&row_schema, NULL, out);
}

void interval_csv_row(const struct interval *interval, struct buffer *out)
{
    struct interval_row row = row_of(interval);
    csv_write_object(&row_schema, &row, out);
}

/* Line breaks within strings are escaped, so those in the text are all the writer's own. */
void interval_json_row(const struct interval *interval, struct buffer *out)
{
    struct interval_row row = row_of(interval);
    struct buffer indented = {0};
    schema_write(&row_schema, &row, &indented);
    for (const char *line = indented.data; *line; line += strcspn(line, "\n") + 1) {
        line += strspn(line, " ");
        buffer_add_bytes(out, line, strcspn(line, "\n"));
    }
    buffer_add(out, "\n");
    buffer_free(&indented);
}
