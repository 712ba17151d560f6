#include "report/details.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define MOST_NAMED 8

/* Takes the text. Nothing is said if it is empty. */
static void detail_add(detail_list *details, const struct result *row, const char *label,
                       enum tone tone, struct buffer *text)
{
    struct detail *found = NULL;
    if (text->length == 0)
        return;
    FOR_EACH (struct detail, old, *details)
        if (text_equal(old->text.data, text->data) && text_equal(old->label, label))
            found = old;
    if (found) {
        buffer_free(text);
    } else {
        found = LIST_ADD(*details);
        *found = (struct detail){.label = label, .tone = tone, .text = *text};
        *text = (struct buffer){0};
    }
    *LIST_ADD(found->rows) = row;
}

void details_free(detail_list *details)
{
    FOR_EACH (struct detail, old, *details) {
        buffer_free(&old->text);
        free(old->rows.items);
    }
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
    if (!test_is_sequential(job->test))
        PHRASE(out, "aligned to %s", size_label(job->align).text);
    if (job->count > 0)
        PHRASE(out, "at most %" PRIu64 " I/Os", job->count);
    if (job->time_ns > 0)
        PHRASE(out, "for %s", duration_label(job->time_ns).text);
    phrase_if_known(out, "CPUs ", job->cpus);
    PHRASE(out, "seed %" PRIu64, job->seed);
}

static void describe_job(const struct result *row, bool verbose, struct buffer *out)
{
    const struct job *job = &row->job;
    if (job->workers == 0 || test_is_fs(row->test))
        return;
    PHRASE(out, "%s records", record_label(job->record_min, job->record_max).text);
    if (row->test == TEST_MX)
        PHRASE(out, "%" PRIu32 "%% reads", job->read_pct);
    PHRASE(out, "%" PRIu32 " worker%s", row->workers, row->workers == 1 ? "" : "s");
    PHRASE(out, "depth %" PRIu32, row->depth);
    if (*row->engine)
        PHRASE(out, "%s engine%s", row->engine, job->poll ? " polling" : "");
    if (test_is_sequential(row->test))
        PHRASE(out, "%s stream", stream_names[job->stream]);
    if (job->cached)
        PHRASE(out, "through the page cache");
    if (job->rate > 0)
        PHRASE(out, "paced at %g IOPS", job->rate);
    if (job->prefill)
        PHRASE(out, "prefilled");
    if (job->warmup_ns > 0)
        PHRASE(out, "after a warm-up of %s", duration_label(job->warmup_ns).text);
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
    return steady->met ? TONE_STRONG : TONE_WARN;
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

static enum tone say_flushes(const struct result *row, struct buffer *out)
{
    if (row->flush_ns.max == 0)
        return TONE_STRONG;
    add_percentiles(row, METRIC_FLUSH_P50, out);
    if (row->job.sync_every == 1)
        buffer_add(out, "; the table's latency is a commit's (write and flush).");
    else
        buffer_format(out, ", after every %" PRIu32 " writes.", row->job.sync_every);
    buffer_format(out, " Write cache: %s.",
                  *row->target.write_cache ? row->target.write_cache : "not known");
    return TONE_STRONG;
}

static enum tone say_cliff(const struct result *row, struct buffer *out)
{
    const struct cliff *cliff = &row->cliff;
    if (cliff->before_kib_per_s > 0)
        buffer_format(out, "fell from %s to %s after %s (%s s); the table averages the two.",
                      speed_label(cliff->before_kib_per_s).text,
                      speed_label(cliff->after_kib_per_s).text, size_label(cliff->at_bytes).text,
                      figure_label(cliff->at_seconds, UNIT_SECONDS).text);
    return TONE_WARN;
}

void details_on_figures(detail_list *details, const row_list *rows)
{
    static const struct {
        const char *label;
        enum tone (*say)(const struct result *row, struct buffer *out);
    } topics[] = {
        {"Incomplete", say_incomplete}, {"Repeats", say_repeats}, {"Steady", say_steady},
        {"Service", say_service},       {"Flush", say_flushes},   {"Cliff", say_cliff},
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

static const struct detail *first_labelled(const detail_list *details, const char *label)
{
    FOR_EACH (const struct detail, old, *details)
        if (text_equal(old->label, label))
            return old;
    return NULL;
}

static void details_on_code(detail_list *details, const row_list *rows, const char *code,
                            bool verbose)
{
    const char *first = NULL;
    FOR_EACH_ROW (row, *rows) {
        const struct warning *warning = warning_find(&row->warnings, code);
        if (!warning)
            continue;
        const char *message = *warning->message ? warning->message : "no reason was saved.";
        first = first ? first : message;
        struct buffer text = {0};
        buffer_add(&text, verbose || text_equal(first, message)
                              ? message
                              : "likewise (-v gives the evidence for each).");
        detail_add(details, row, code, TONE_WARN, &text);
    }
}

void details_on_warnings(detail_list *details, const row_list *rows, bool verbose)
{
    FOR_EACH_ROW (row, *rows)
        FOR_EACH (const struct warning, warning, row->warnings)
            if (!first_labelled(details, warning->code))
                details_on_code(details, rows, warning->code, verbose);
}

enum naming { BY_TEST = 1, BY_ID = 2, BY_BOTH = BY_TEST | BY_ID };

static bool named_alike(const struct result *a, const struct result *b, enum naming naming)
{
    return (!(naming & BY_TEST) || a->test == b->test) &&
           (!(naming & BY_ID) || text_equal(a->id, b->id));
}

static size_t count_alike(const row_list *rows, const struct result *like, enum naming naming)
{
    size_t count = 0;
    FOR_EACH_ROW (row, *rows)
        count += named_alike(row, like, naming);
    return count;
}

/* A row for each different name; none if those names would take in other rows too. */
static row_list names_of(const row_list *rows, const row_list *all, enum naming naming)
{
    row_list names = {0};
    size_t covered = 0;
    FOR_EACH_ROW (row, *rows)
        if (count_alike(&names, row, naming) == 0) {
            *LIST_ADD(names) = row;
            covered += count_alike(all, row, naming);
        }
    if (naming != BY_BOTH && covered != rows->count)
        names.count = 0;
    return names;
}

struct buffer detail_sentence(const struct detail *detail, const row_list *all)
{
    enum naming naming = BY_TEST;
    row_list names = names_of(&detail->rows, all, naming);
    while (names.count == 0 && naming != BY_BOTH) {
        free(names.items);
        names = names_of(&detail->rows, all, ++naming);
    }
    struct buffer out = {0};
    for (size_t i = 0; i < names.count && i < MOST_NAMED; i++)
        PHRASE(&out, "%s%s%s", naming & BY_TEST ? test_names[names.items[i]->test] : "",
               naming == BY_BOTH ? " " : "", naming & BY_ID ? names.items[i]->id : "");
    if (names.count > MOST_NAMED)
        buffer_format(&out, " and %zu more", names.count - MOST_NAMED);
    buffer_format(&out, ": %s", detail->text.data);
    free(names.items);
    return out;
}
