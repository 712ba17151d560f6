#include "report/tables/details.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "report/tables/verify_details.h"
#include <string.h>

#include "base/terms.h"

struct detail *detail_add(detail_list *details, const struct result *row, const char *label,
                          enum tone tone, struct buffer *text)
{
    if (text->length == 0)
        return NULL;
    size_t *place = string_map_at(&details->places, "%s\n%s", label, text->data);
    if (*place == 0) {
        *LIST_ADD(*details) = (struct detail){.label = label, .tone = tone, .text = *text};
        *text = (struct buffer){0};
        *place = details->count;
    }
    buffer_free(text);
    struct detail *detail = &details->items[*place - 1];
    *LIST_ADD(detail->rows) = row;
    return detail;
}

static void detail_free(struct detail *detail)
{
    buffer_free(&detail->text);
    buffer_free(&detail->sentence);
    free(detail->rows.items);
}

void details_drop(detail_list *details, const char *label)
{
    size_t kept = 0;
    FOR_EACH (struct detail, detail, *details)
        if (text_equal(detail->label, label))
            detail_free(detail);
        else
            details->items[kept++] = *detail;
    details->count = kept;
}

void details_free(detail_list *details)
{
    FOR_EACH (struct detail, detail, *details)
        detail_free(detail);
    string_map_free(&details->places);
    free(details->items);
    *details = (detail_list){0};
}

static void phrase_if_known(struct buffer *out, const char *prefix, const char *text)
{
    if (*text)
        PHRASE(out, "%s%s", prefix, text);
}

void describe_target(const struct target_facts *target, struct buffer *out)
{
    phrase_if_known(out, "", target->path);
    if (target->size_bytes > 0)
        PHRASE(out, "%s", size_label(target->size_bytes).text);
    phrase_if_known(out, "", target->model);
    phrase_if_known(out, "serial ", target->serial);
    phrase_if_known(out, "firmware ", target->firmware);
    phrase_if_known(out, "on ", target->file_system);
    if (target->logical_block > 0)
        PHRASE(out, "%" PRIu32 "-byte sectors", target->logical_block);
    phrase_if_known(out, "cache: ", target->write_cache);
}

void describe_host(const struct host_facts *host, struct buffer *out)
{
    phrase_if_known(out, "", host->name);
    phrase_if_known(out, "", host->system);
    phrase_if_known(out, "", host->cpu);
    if (host->cpus > 0)
        PHRASE(out, "%" PRIu32 " CPU%s", host->cpus, host->cpus == 1 ? "" : "s");
    if (host->memory_bytes > 0)
        PHRASE(out, "%s of memory", size_label(host->memory_bytes).text);
}

struct label speed_label(double kib_per_s)
{
    if (kib_per_s >= 0 && kib_per_s < 1e18)
        return rate_label(kib_per_s * 1024);
    return figure_label(NAN, UNIT_KIB_PER_S);
}

struct label seconds_label(double seconds)
{
    if (seconds >= 0 && seconds < 1e9)
        return duration_label((uint64_t)(seconds * 1e9));
    return figure_label(NAN, UNIT_SECONDS);
}

static void describe_how_to_repeat(const struct job *job, struct buffer *out)
{
    PHRASE(out, "%s from offset %" PRIu64, size_label(job->size).text, job->offset);
    if (job->load.count > 0)
        PHRASE(out, "at most %" PRIu64 " I/Os", job->load.count);
    if (job->load.time_ns > 0)
        PHRASE(out, "for %s", duration_label(job->load.time_ns).text);
    phrase_if_known(out, "CPUs ", job->load.cpus);
    PHRASE(out, "seed %" PRIu64, job->load.seed);
}

