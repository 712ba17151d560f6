#include "compat/fio/results/text_reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compat/fio/results/reported_jobs.h"
#include "import/reader.h"

#define MOST_ROUNDING 0.011   /* between two figures of three digits */
#define MOST_LOST_CARRY 0.112 /* 10.0 for 11.0, and rounding */

struct reader {
    struct paste *paste;
    uint32_t run, report;
    uint32_t clients, first_report; /* of this run. Under --client, each has a report of its own. */
    reported_job_list headings;     /* of this run: "NAME: (g=0): rw=..." */
    reported_job_list failures;     /* "fio: pid=4100, err=..." */
    reported_job_list jobs;
    struct reported_job *job;           /* whose lines these are, or NULL */
    struct reported_figures *direction; /* likewise */
    struct latency whole;               /* the direction's "lat", where its "clat" is the other */
    size_t counted;                     /* one past the last job whose figures were all read */
    bool has_submission;
    bool in_report;
    double percentile_unit_ns; /* 0 outside a block of percentiles that is wanted */
};

/* The text after the key, or an empty one. */
static const char *after(const char *line, const char *key)
{
    const char *at = strstr(line, key);
    return at ? at + strlen(key) : "";
}

/* 14.5k, 56.6MiB/s or 4194kB; NAN unless a separator shows that the figure is whole. */
static double scaled(const char *text)
{
    static const char prefixes[] = "kMGTP";
    char *rest;
    size_t digits = strspn(text, DIGITS ".");
    double value = strtod(text, &rest);
    if (digits == 0 || digits > 20 || rest != text + digits || !strpbrk(rest, ",/):%]- "))
        return NAN;
    const char *prefix = strchr(prefixes, *rest == 'K' ? 'k' : *rest);
    if (prefix && *prefix)
        value *= pow(rest[1] == 'i' ? 1024 : 1000, (double)(prefix - prefixes + 1));
    return prefix && *prefix && text_starts_with(rest + 1 + (rest[1] == 'i'), "bit") ? value / 8
                                                                                     : value;
}

static uint32_t count_after(const char *line, const char *key)
{
    const char *text = after(line, key);
    return (uint32_t)reported_count(strtod(text + strspn(text, " -"), NULL), UINT32_MAX);
}

static void copy_until(char *to, size_t size, const char *text, const char *end)
{
    const char *at = strstr(text, end);
    text_format(to, size, "%.*s", at ? (int)(at - text) : 0, text);
}

static double unit_ns(const char *line)
{
    return strstr(line, "(nsec)")   ? 1
           : strstr(line, "(usec)") ? 1e3
           : strstr(line, "(msec)") ? 1e6
                                    : 0;
}

static void read_heading(struct reader *reader, const char *line)
{
    struct reported_job *heading = LIST_ADD(reader->headings);
    copy_until(heading->name, sizeof heading->name, line, ": (g=");
    copy_until(heading->rw, sizeof heading->rw, after(line, " rw="), ",");
    copy_until(heading->engine, sizeof heading->engine, after(line, "ioengine="), ",");
    heading->group = count_after(line, "(g=");
    heading->depth = strstr(heading->engine, "sync") ? 1 : count_after(line, "iodepth=");
    const char *sizes = after(line, strstr(heading->rw, "write") ? "(W) " : "(R) ");
    uint64_t least = reported_count(scaled(sizes), MOST_RECORD);
    heading->record = (double)least == scaled(after(sizes, "-")) ? least : 0;
}

/* Under --status-interval a later report replaces an earlier. The clones in one may share a pid. */
static struct reported_job *entry_for(struct reader *reader, struct reported_job *job)
{
    uint32_t number = reader->report - reader->first_report + 1;
    job->client = reader->clients > 1 ? number : 0;
    FOR_EACH (struct reported_job, earlier, reader->jobs)
        if (number > reader->clients && earlier->run == job->run &&
            earlier->report != job->report && earlier->group == job->group &&
            text_equal(earlier->name, job->name) &&
            (earlier->pid == job->pid || earlier->pid == 0)) {
            job->client = earlier->client;
            return earlier;
        }
    return LIST_ADD(reader->jobs);
}

