#include <inttypes.h>

#include "analysis/profile/answerers.h"
#include "base/stats.h"

#define SMALLEST_RECORD 512

static const struct result *cell(const struct profile_rows *rows, uint32_t record,
                                 uint32_t read_pct)
{
    FOR_EACH (const struct result *, row, *rows)
        if ((*row)->job.record_max == record && mix_pct((*row)->job.load.mix, IO_READ) == read_pct)
            return *row;
    return NULL;
}

static void say_steadiness(const struct profile_rows *rows, struct answer *answer)
{
    const struct result *tracked = cell(rows, 4 * KIB, 0);
    uint32_t rounds = rows->items[0]->steady.rounds;
    bool met = true;
    FOR_EACH (const struct result *, row, *rows)
        met &= (*row)->steady.met || (tracked && *row != tracked);
    const char *what = tracked ? "4 KiB writes" : "The loads";
    if (rounds == 0)
        remark_add(&answer->sentences, "A steady state was not %s.",
                   rows->all_ran ? "looked for, since a comparison has rounds of its own"
                                 : "reached");
    else if (met)
        remark_add(&answer->sentences,
                   "%s were steady in round %" PRIu32 "; the figures are those of rounds %" PRIu32
                   " to %" PRIu32 ".",
                   what, rounds, rounds - STEADY_WINDOW + 1, rounds);
    else
        remark_add(&answer->sentences,
                   "%s were not steady after %" PRIu32
                   " rounds, so these figures, of the last five, "
                   "may not last.",
                   what, rounds);
    if (tracked && tracked->history.count > 1 && tracked->history.items->iops > 1.2 * tracked->iops)
        remark_add(&answer->sentences, "In the first round they had reached %s.",
                   iops_label(tracked->history.items->iops).text);
}

static void say_record(const struct profile_rows *rows, uint32_t record, struct answer *answer)
{
    static const struct {
        uint32_t read_pct;
        const char *words;
    } mixes[] = {{100, "reading"}, {65, "at 65/35"}, {0, "writing"}};
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(mixes); i++) {
        const struct result *row = cell(rows, record, mixes[i].read_pct);
        if (row)
            buffer_format(
                &text, "%s%s %s (p99 %s)", text.length > 0 ? ", " : "",
                (record < MIB ? iops_label(row->iops) : rate_label(row->kib_per_s * 1024)).text,
                mixes[i].words, p99_label(&row->latency_ns).text);
    }
    if (text.length > 0)
        remark_add(&answer->sentences, "Random %s records: %s.", size_label(record).text,
                   text.data);
    buffer_free(&text);
}

static void say_departures(const struct profile_rows *rows, struct answer *answer)
{
    const struct job *job = &rows->items[0]->job;
    const struct target_facts *target = &rows->items[0]->target;
    bool in_file = target->kind == TARGET_FILE || target->kind == TARGET_DIRECTORY;
    struct buffer text = {0};
    buffer_add(&text, !job->prefill                 ? "nothing was purged, filled or written"
                      : in_file || target->max_trim ? "a trim stands in for the purge"
                                                    : "the device was neither purged nor trimmed");
    if (in_file)
        buffer_add(&text, "; the target is a file");
    else if (job->size < target->size_bytes)
        buffer_format(&text, "; only %s of %s is used", size_label(job->size).text,
                      size_label(target->size_bytes).text);
    if (job->load.time_ns != SNIA_CELL_NS)
        buffer_format(&text, "; each load runs for %s, not a minute",
                      duration_label(job->load.time_ns).text);
    if (job->prefill && !text_equal(target->write_cache, "write through"))
        buffer_add(&text, "; the write cache is not turned off");
    if (job->prefill)
        buffer_add(&text, "; each load that writes ends with a flush");
    if (target->logical_block > SMALLEST_RECORD)
        buffer_add(&text, "; records smaller than a sector are left out");
    remark_add(&answer->sentences, "This departs from SNIA's enterprise IOPS test: %s.", text.data);
    buffer_free(&text);
}

void answer_ssd(const struct profile_rows *rows, struct answer *answer)
{
    say_steadiness(rows, answer);
    say_record(rows, 4 * KIB, answer);
    say_record(rows, MIB, answer);
    say_departures(rows, answer);
}
