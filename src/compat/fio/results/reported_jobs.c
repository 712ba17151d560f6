#include "compat/fio/results/reported_jobs.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/units.h"
#include "import/merge.h"
#include "load/load_spec.h"

const char *const reported_direction_names[] = {"read", "write", "trim", "mixed", NULL};

uint64_t *reported_percentile(struct latency *latency, double pct)
{
    static const double kept[] = {50, 90, 95, 99, 99.9, 99.99};
    uint64_t *const members[] = {&latency->p50, &latency->p90,  &latency->p95,
                                 &latency->p99, &latency->p999, &latency->p9999};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (fabs(pct - kept[i]) < 1e-4)
            return members[i];
    return NULL;
}

uint64_t reported_count(double figure, uint64_t most)
{
    return figure > 0 && figure < 0x1p60 && figure <= (double)most ? (uint64_t)round(figure) : 0;
}

double reported_seconds(const struct reported_job *job)
{
    double longest = 0;
    for (int i = 0; i < REPORTED_DIRECTIONS; i++)
        longest = fmax(longest, job->directions[i].seconds);
    return longest;
}

static void job_free(struct reported_job *job)
{
    for (int i = 0; i < REPORTED_DIRECTIONS; i++)
        free(job->directions[i].figures.latency_ns.buckets.items);
    free(job->flush.figures.latency_ns.buckets.items);
}

void reported_jobs_cut(reported_job_list *jobs, size_t first)
{
    for (; jobs->count > first; jobs->count--)
        job_free(&jobs->items[jobs->count - 1]);
}

static bool ran(const struct reported_figures *direction)
{
    return direction->seconds > 0 && direction->figures.bytes > 0;
}

/* Percentiles cannot be added, so without the bins of json+ they are lost. */
static void add_latency(struct latency *into, const struct latency *from, double from_share)
{
    struct latency summary = {.min = min_u64(into->min, from->min),
                              .mean = reported_count((double)into->mean * (1 - from_share) +
                                                         (double)from->mean * from_share,
                                                     UINT64_MAX),
                              .max = max_u64(into->max, from->max)};
    if (into->buckets.count > 0 && from->buckets.count > 0) {
        latency_merge(into, from);
        return;
    }
    bool known = into->max > 0 && from->max > 0;
    schema_free(&latency_schema, into);
    if (known)
        *into = summary;
}

/* As fio does for a group: all the work, over the longest time. */
static void add_figures(struct reported_figures *into, const struct reported_figures *from)
{
    struct op_figures *sum = &into->figures;
    const struct op_figures *more = &from->figures;
    if (!ran(from))
        return;
    if (!ran(into)) {
        schema_free(&latency_schema, &sum->latency_ns);
        *into = *from;
        schema_copy(&latency_schema, &sum->latency_ns, &more->latency_ns);
        return;
    }
    double seconds = fmax(into->seconds, from->seconds);
    double ios = sum->iops * into->seconds + more->iops * from->seconds;
    add_latency(&sum->latency_ns, &more->latency_ns, more->iops * from->seconds / ios);
    sum->kib_per_s = (sum->kib_per_s * into->seconds + more->kib_per_s * from->seconds) / seconds;
    sum->iops = ios / seconds;
    sum->ios += more->ios;
    sum->bytes += more->bytes;
    into->seconds = seconds;
}

static bool is_same_job(const struct reported_job *a, const struct reported_job *b)
{
    return a->run == b->run && a->group == b->group && text_equal(a->name, b->name) &&
           text_equal(a->rw, b->rw) && a->record == b->record;
}

static bool are_clones(const struct reported_job *a, const struct reported_job *b)
{
    return is_same_job(a, b) && a->client == b->client && text_equal(a->id, b->id);
}

static double writes_of(const struct reported_job *job)
{
    const struct reported_figures *writes = &job->directions[REPORTED_WRITE];
    return ran(writes) ? writes->figures.iops * writes->seconds : 0;
}

/* Clones flush equally often for each write. */
static void add_flushes(struct reported_job *job, const struct reported_job *clone)
{
    struct latency *ours = &job->flush.figures.latency_ns;
    const struct latency *theirs = &clone->flush.figures.latency_ns;
    if (ours->max == 0) {
        schema_free(&latency_schema, ours);
        schema_copy(&latency_schema, ours, theirs);
    } else if (theirs->max > 0) {
        add_latency(ours, theirs, writes_of(clone) / (writes_of(job) + writes_of(clone)));
    }
    job->flushes += clone->flushes;
}