static void describe_offsets(const struct job *job, struct buffer *out)
{
    if (job_is_sequential(job))
        PHRASE(out, "%s%s stream", test_is_sequential(job->load.test) ? "" : "in order, ",
               stream_names[job->load.stream]);
    else if (job->load.align_record)
        PHRASE(out, "aligned to the record");
    else if (job->load.align > 0)
        PHRASE(out, "aligned to %s", size_label(job->load.align).text);
    if (job->load.sequential_pct > 0 && !job_is_sequential(job))
        PHRASE(out, "%g%% random", 100 - job->load.sequential_pct);
    if (job->load.zipf_theta > 0)
        PHRASE(out, "skewed by zipf:%g", job->load.zipf_theta);
    if (job->load.passes > 0)
        PHRASE(out, "%s%" PRIu64 " pass%s", job->load.time_ns ? "up to " : "", job->load.passes,
               job->load.passes == 1 ? "" : "es");
    if (job->load.each_once && !job_is_sequential(job))
        PHRASE(out, "each block once in a pass");
    if (job->load.file_per_worker)
        PHRASE(out, "a file for each worker");
}

static void describe_writes(const struct job *job, struct buffer *out)
{
    if (!job_writes(job))
        return;
    phrase_if_known(out, "writes of ", job->write_records);
    if (job->load.write_sync != WRITE_SYNC_NONE)
        PHRASE(out, "each write durable (%s)", write_sync_names[job->load.write_sync]);
    if (job->load.compressible_pct > 0)
        PHRASE(out, "%g%% compressible", job->load.compressible_pct);
    if (job->load.unflushed)
        PHRASE(out, "no final flush");
}

static void describe_pace(const struct job *job, struct buffer *out)
{
    if (job->load.rate > 0)
        PHRASE(out, "%s %g IOPS%s", job->load.capped ? "capped at" : "paced at", job->load.rate,
               job->load.arrivals == ARRIVALS_POISSON ? " with Poisson arrivals" : "");
    if (job->load.delay_ns > 0)
        PHRASE(out, "starting %s late", duration_label(job->load.delay_ns).text);
}

static void describe_job(const struct result *row, bool verbose, struct buffer *out)
{
    const struct job *job = &row->job;
    if (job->load.workers == 0 || test_is_fs(row->test) || row->total || row->rank.summed)
        return;
    PHRASE(out, "%s records", job_records_label(job).text);
    if (row->test == TEST_MX)
        PHRASE(out, "%s", mix_label(job->load.mix).text);
    PHRASE(out, "%" PRIu32 " worker%s", row->workers, row->workers == 1 ? "" : "s");
    PHRASE(out, "depth %" PRIu32, row->depth);
    if (*row->engine)
        PHRASE(out, "%s engine%s", row->engine, job->load.poll ? " polling" : "");
    describe_offsets(job, out);
    describe_writes(job, out);
    if (job->load.cached)
        PHRASE(out, "through the page cache");
    describe_pace(job, out);
    if (job->load.verify)
        PHRASE(out, "verified");
    if (job->prefill)
        PHRASE(out, "prefilled");
    if (job->load.warmup_ns > 0)
        PHRASE(out, "after a warm-up of %s", duration_label(job->load.warmup_ns).text);
    if (verbose)
        describe_how_to_repeat(job, out);
}

void details_on_jobs(detail_list *details, const row_list *rows, bool verbose)
{
    FOR_EACH_ROW (row, *rows) {
        struct buffer text = {0};
        describe_job(row, verbose, &text);
        detail_add(details, row, "", TONE_PLAIN, &text);
    }
}

static enum tone say_incomplete(const struct result *row, struct buffer *out)
{
    if (!row->complete)
        buffer_add(out, "* cut short; the figures are of the part that was done.");
    return TONE_BAD;
}

static enum tone say_repeats(const struct result *row, struct buffer *out)
{
    const struct spread *spread = &row->spread;
    if (spread->runs > 0)
        buffer_format(out, "%" PRIu32 " runs, mean %s%s, deviation %s%%, 95%% interval %s to %s.",
                      spread->runs, metric_label(row, METRIC_SPREAD_MEAN).text,
                      metric_of_speed(row) == METRIC_IOPS ? "/sec" : " K/sec",
                      figure_label(100 * spread->deviation / spread->mean, UNIT_PERCENT).text,
                      metric_label(row, METRIC_SPREAD_LOW).text,
                      metric_label(row, METRIC_SPREAD_HIGH).text);
    return TONE_STRONG;
}

