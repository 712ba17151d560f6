/* The reader of fio's results, and its part for the JSON of 2.x and 3.x. */
#include "compat/fio/results/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "compat/fio/results/reported_jobs.h"
#include "compat/fio/results/text_reader.h"

#define USUAL_PORT 8765 /* of fio --server */

/* Starts zeroed, and takes one file's reports in their order. */
struct fio_json_reader {
    reported_job_list jobs;
    uint32_t reports;
    size_t last_first;                /* the first job of the last report */
    double last_end_ms, last_seconds; /* of that report */
};

struct source {
    const struct json *report, *job;
};

/* By either of its two names, the job's before the global one. */
static const char *option(struct source source, const char *name, const char *alias)
{
    const struct json *sets[] = {json_member(source.job, "job options"),
                                 json_member(source.report, "global options")};
    for (size_t i = 0; i < 2 * COUNT_OF(sets); i++)
        if (*json_string(sets[i / 2], i % 2 ? alias : name))
            return json_string(sets[i / 2], i % 2 ? alias : name);
    return "";
}

static uint32_t count_option(struct source source, const char *name, uint32_t usual)
{
    const char *text = option(source, name, name);
    return *text ? (uint32_t)reported_count(strtod(text, NULL), UINT32_MAX) : usual;
}

/* Of "READS,WRITES", or one for both. */
static void read_caps(const char *text, double caps[MIX_OPS])
{
    char list[64], *rest = list;
    TEXT_COPY(list, text);
    const char *item = "";
    for (unsigned i = 0; i < MIX_OPS; i++) {
        uint64_t cap;
        item = rest ? strsep(&rest, ",") : item;
        caps[i] = parse_size(item, &cap, &(struct error){0}) ? (double)cap : 0;
    }
}

static void read_options(struct source source, struct reported_job *job)
{
    const char *rw = option(source, "rw", "readwrite"),
               *engine = option(source, "ioengine", "ioengine");
    const char *size = option(source, "bs", "blocksize"),
               *file = option(source, "filename", "filename");
    TEXT_COPY(job->rw, *rw ? rw : "read");
    TEXT_COPY(job->engine, *engine ? engine : "psync");
    TEXT_COPY(job->id, text_base_name(*file ? file : option(source, "directory", "directory")));
    job->clones = count_option(source, "numjobs", 1);
    job->depth = strstr(job->engine, "sync") ? 1 : count_option(source, "iodepth", 1);
    job->read_pct = count_option(source, "rwmixread", 100 - count_option(source, "rwmixwrite", 50));
    job->sync_every = count_option(source, "fsync", 0);
    if (job->sync_every == 0)
        job->sync_every = count_option(source, "fdatasync", 0);
    read_caps(option(source, "rate_iops", "rate_iops"), job->iops_cap);
    read_caps(option(source, "rate", "rate"), job->bytes_cap);
    job->read_pct = job->read_pct < 100 ? job->read_pct : 0;
    if (*option(source, "bsrange", "blocksize_range") || *option(source, "bssplit", "bssplit") ||
        !parse_size(*size ? size : "4k", &job->record, &(struct error){0}) ||
        job->record > MOST_RECORD)
        job->record = 0;
}

static void read_latency(const struct json *json, double unit_ns, struct latency *latency)
{
    const struct json *percentiles = json_member(json, "percentile"),
                      *bins = json_member(json, "bins");
    latency->min = reported_count(json_number(json, "min") * unit_ns, UINT64_MAX);
    latency->mean = reported_count(json_number(json, "mean") * unit_ns, UINT64_MAX);
    latency->max = reported_count(json_number(json, "max") * unit_ns, UINT64_MAX);
    for (const struct json *each = percentiles ? percentiles->first : NULL; each && each->key;
         each = each->next) {
        uint64_t *member = reported_percentile(latency, strtod(each->key, NULL));
        if (member)
            *member = reported_count(each->number * unit_ns, UINT64_MAX);
    }
    /* The bins of 2.x are named by their index, not by their time. */
    for (const struct json *bin = bins && unit_ns == 1 ? bins->first : NULL; bin && bin->key;
         bin = bin->next)
        *LIST_ADD(latency->buckets) =
            (struct bucket){reported_count(strtod(bin->key, NULL), UINT64_MAX),
                            reported_count(bin->number, UINT64_C(1) << 40)};
}

static void read_direction(const struct json *json, struct reported_figures *direction)
{
    struct op_figures *figures = &direction->figures;
    /* Before 3.0, io_bytes counted KiB and latencies microseconds. */
    bool in_ns = json_member(json, "lat_ns") || json_member(json, "clat_ns");
    double bytes = json_number(json, "io_bytes") * (json_member(json, "io_kbytes") ? 1 : 1024);
    double exact_rate = json_number(json, "bw_bytes") / 1024;
    direction->seconds =
        (double)reported_count(json_number(json, "runtime"), UINT64_C(1) << 40) / 1000;
    figures->bytes = reported_count(bytes, UINT64_MAX);
    figures->ios = reported_count(json_number(json, "total_ios"), UINT64_MAX);
    figures->kib_per_s = fabs(isnan(exact_rate) ? json_number(json, "bw") : exact_rate);
    figures->iops = fabs(json_number(json, "iops"));
    const struct json *whole = json_member(json, in_ns ? "lat_ns" : "lat");
    const struct json *completion = json_member(json, in_ns ? "clat_ns" : "clat");
    bool use_whole = json_member(whole, "percentile") || !(json_number(completion, "max") > 0);
    direction->completion_only =
        !use_whole && json_number(json, in_ns ? "slat_ns.max" : "slat.max") > 0;
    read_latency(use_whole ? whole : completion, in_ns ? 1 : 1000, &figures->latency_ns);
}

