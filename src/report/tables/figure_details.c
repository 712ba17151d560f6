/* What there is to say of a row's figures. Each say_ function adds nothing if it has nothing. */
#include <inttypes.h>

#include "report/tables/details.h"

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

static enum tone say_outcome(const struct result *row, struct buffer *out)
{
    const struct verification *verify = &row->verify;
    uint64_t faulty = verify->unlisted_bytes;
    FOR_EACH (const struct fault, fault, row->faults)
        faulty += fault->length;
    if (faulty > 0)
        buffer_format(out, "faults in %s%s. ", size_label(faulty).text,
                      verify->unlisted_bytes > 0 ? ", too many to list them all" : "");
    if (!verify->complete)
        buffer_format(out, "%s was written was not all read back. ", faulty ? "What" : "what");
    if (faulty > 0 || !verify->complete)
        return faulty > 0 ? TONE_BAD : TONE_WARN;
    if (verify->checked_bytes > 0 || verify->read_back.bytes > 0) {
        buffer_add(out, "no fault found. ");
        return verify->foreign_bytes > 0 ? TONE_WARN : TONE_GOOD;
    }
    bool changed = row->of[IO_WRITE].bytes > 0 || row->of[IO_TRIM].bytes > 0;
    buffer_add(out, changed ? "its writes were read back with a later load's. "
                            : "nothing could be checked. ");
    return changed ? TONE_STRONG : TONE_WARN;
}

static void say_reads(const struct result *row, struct buffer *out)
{
    const struct verification *verify = &row->verify;
    if (verify->checked_bytes > 0)
        buffer_format(out, "%s of its reads were checked. ",
                      size_label(verify->checked_bytes).text);
    if (verify->unchecked_bytes > 0)
        buffer_format(out, "%s were read where nothing was known to be written. ",
                      size_label(verify->unchecked_bytes).text);
    if (verify->foreign_bytes > 0)
        buffer_format(out, "Of those, %s hold other data, first at byte %" PRIu64 ". ",
                      size_label(verify->foreign_bytes).text, verify->foreign_offset);
}

static enum tone say_verified(const struct result *row, struct buffer *out)
{
    if (!result_is_verified(row))
        return TONE_PLAIN;
    enum tone tone = say_outcome(row, out);
    say_reads(row, out);
    if (row->verify.delayed_ios > 0)
        buffer_format(out, "%" PRIu64 " of its %" PRIu64 " I/Os waited for one that they overlap. ",
                      row->verify.delayed_ios, row->ios);
    buffer_add(out, "The CPU figures include the verifying.");
    return tone;
}

static enum tone say_read_back(const struct result *row, struct buffer *out)
{
    const struct read_back *done = &row->verify.read_back;
    if (done->bytes > 0)
        buffer_format(out, "%s in %s (%s), after all loads and in no other figure.%s",
                      size_label(done->bytes).text, seconds_label(done->seconds).text,
                      speed_label((double)done->bytes / 1024 / done->seconds).text,
                      done->cached ? " The page cache may have answered: this target takes no "
                                     "direct I/O."
                                   : "");
    return done->cached ? TONE_WARN : TONE_STRONG;
}

void details_on_figures(detail_list *details, const row_list *rows)
{
    static const struct {
        const char *label;
        enum tone (*say)(const struct result *row, struct buffer *out);
    } topics[] = {
        {"Incomplete", say_incomplete}, {REPEATS_LABEL, say_repeats}, {"Steady", say_steady},
        {"Service", say_service},       {"Pacing", say_pacing},       {"Flush", say_flushes},
        {MERGED_LABEL, say_merged},     {"Cliff", say_cliff},         {"Verify", say_verified},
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
            detail_add(details, row,
                       promise->kept      ? "Kept"
                       : promise->unclear ? "Unclear"
                                          : "Missed",
                       promise->kept ? TONE_GOOD : TONE_BAD, &text);
        }
    buffer_free(&text);
}
