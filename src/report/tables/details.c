#include "report/tables/details.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/tables/row_names.h"

struct detail *detail_add(detail_list *details, const struct result *row, const char *label,
                          enum tone tone, struct buffer *text)
{
    if (text->length == 0)
        return NULL;
    size_t *number = string_map_at(&details->numbers, "%s\n%s", label, text->data);
    if (*number == 0) {
        *LIST_ADD(*details) = (struct detail){.label = label, .tone = tone, .text = *text};
        *text = (struct buffer){0};
        *number = details->count;
    }
    buffer_free(text);
    struct detail *detail = &details->items[*number - 1];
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
    string_map_free(&details->numbers);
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
        PHRASE(out, "at most %" PRIu64 " I/O%s", job->load.count, job->load.count == 1 ? "" : "s");
    if (job->load.time_ns > 0)
        PHRASE(out, "for %s", duration_label(job->load.time_ns).text);
    phrase_if_known(out, "CPUs ", job->load.cpus);
    phrase_if_known(out, "cgroup ", job->load.cgroup);
    if (job->load.io_class)
        PHRASE(out, "I/O priority %s:%" PRIu32, io_class_names[job->load.io_class],
               job->load.io_level);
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
        PHRASE(out, "%s aligned", size_label(job->load.align).text);
    if (job->load.sequential_pct > 0 && !job_is_sequential(job))
        PHRASE(out, "%g%% random", 100 - job->load.sequential_pct);
    if (job->load.zipf_theta > 0)
        PHRASE(out, "skewed by zipf:%g", job->load.zipf_theta);
    phrase_if_known(out, "skewed by ", job->load.skew);
    if (job->load.run_length > 1)
        PHRASE(out, "%" PRIu32 " I/Os %s each offset", job->load.run_length,
               job->load.run_in_place ? "at" : "in order from");
    if (job_gap(job))
        PHRASE(out, "%s %s after each I/O", size_label(job_gap(job)).text,
               job->load.gap ? "skipped" : "back");
    if (job->load.refill_depth)
        PHRASE(out, "queue refilled at %" PRIu32, job->load.refill_depth);
    if (job->load.serializes_overlap)
        PHRASE(out, "overlapping I/Os in turn");
    if (job->load.passes > 0)
        PHRASE(out, "%s%" PRIu64 " pass%s", job->load.time_ns ? "up to " : "", job->load.passes,
               job->load.passes == 1 ? "" : "es");
    if (job->load.each_once && !job_is_sequential(job))
        PHRASE(out, "each block once in a pass");
    if (job->load.file_count)
        PHRASE(out, "over %" PRIu32 " files", job->load.file_count);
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
    if (job->load.data_pattern[0])
        PHRASE(out, "the pattern %.32s%s", job->load.data_pattern,
               strlen(job->load.data_pattern) > 32 ? "..." : "");
    if (job->load.verify_backlog > 0)
        PHRASE(out, "with the reads that check every %" PRIu32 " writes", job->load.verify_backlog);
    if (job->load.unflushed)
        PHRASE(out, "no final flush");
}

static void describe_pace(const struct job *job, struct buffer *out)
{
    if (job->load.rate > 0)
        PHRASE(out, "%s %.10g IOPS%s", job->load.capped ? "capped at" : "paced at", job->load.rate,
               job->load.arrivals == ARRIVALS_POISSON ? " with Poisson arrivals" : "");
    if (job->load.delay_ns > 0)
        PHRASE(out, "starting %s late", duration_label(job->load.delay_ns).text);
}

static void describe_job(const struct result *row, bool verbose, struct buffer *out)
{
    const struct job *job = &row->job;
    if (job->load.workers == 0 || test_is_fs(row->test) || row->total || row->rank.summed)
        return;
    /* A size with no unit would read as a count. */
    PHRASE(out, !*job->records && job->record_max % KIB ? "records of %s bytes" : "%s records",
           job_records_label(job).text);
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

void details_on_warnings(detail_list *details, const row_list *rows)
{
    FOR_EACH_ROW (row, *rows)
        FOR_EACH (const struct warning, warning, row->warnings) {
            struct buffer text = {0};
            buffer_add(&text, warning_evidence(warning));
            detail_add(details, row, warning->code, TONE_WARN, &text);
        }
}

void details_name_rows(detail_list *details, const row_list *all)
{
    struct row_namer namer = row_namer_for(all);
    FOR_EACH (struct detail, detail, *details) {
        if (!detail->names_its_rows) {
            buffer_free(&detail->sentence);
            name_rows(&namer, &detail->rows, &detail->sentence);
            buffer_add(&detail->sentence, ": ");
        }
        buffer_add(&detail->sentence, detail->text.data);
    }
    row_namer_free(&namer);
}