static void add_clone(struct reported_job *job, const struct reported_job *clone)
{
    double before = reported_seconds(job), more = reported_seconds(clone),
           seconds = fmax(before, more);
    job->user_pct = (job->user_pct * before + clone->user_pct * more) / seconds;
    job->sys_pct = (job->sys_pct * before + clone->sys_pct * more) / seconds;
    if (!job->error) {
        job->error = clone->error;
        TEXT_COPY(job->error_words, clone->error_words);
    }
    add_flushes(job, clone);
    for (int i = 0; i < REPORTED_DIRECTIONS; i++)
        add_figures(&job->directions[i], &clone->directions[i]);
}

static bool is_mix(const struct reported_job *job)
{
    return text_starts_with(job->rw, "rw") || text_starts_with(job->rw, "randrw") ||
           text_starts_with(job->rw, "readwrite");
}

/* Where fio does not say, the round share that the counts allow, so that a like mix is found. */
static uint32_t read_share(const struct reported_job *job)
{
    if (job->read_pct > 0)
        return job->read_pct;
    const struct op_figures *reads = &job->directions[REPORTED_READ].figures;
    double iops = reads->iops + job->directions[REPORTED_WRITE].figures.iops;
    double pct = 100 * reads->iops / iops, near = 5 * round(pct / 5);
    double scatter = sqrt(near * (100 - near) / (iops * reported_seconds(job)));
    return (uint32_t)reported_count(fabs(pct - near) <= 3 * scatter + 0.5 ? near : pct, 100);
}

static bool name_has(const struct reported_job *job, const char *word)
{
    char name[LOAD_NAME_LIMIT] = "";
    for (size_t i = 0; job->name[i]; i++)
        name[i] = (char)tolower((unsigned char)job->name[i]);
    return strstr(name, word) != NULL;
}

static void set_test(struct result *row, const struct reported_job *job, enum io_op op)
{
    bool stated = strstr(job->rw, io_op_name(op)) || is_mix(job);
    bool random = stated ? text_starts_with(job->rw, "rand") : !name_has(job, "seq");
    row->test = test_of(op, random);
    row->job.load.mix = load_spec_of(row->test).load.mix;
    if (!stated)
        warning_add(&row->warnings, "unknown-pattern",
                    "fio's output does not say whether these %ss were random or sequential. They "
                    "are shown as sequential only where the job's name has \"seq\" in it.",
                    io_op_name(op));
}