static void begin_job(struct reader *reader, const char *line)
{
    struct reported_job job = {.group = count_after(line, "(groupid=")};
    copy_until(job.name, sizeof job.name, line, ": (groupid=");
    FOR_EACH (const struct reported_job, heading, reader->headings)
        if (heading->group == job.group && text_equal(heading->name, job.name)) {
            job = *heading;
            break;
        }
    job.run = reader->run;
    job.report = reader->report;
    job.clones = count_after(line, " jobs=");
    job.error = count_after(line, " err=");
    copy_until(job.error_words, sizeof job.error_words, after(line, " error="), "): pid=");
    job.pid = count_after(line, " pid=");
    job.user_pct = job.sys_pct = NAN;
    reader->job = entry_for(reader, &job);
    reader->in_report = true;
    *reader->job = job;
}

/*
 * Up to 3.24, fio can drop a carry, and print 13.998 as 13.0. That only ever lowers a figure, so
 * one that is higher by more than their rounding is the right one.
 */
static double with_carry(double figure, double other)
{
    return other > figure * (1 + MOST_ROUNDING) && other < figure * (1 + MOST_LOST_CARRY) ? other
                                                                                          : figure;
}

/* read: IOPS=14.5k, BW=56.6MiB/s (59.4MB/s)(5684KiB/98msec) */
static void begin_direction(struct reader *reader, const char *line, size_t number)
{
    char word[8];
    copy_until(word, sizeof word, line, ":");
    int which = text_index(reported_direction_names, word);
    const char *totals = after(line, ")(");
    struct reported_figures direction = {
        .figures = {.iops = scaled(after(line, "IOPS=")),
                    .kib_per_s = scaled(after(line, "BW=")) / 1024,
                    .bytes = reported_count(scaled(totals), UINT64_MAX)},
        .seconds = strstr(totals, "msec)") ? count_after(totals, "/") / 1000.0 : NAN};
    reader->direction = NULL;
    reader->has_submission = false;
    if (which < 0 ||
        isnan(direction.figures.iops + direction.figures.kib_per_s + direction.seconds)) {
        paste_leave_out(reader->paste, number, "this line of fio's is cut short or wrapped");
        return;
    }
    if (direction.seconds > 0) {
        double bytes = with_carry((double)direction.figures.bytes,
                                  direction.figures.kib_per_s * 1024 * direction.seconds);
        direction.figures.bytes = reported_count(bytes, UINT64_MAX);
        direction.figures.kib_per_s = bytes / 1024 / direction.seconds;
    }
    reader->direction = &reader->job->directions[which];
    *reader->direction = direction;
}

static struct latency summary_of(const char *line)
{
    double unit = unit_ns(line);
    return (struct latency){
        .min = reported_count(scaled(after(line, "min=")) * unit, UINT64_MAX),
        .max = reported_count(scaled(after(line, "max=")) * unit, UINT64_MAX),
        .mean = reported_count(
            scaled(after(line, "avg=") + strspn(after(line, "avg="), " ")) * unit, UINT64_MAX)};
}

/* 50.00th=[   97], */
static void read_percentiles(struct reader *reader, const char *line)
{
    for (const char *at = line; (at = strstr(at, "th=[")) != NULL; at++) {
        const char *start = at, *value = at + strlen("th=[");
        while (start > line && strchr(DIGITS ".", start[-1]))
            start--;
        uint64_t *member =
            reported_percentile(&reader->direction->figures.latency_ns, strtod(start, NULL));
        if (member)
            *member = reported_count(
                scaled(value + strspn(value, " ")) * reader->percentile_unit_ns, UINT64_MAX);
    }
}