static enum tone say_steady(const struct result *row, struct buffer *out)
{
    const struct steady *steady = &row->steady;
    if (steady->rounds > 0)
        buffer_format(out,
                      "%s %" PRIu32 "%s: the last five have a range of %s%% and a slope of %s%% "
                      "(SNIA allows 20%% and 10%%).",
                      steady->met ? "steady in round" : "not steady after", steady->rounds,
                      steady->met ? "" : " rounds",
                      figure_label(steady->range_pct, UNIT_PERCENT).text,
                      figure_label(steady->slope_pct, UNIT_PERCENT).text);
    bool may_not_last =
        steady->met && steady->written_bytes > 0 && steady->written_bytes < row->target.size_bytes;
    if (may_not_last)
        buffer_format(out,
                      " Only %s had been written to a target of %s, so the figure may not last: "
                      "a cache or the spare blocks may yet run out.",
                      size_label(steady->written_bytes).text,
                      size_label(row->target.size_bytes).text);
    return steady->met && !may_not_last ? TONE_STRONG : TONE_WARN;
}

static void add_percentiles(const struct result *row, enum metric_id p50, struct buffer *out)
{
    for (enum metric_id id = p50; id < p50 + 3; id++)
        PHRASE(out, "%s %s", metrics[id].heading, metric_label(row, id).text);
}

static enum tone say_service(const struct result *row, struct buffer *out)
{
    if (row->service_ns.max > 0) {
        add_percentiles(row, METRIC_SERVICE_P50, out);
        buffer_add(out, " from submission; the table counts from when each I/O was due.");
    }
    return TONE_STRONG;
}

static enum tone say_pacing(const struct result *row, struct buffer *out)
{
    /* Below these, rawio's own part in a paced figure is not worth a line. */
    if (!row->job.load.capped && row->lateness_ns.p99 > row->latency_ns.p99 / 10)
        buffer_format(
            out,
            "rawio itself sent I/Os late, by %s at p50 and %s at p99, which the latency includes.",
            latency_label((double)row->lateness_ns.p50).text,
            latency_label((double)row->lateness_ns.p99).text);
    if (row->waiting_pct >= 5)
        buffer_format(out, "%saiting for I/Os to be due took %s%% CPU, which %%Total leaves out.",
                      out->length > 0 ? " W" : "w",
                      figure_label(row->waiting_pct, UNIT_PERCENT).text);
    return TONE_STRONG;
}

static enum tone say_flushes(const struct result *row, struct buffer *out)
{
    if (row->flush_ns.max == 0)
        return TONE_STRONG;
    add_percentiles(row, METRIC_FLUSH_P50, out);
    if (row->job.load.sync_every == 1 && row->job.load.flush_apart)
        buffer_add(out, ", after each write; the table's latency leaves them out.");
    else if (row->job.load.sync_every == 1 && row->test == TEST_MX)
        buffer_add(out, "; the table's latency is that of reads and of commits (write and flush) "
                        "together.");
    else if (row->job.load.sync_every == 1)
        buffer_add(out, "; the table's latency is a commit's (write and flush).");
    else if (row->job.load.sync_every == 0)
        buffer_add(out, ".");
    else
        buffer_format(out, ", after every %" PRIu32 " writes.", row->job.load.sync_every);
    buffer_format(out, " Write cache: %s.",
                  *row->target.write_cache ? row->target.write_cache : "not known");
    return TONE_STRONG;
}

static enum tone say_merged(const struct result *row, struct buffer *out)
{
    if (warning_find(&row->warnings, "merged") && row->device_requests > 0)
        buffer_format(out, "the %" PRIu64 " I/Os reached the device as %" PRIu64 " requests (%s).",
                      row->ios, row->device_requests,
                      iops_label(row->iops * result_request_share(row)).text);
    return TONE_WARN;
}