static const char *engine_name(const char *fios)
{
    static const char *const names[][2] = {
        {"psync", "sync"}, {"libaio", "aio"}, {"io_uring", "uring"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(fios, names[i][0]))
            return names[i][1];
    return fios;
}

static struct result row_of(const struct reported_job *job, const struct reported_figures *from)
{
    const struct op_figures *figures = &from->figures;
    struct result row;
    result_init(&row, TEST_MX, job->id);
    TEXT_COPY(row.load, job->name);
    TEXT_COPY(row.engine, engine_name(job->engine));
    row.workers = job->clones;
    row.depth = job->depth;
    row.total = job->total;
    row.complete = job->error == 0;
    row.ios = figures->ios;
    row.bytes = figures->bytes;
    row.seconds = figures->ios > 0 ? from->seconds : NAN;
    row.kib_per_s = figures->kib_per_s;
    row.iops = figures->iops;
    schema_copy(&latency_schema, &row.latency_ns, &figures->latency_ns);
    uint64_t us = reported_count(from->seconds * 1e6, UINT64_MAX);
    row.started_unix_us = job->ended_unix_us > us ? job->ended_unix_us - us : 0;
    /* A group's options are those of its first job alone. */
    if (fabs(figures->kib_per_s * 1024 / figures->iops / (double)job->record - 1) < 0.03)
        row.job.record_min = row.job.record_max = (uint32_t)job->record;
    return row;
}

static void set_cpu(struct result *row, const struct reported_job *job)
{
    row->user_pct = job->user_pct;
    row->sys_pct = job->sys_pct;
    row->total_pct = job->user_pct + job->sys_pct;
}

static void move_figures(struct op_figures *to, struct reported_figures *from)
{
    *to = from->figures;
    from->figures.latency_ns = (struct latency){0};
}

/* fio's rates are only ceilings. */
static void add_pace(struct result *row, const struct reported_job *job,
                     enum reported_direction way)
{
    double record = (double)row->bytes / (double)row->ios;
    double cap = job->iops_cap[way] > 0
                     ? job->iops_cap[way]
                     : job->bytes_cap[way] / (job->record ? (double)job->record : record);
    if (cap > 0 && isfinite(cap)) {
        row->job.load.rate += cap * fmax(1, job->clones);
        row->job.load.capped = true;
    }
}

/* Also where fio does not say how often it flushed. */
static bool flushes_each_write(const struct reported_job *job)
{
    return job->sync_every > 0 ? job->sync_every == 1
                               : job->flushes == 0 || writes_of(job) < 1.5 * (double)job->flushes;
}

/* A clone's last writes may have no flush. 0 unless the counts allow only one interval. */
static uint32_t writes_per_flush(const struct reported_job *job)
{
    if (job->sync_every > 0 || job->flushes == 0)
        return job->sync_every;
    if (flushes_each_write(job))
        return 1;
    uint64_t writes = job->directions[REPORTED_WRITE].figures.ios, most = writes / job->flushes;
    bool only = most > 0 && (most - 1) * (job->flushes + max_u64(1, job->clones)) < writes;
    return only && most <= UINT32_MAX ? (uint32_t)most : 0;
}

/*
 * Where every write is flushed, a row's latency is that of the two together. fio times them apart,
 * and only their means can be added. The same goes where it does not say how often it flushed.
 */
static void take_flushes(struct result *row, struct reported_job *job)
{
    row->flush_ns = job->flush.figures.latency_ns;
    job->flush.figures.latency_ns = (struct latency){0};
    if (row->flush_ns.max == 0)
        return;
    row->job.load.sync_every = writes_per_flush(job);
    if (!flushes_each_write(job))
        return;
    double each = (double)row->flush_ns.mean * (double)job->flushes / (double)row->ios;
    uint64_t mean = row->latency_ns.mean > 0 && each > 0
                        ? reported_count((double)row->latency_ns.mean + each, UINT64_MAX)
                        : 0;
    schema_free(&latency_schema, &row->latency_ns);
    row->latency_ns = (struct latency){.mean = mean};
}

static void add_mix(struct reported_job *job, struct document *document)
{
    struct reported_figures both = {0};
    add_figures(&both, &job->directions[REPORTED_READ]);
    add_figures(&both, &job->directions[REPORTED_WRITE]);
    struct result row = row_of(job, &both);
    schema_free(&latency_schema, &both.figures.latency_ns);
    set_cpu(&row, job);
    row.job.load.mix = mix_of_reads(read_share(job));
    add_pace(&row, job, REPORTED_READ);
    add_pace(&row, job, REPORTED_WRITE);
    take_flushes(&row, job);
    move_figures(&row.of[IO_READ], &job->directions[REPORTED_READ]);
    move_figures(&row.of[IO_WRITE], &job->directions[REPORTED_WRITE]);
    document_take_result(document, &row);
}

/* Under unified_rw_reporting, fio has already added the directions. */
static void add_unified(struct reported_job *job, struct document *document)
{
    struct result row = row_of(job, &job->directions[REPORTED_MIXED]);
    set_cpu(&row, job);
    row.job.load.mix = mix_of_reads(job->read_pct);
    if (job->rw[0] && !is_mix(job))
        set_test(&row, job, strstr(job->rw, "read") ? IO_READ : IO_WRITE);
    if (row.test == TEST_MX || mix_pct(row.job.load.mix, IO_READ) == 100)
        add_pace(&row, job, REPORTED_READ);
    if (row.test == TEST_MX || mix_pct(row.job.load.mix, IO_READ) == 0)
        add_pace(&row, job, REPORTED_WRITE);
    take_flushes(&row, job);
    document_take_result(document, &row);
}

_Static_assert((int)REPORTED_WRITE == IO_WRITE && (int)REPORTED_TRIM == IO_TRIM,
               "a direction is an operation");

/* A job that is no mix may still do both: it verifies, or stands for a group of several. */
static void add_rows(struct reported_job *job, struct document *document)
{
    bool reads = ran(&job->directions[REPORTED_READ]),
         writes = ran(&job->directions[REPORTED_WRITE]);
    enum reported_direction first = REPORTED_READ;
    if (reads && writes && is_mix(job)) {
        add_mix(job, document);
        first = REPORTED_TRIM;
    }
    if (!reads && !writes && ran(&job->directions[REPORTED_MIXED]) && !strstr(job->rw, "trim"))
        add_unified(job, document);
    for (enum reported_direction i = first; i <= REPORTED_TRIM; i++) {
        if (!ran(&job->directions[i]))
            continue;
        struct result row = row_of(job, &job->directions[i]);
        set_test(&row, job, (enum io_op)i);
        if (reads + writes + ran(&job->directions[REPORTED_TRIM]) == 1)
            set_cpu(&row, job);
        add_pace(&row, job, i);
        if (i == REPORTED_WRITE)
            take_flushes(&row, job);
        move_figures(&row.of[i], &job->directions[i]);
        document_take_result(document, &row);
    }
}

static void note_commits(const struct reported_job *job, const struct result *row, const char *name,
                         message_list *notes)
{
    if (row->flush_ns.max == 0 || !flushes_each_write(job))
        return;
    char parts[64] = "";
    if (row->of[IO_WRITE].latency_ns.p99 > 0)
        TEXT_FORMAT(parts, "; the writes alone have a p99 of %s",
                    latency_label((double)row->of[IO_WRITE].latency_ns.p99).text);
    message_add(notes,
                "%s: fio's job %s timed its writes and its flushes apart, so the two together have "
                "no percentiles%s",
                name, row->load, parts);
}

static void add_job(struct reported_job *job, const char *name, struct document *document)
{
    size_t rows = document->results.count;
    if (!job->id[0]) {
        read_file_label(text_base_name(name), job->id);
        if (job->client > 0)
            TEXT_APPEND(job->id, "#%u", job->client);
    }
    add_rows(job, document);
    for (size_t i = rows; i < document->results.count; i++)
        note_commits(job, &document->results.items[i], name, &document->notes);
    if (job->error) {
        message_add(&document->errors, "fio's job %s ended with error %u%s%s", job->name,
                    job->error, *job->error_words ? ": " : "", job->error_words);
        document->complete = false;
    }
    if (rows == document->results.count)
        message_add(&document->notes, "%s: fio's job %s has no reads or writes to show", name,
                    job->name);
    for (int i = 0; i < REPORTED_DIRECTIONS; i++)
        if (job->directions[i].completion_only)
            message_add_once(&document->notes,
                             "%s: its latencies are fio's clat, which leaves out the time of "
                             "submission that rawio's include",
                             name);
}

/* Its own total, "All clients", adds up unlike jobs, and may be that of an interim report. */
static reported_job_list totals_of_clients(const reported_job_list *jobs)
{
    reported_job_list totals = {0};
    FOR_EACH (const struct reported_job, job, *jobs) {
        if (job->client == 0)
            continue;
        size_t at = 0;
        while (at < totals.count && !is_same_job(&totals.items[at], job))
            at++;
        if (at == totals.count) {
            struct reported_job *added = LIST_ADD(totals);
            *added = *job;
            memset(added->directions, 0, sizeof added->directions);
            added->flush = (struct reported_figures){0};
            added->flushes = added->clones = 0;
            TEXT_COPY(added->id, "total");
        }
        struct reported_job *total = &totals.items[at];
        add_clone(total, job);
        total->clones += job->clones;
        total->total |= job->client != total->client;
    }
    return totals;
}

static void join_clones(reported_job_list *jobs)
{
    size_t kept = 0;
    for (size_t first = 0, next; first < jobs->count; first = next) {
        struct reported_job job = jobs->items[first];
        for (next = first + 1; next < jobs->count && are_clones(&job, &jobs->items[next]); next++) {
            add_clone(&job, &jobs->items[next]);
            job_free(&jobs->items[next]);
        }
        if (next - first > job.clones && next - first > 1)
            job.clones = (uint32_t)(next - first);
        jobs->items[kept++] = job;
    }
    jobs->count = kept;
}

static void jobs_free(reported_job_list *jobs)
{
    reported_jobs_cut(jobs, 0);
    free(jobs->items);
    *jobs = (reported_job_list){0};
}

void reported_jobs_to_results(reported_job_list *jobs, const char *name, struct document *document)
{
    join_clones(jobs);
    reported_job_list totals = totals_of_clients(jobs);
    FOR_EACH (struct reported_job, job, *jobs)
        add_job(job, name, document);
    FOR_EACH (struct reported_job, total, totals)
        if (total->total)
            add_rows(total, document);
    jobs_free(&totals);
    jobs_free(jobs);
}

bool reported_no_job_ran(const struct document *document, struct error *error)
{
    bool failed = document->errors.count > 0;
    return FAIL(error, ERROR_USAGE, "fio's report has no job that read or wrote%s%s",
                failed ? "; " : "", failed ? document->errors.items[0].message : "");
}