static void read_latency_line(struct reader *reader, const char *line)
{
    struct reported_figures *direction = reader->direction;
    struct latency *latency = &direction->figures.latency_ns;
    bool is_summary = strstr(line, "min=") != NULL;
    if (strstr(line, "th=[")) {
        if (reader->percentile_unit_ns > 0)
            read_percentiles(reader, line);
        return;
    }
    reader->percentile_unit_ns = 0;
    if (is_summary && text_starts_with(line, "slat (")) {
        reader->has_submission = true;
    } else if (is_summary &&
               (text_starts_with(line, "clat (") || text_starts_with(line, "sync ("))) {
        *latency = summary_of(line);
        direction->completion_only = reader->has_submission;
    } else if (is_summary && text_starts_with(line, "lat (")) {
        reader->whole = summary_of(line);
        *latency = latency->max > 0 ? *latency : reader->whole;
    } else if (text_starts_with(line, "lat percentiles")) {
        *latency = reader->whole;
        direction->completion_only = false;
        reader->percentile_unit_ns = unit_ns(line);
    } else if (text_starts_with(line, "clat percentiles") ||
               text_starts_with(line, "sync percentiles")) {
        reader->percentile_unit_ns = unit_ns(line);
    }
}

static void set_count(struct reported_figures *direction, const char *text)
{
    struct op_figures *figures = &direction->figures;
    figures->ios = reported_count(scaled(text), UINT64_MAX);
    if (direction->seconds > 0)
        figures->iops = with_carry(figures->iops, (double)figures->ios / direction->seconds);
}

/* issued rwts: total=1421,627,0,112 short=0,0,0,0 ... */
static void read_counts(struct reported_job *job, const char *line)
{
    const char *reads = after(line, "total="), *writes = after(reads, ",");
    if (job->directions[REPORTED_MIXED].seconds > 0 &&
        !(job->directions[REPORTED_READ].seconds > 0)) {
        set_count(&job->directions[REPORTED_MIXED], reads);
        return;
    }
    set_count(&job->directions[REPORTED_READ], reads);
    set_count(&job->directions[REPORTED_WRITE], writes);
    set_count(&job->directions[REPORTED_TRIM], after(writes, ","));
    job->flushes = reported_count(scaled(after(after(writes, ","), ",")), UINT32_MAX);
    /* fio counts each fdatasync as a short read. */
    if (job->flushes == 0 && job->directions[REPORTED_READ].figures.ios == 0)
        job->flushes = reported_count(scaled(after(line, "short=")), UINT32_MAX);
}

static void read_job_line(struct reader *reader, const char *line, size_t number)
{
    struct reported_job *job = reader->job;
    if (strstr(line, ": IOPS=")) {
        begin_direction(reader, line, number);
    } else if (text_starts_with(line, "fsync/")) {
        reader->direction = &job->flush;
    } else if (text_starts_with(line, "cpu ")) {
        /* fio gives a group's mean. */
        job->user_pct = scaled(after(line, "usr=")) * job->clones;
        job->sys_pct = scaled(after(line, "sys=")) * job->clones;
        reader->direction = NULL;
    } else if (text_starts_with(line, "issued ")) {
        read_counts(job, line);
        reader->job = NULL;
        reader->counted = (size_t)(job - reader->jobs.items) + 1;
    } else if (reader->direction) {
        read_latency_line(reader, line);
    }
}

/* Under --client, the lines from a server begin with <HOST>. */
static const char *without_host(const char *line)
{
    const char *end = line + strcspn(line, " >");
    return *line == '<' && text_starts_with(end, "> ") ? end + strlen("> ") : line;
}

static void begin_run_if_due(struct reader *reader)
{
    if (reader->jobs.count == 0 || reader->jobs.items[reader->jobs.count - 1].run != reader->run)
        return;
    reader->run++;
    reader->headings.count = reader->clients = 0;
    reader->first_report = reader->report;
}

/* errors    : total=16, first_error=5/<Input/output error> */
static void read_tolerated(struct reported_job *job, const char *line)
{
    if (count_after(line, "total=") == 0)
        return;
    job->error = job->error ? job->error : count_after(line, "first_error=");
    if (!*job->error_words)
        copy_until(job->error_words, sizeof job->error_words, after(line, "/<"), ">");
}