static enum tone say_cliff(const struct result *row, struct buffer *out)
{
    const struct cliff *cliff = &row->cliff;
    if (cliff->before_kib_per_s > 0)
        buffer_format(
            out, "fell from %s to %s after %s (%s s); the table %s.",
            speed_label(cliff->before_kib_per_s).text, speed_label(cliff->after_kib_per_s).text,
            size_label(cliff->at_bytes).text, figure_label(cliff->at_seconds, UNIT_SECONDS).text,
            row->steady.rounds > 0 ? "has only the last five rounds" : "averages the two");
    return TONE_WARN;
}

void details_on_figures(detail_list *details, const row_list *rows)
{
    static const struct {
        const char *label;
        enum tone (*say)(const struct result *row, struct buffer *out);
    } topics[] = {
        {"Incomplete", say_incomplete}, {REPEATS_LABEL, say_repeats}, {"Steady", say_steady},
        {"Service", say_service},       {"Pacing", say_pacing},       {"Flush", say_flushes},
        {"Merged", say_merged},         {"Cliff", say_cliff},         {"Verify", say_verified},
        {"Readback", say_read_back},
    };
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        FOR_EACH_ROW (row, *rows) {
            enum tone tone = topics[i].say(row, &text);
            detail_add(details, row, topics[i].label, tone, &text);
        }
    FOR_EACH_ROW (row, *rows)
        FOR_EACH (const struct promise, promise, row->promises) {
            buffer_add(&text, promise->message);
            detail_add(details, row, promise->kept ? "Kept" : "Missed",
                       promise->kept ? TONE_GOOD : TONE_BAD, &text);
        }
    buffer_free(&text);
}

static bool is_unit(const char *word, size_t length)
{
    static const char *const units[] = {"B",  "KiB", "MiB", "GiB", "TiB", "PiB", "ns",
                                        "us", "ms",  "s",   "min", "h",   NULL};
    struct label unit;
    return TEXT_FORMAT(unit.text, "%.*s", (int)length, word) && text_index(units, unit.text) >= 0;
}

/* The message without its figures and their units, which is the same wherever the cause is. */
static struct buffer without_figures(const char *message)
{
    struct buffer cause = {0};
    for (size_t length; *message; message += length + (message[length] != '\0')) {
        length = strcspn(message, DIGITS " .,/");
        if (!is_unit(message, length))
            buffer_add_bytes(&cause, message, length);
    }
    return cause;
}

/* The warnings of one code and one cause: those with the first one's very words, and the rest. */
struct cause {
    const struct warning *first;
    row_list same, alike;
};

static void add_warnings(detail_list *details, const struct cause *cause)
{
    const char *code = cause->first->code, *message = cause->first->message;
    struct detail *detail = LIST_ADD(*details);
    *detail = (struct detail){.label = code, .tone = TONE_WARN, .rows = cause->same};
    buffer_add(&detail->text, *message ? message : "no reason was saved.");
    if (cause->alike.count == 0)
        return;
    detail = LIST_ADD(*details);
    *detail = (struct detail){.label = code, .tone = TONE_WARN, .rows = cause->alike};
    buffer_format(&detail->text, "likewise (%s gives the evidence for each).", term(TERM_VERBOSE));
}

void details_on_warnings(detail_list *details, const row_list *rows, bool verbose)
{
    LIST(struct cause) causes = {0};
    struct string_map places = {0}; /* from 1 */
    FOR_EACH_ROW (row, *rows)
        FOR_EACH (const struct warning, warning, row->warnings) {
            struct buffer words = without_figures(warning->message);
            size_t *place = string_map_at(&places, "%s\n%s", warning->code,
                                          verbose ? warning->message : buffer_text(&words));
            buffer_free(&words);
            if (*place == 0 || !causes.items) {
                LIST_ADD(causes)->first = warning;
                *place = causes.count;
            }
            struct cause *cause = &causes.items[*place - 1];
            row_list *list =
                text_equal(warning->message, cause->first->message) ? &cause->same : &cause->alike;
            *LIST_ADD(*list) = row;
        }
    FOR_EACH (const struct cause, cause, causes)
        add_warnings(details, cause);
    free(causes.items);
    string_map_free(&places);
}