static void read_job(struct source source, struct reported_job *job)
{
    TEXT_COPY(job->name, json_string(source.job, "jobname"));
    job->group = (uint32_t)reported_count(json_number(source.job, "groupid"), UINT32_MAX);
    job->error = (uint32_t)reported_count(fabs(json_number(source.job, "error")), UINT32_MAX);
    if (!job->error && json_number(source.job, "total_err") > 0)
        job->error =
            (uint32_t)reported_count(fabs(json_number(source.job, "first_error")), UINT32_MAX);
    if (json_member(source.job, "job options"))
        read_options(source, job);
    if (*json_string(source.job, "hostname"))
        TEXT_APPEND(job->id, "%s%s", *job->id ? "@" : "", json_string(source.job, "hostname"));
    uint64_t port = reported_count(json_number(source.job, "port"), UINT16_MAX);
    if (port > 0 && port != USUAL_PORT)
        TEXT_APPEND(job->id, ":%u", (unsigned)port);
    read_latency(json_member(json_member(source.job, "sync"), "lat_ns"), 1,
                 &job->flush.figures.latency_ns);
    job->flushes = reported_count(
        fmax(json_number(source.job, "sync.lat_ns.N"), json_number(source.job, "sync.total_ios")),
        UINT64_C(1) << 40);
    for (int i = 0; i < REPORTED_DIRECTIONS; i++)
        read_direction(json_member(source.job, reported_direction_names[i]), &job->directions[i]);
    /* fio gives a group's mean, over the sum of its processes' times. */
    double processes = json_number(source.job, "job_runtime") / 1000 / reported_seconds(job);
    processes = isfinite(processes) && processes > 0 ? processes : 1;
    job->user_pct = json_number(source.job, "usr_cpu") * processes;
    job->sys_pct = json_number(source.job, "sys_cpu") * processes;
}

/* Groups run one after another. */
static double seconds_of(const struct reported_job *jobs, size_t count)
{
    double total = 0, longest = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && jobs[i].group != jobs[i - 1].group) {
            total += longest;
            longest = 0;
        }
        longest = fmax(longest, reported_seconds(&jobs[i]));
    }
    return total + longest;
}

/* One more than the index of the first job from the same server; 0 without --client. */
static uint32_t client_of(const struct json *first, const struct json *job)
{
    const char *host = json_string(job, "hostname");
    uint32_t client = 1;
    if (!*host)
        return 0;
    for (; first != job; first = first->next, client++)
        if (text_equal(json_string(first, "hostname"), host) &&
            !islessgreater(json_number(first, "port"), json_number(job, "port")))
            break;
    return client;
}

static void read_jobs(struct fio_json_reader *reader, const struct json *report, double end_ms)
{
    const struct json *first =
        json_first(report, json_member(report, "jobs") ? "jobs" : "client_stats");
    for (const struct json *each = first; each && reader->jobs.count <= READ_MOST_RESULTS;
         each = each->next) {
        if (text_equal(json_string(each, "jobname"), "All clients"))
            continue;
        struct reported_job *job = LIST_ADD(reader->jobs);
        read_job((struct source){report, each}, job);
        job->run = reader->reports;
        job->client = client_of(first, each);
        job->ended_unix_us = reported_count(end_ms * 1000, UINT64_MAX);
    }
}

/* Two reports of one run began at the same moment, where a second run begins after the first. */
static bool goes_on(const struct fio_json_reader *reader, size_t first, double end_ms,
                    double seconds)
{
    const struct reported_job *earlier = reader->jobs.items + reader->last_first,
                              *later = reader->jobs.items + first;
    if (first == reader->last_first || reader->jobs.count - first != first - reader->last_first ||
        !text_equal(earlier->name, later->name) || !text_equal(earlier->id, later->id))
        return false;
    return end_ms >= reader->last_end_ms && seconds >= reader->last_seconds &&
           end_ms - 1000 * seconds < reader->last_end_ms - 500 * reader->last_seconds;
}

/* A report replaces the one before, if that was the same run's under --status-interval. */
static void read_report(void *state, const struct json *report)
{
    struct fio_json_reader *reader = state;
    double end_ms =
        fmax(json_number(report, "timestamp_ms"), 1000 * json_number(report, "timestamp"));
    size_t first = reader->jobs.count;
    reader->reports++;
    read_jobs(reader, report, end_ms);
    if (reader->jobs.count == first)
        return;
    double seconds = seconds_of(reader->jobs.items + first, reader->jobs.count - first);
    if (goes_on(reader, first, end_ms, seconds)) {
        first = reader->last_first;
        reported_jobs_cut(&reader->jobs, first);
        read_jobs(reader, report, end_ms);
    }
    reader->last_first = first;
    reader->last_end_ms = end_ms;
    reader->last_seconds = seconds;
}

static bool add_jobs(void *state, const char *name, struct document *document, struct error *error)
{
    reported_job_list *jobs = &((struct fio_json_reader *)state)->jobs;
    bool fits = jobs->count <= READ_MOST_ENTRIES;
    reported_jobs_cut(jobs, fits ? jobs->count : 0);
    reported_jobs_to_results(jobs, name, document);
    if (!fits)
        return FAIL(error, ERROR_USAGE, "it has more than %d jobs of fio's", READ_MOST_ENTRIES);
    return document->results.count > 0 || reported_no_job_ran(document, error);
}

const struct result_reader fio_result_reader = {
    .program = "fio",
    .state_size = sizeof(struct fio_json_reader),
    .json_key = "fio version",
    .read_json = read_report,
    .end_json = add_jobs,
    .read_lines = read_fio_text,
    .unread_format = fio_unread_format,
};