/* fio: pid=4100, err=13/file:filesetup.c:805, func=open(a), error=Permission denied */
static void read_failure(struct reader *reader, const char *line)
{
    struct reported_job *failure = LIST_ADD(reader->failures);
    failure->error = count_after(line, " err=");
    TEXT_COPY(failure->error_words, after(line, " error="));
}

/* Whether the line is used up. */
static bool read_line(struct reader *reader, const char *line, size_t number)
{
    if (text_starts_with(line, "hostname=") && strstr(line, ", fio=")) {
        begin_run_if_due(reader);
        reader->clients++;
    } else if (strstr(line, ": (g=") && strstr(line, " rw=")) {
        begin_run_if_due(reader);
        read_heading(reader, line);
        reader->job = NULL;
    } else if (text_starts_with(line, "All clients: (groupid=")) {
        reader->job = NULL;
        reader->counted = 0;
    } else if (strstr(line, ": (groupid=")) {
        begin_job(reader, line);
        reader->direction = NULL;
    } else if (text_starts_with(line, "fio: pid=") && count_after(line, " err=") > 0) {
        read_failure(reader, line);
    } else if (reader->job) {
        read_job_line(reader, line, number);
        return strchr(line, '=') != NULL;
    } else if (text_starts_with(line, "errors ") && reader->counted > 0) {
        read_tolerated(&reader->jobs.items[reader->counted - 1], line);
    } else {
        if (reader->in_report && text_starts_with(line, "Run status group")) {
            reader->report++;
            reader->in_report = false;
        }
        return false;
    }
    return true;
}

/* A job that fails before its first I/O, as on opening its file, may be in no report. */
static void add_unreported_failures(const struct reader *reader)
{
    struct document *document = reader->paste->document;
    FOR_EACH (const struct reported_job, failure, reader->failures) {
        bool reported = false;
        FOR_EACH (const struct reported_job, job, reader->jobs)
            reported |= job->error == failure->error;
        if (reported)
            continue;
        message_add_once(&document->errors, "a job of fio's ended with error %u: %s",
                         failure->error, failure->error_words);
        document->complete = false;
    }
}

void read_fio_text(struct paste *paste)
{
    struct reader reader = {.paste = paste};
    for (size_t i = 0; i < paste->lines.count && !paste->over_limit; i++) {
        char *line = paste->lines.items[i];
        if (read_line(&reader, without_host(line + strspn(line, " \t")), i + 1))
            *line = '\0';
        paste->over_limit |= reader.jobs.count > READ_MOST_ENTRIES ||
                             reader.headings.count > READ_MOST_ENTRIES ||
                             reader.failures.count > READ_MOST_ENTRIES;
    }
    add_unreported_failures(&reader);
    free(reader.failures.items);
    free(reader.headings.items);
    reported_jobs_to_results(&reader.jobs, paste->name, paste->document);
    if (paste->document->errors.count > 0)
        reported_no_job_ran(paste->document, &paste->failure);
}

/* Version 2 has no name of the program, only its number, a job's name and 100 fields or more. */
static bool is_terse(const char *line)
{
    size_t fields = 0;
    for (const char *at = line; *at && *at != '\n'; at++)
        fields += *at == ';';
    return *line >= '2' && *line <= '5' && line[1] == ';' &&
           (text_starts_with(line + 2, "fio-") || fields >= 100);
}

const char *fio_unread_format(const char *text)
{
    if (strstr(text, ": IOPS="))
        return NULL;
    if (strstr(text, ": (groupid=") && strstr(text, ": io="))
        return "it is the text of fio 2, which is not read; give fio --output-format=json";
    for (const char *line = text; *line; line = after(line, "\n"))
        if (is_terse(line + strspn(line, " >\"")))
            return "it is fio's terse output, which does not say what the jobs were; give fio "
                   "--output-format=json, or keep its default text";
    return NULL;
}
