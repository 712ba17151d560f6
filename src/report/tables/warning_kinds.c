#include "report/tables/warning_kinds.h"

#include <math.h>
#include <string.h>

#include "analysis/judge.h"
#include "base/units.h"
#include "report/tables/details.h"

static struct label as_percent(double percent)
{
    struct label label;
    TEXT_FORMAT(label.text, "%.*f%%", percent < 1, percent < 1 ? percent : floor(percent));
    return label;
}

static struct label as_ios(double count)
{
    struct label label;
    TEXT_FORMAT(label.text, "%.0f I/O%s", count, count == 1 ? "" : "s");
    return label;
}

static struct label as_times(double ratio)
{
    struct label label;
    TEXT_FORMAT(label.text, "%.1f times", ratio);
    return label;
}

static struct label as_chunks(double mean)
{
    struct label label;
    TEXT_FORMAT(label.text, "%.2f chunks", mean);
    return label;
}

static struct label as_size(double bytes)
{
    return size_label((uint64_t)bytes);
}

static bool is_most(const struct result *row, double percent)
{
    (void)row;
    return percent >= 50;
}

static bool is_most_of_the_work(const struct result *row, double percent_of_reads)
{
    return !job_writes(&row->job) && is_most(row, percent_of_reads);
}

/* Then starting and ending are much of the run. Verifying shortens the queue however long it is. */
static bool is_mostly_ends(const struct result *row, double figure)
{
    (void)figure;
    return !row->job.load.verify &&
           (row->seconds < 0.1 || row->ios < UINT64_C(10) * row->workers * row->depth);
}

/* Of whatever answers without waiting for a medium. */
#define NO_WAIT (EFFECT_BUSY_CPU | EFFECT_SHORT_QUEUE | EFFECT_DRIFT | EFFECT_EARLY_END)
#define MOSTLY_NO_WAIT .explains = NO_WAIT, .explains_if = is_most
#define HELD_BACK .explains = EFFECT_SHORT_QUEUE | EFFECT_DRIFT
#define BUSY_CPU .is = EFFECT_BUSY_CPU, .explains = EFFECT_SHORT_QUEUE
#define SHORT_RUN .explains = EFFECT_SHORT_QUEUE, .explains_if = is_mostly_ends
#define ENDS(...) .endings = {__VA_ARGS__}

/* clang-format off */
const struct warning_kind warning_kinds[] = {
    {.code = NULL},

    /* Work that was lost, and sums that are wrong. */
    {"io-errors", "warm-up", "{n} failed in the warm-up", as_ios, ENDS("{who}")},
    {"io-errors", "warm-up-too", "{n} failed; more failed in the warm-up", as_ios, ENDS("{who}")},
    {"io-errors", NULL, "{n} failed, left out of the figures", as_ios, ENDS("{who}")},
    {"io-errors", NULL, "I/Os failed, left out of the figures", ENDS("see rawio accept")},
    {"below-floor", NULL, "stopped, since it fell below its least rate", ENDS(NULL)},
    {"no-overlap", NULL, "the ranks never all ran at once, so have no sum", ENDS("use --start-at")},
    {"missing-rank", NULL, "the sum lacks rank {who}", ENDS(NULL)},
    {"missing-rank", NULL, "the sum lacks some ranks", ENDS(NULL)},
    {"jobs-differ", NULL, "not the first rank's job", ENDS("{who}")},
    {"unsure-overlap", NULL, "the sum of repeats may be too high", ENDS("make one part last")},
    {"unknown-pattern", NULL, "random or sequential? fio does not say", ENDS(NULL)},

    /* Figures that are not the storage's. */
    {"no-io", NULL, "no I/O was done: this is rawio's own cost", .explains = NO_WAIT},
    {"cached", "memory", "memory answered, not a disk", ENDS("{who}", "test the disk itself"),
     .explains = NO_WAIT},
    {"cached", "page-cache", "the cache took {n} of the bytes", as_percent,
     ENDS("{leave out --cached}"), MOSTLY_NO_WAIT},
    {"cached", "cache", "a cache took {n} of the bytes", as_percent, ENDS("test the device"),
     MOSTLY_NO_WAIT},
    {"cached", "file-reads", "the cache served {n} of reads", as_percent, MOSTLY_NO_WAIT},
    {"cached", "file-held", "the cache held {n} of the data", as_percent, MOSTLY_NO_WAIT},
    {"cached", "file-writes", "the cache took {n} of the writes", as_percent,
     ENDS("use rawio fs"), MOSTLY_NO_WAIT},
    {"cached", "names", "the cache answered: names stay in memory", .explains = NO_WAIT},
    {"cached", "page-cache-uncounted", "a cache may have answered", ENDS("{leave out --cached}")},
    {"cached", "uncounted", "a cache may have answered", ENDS("use a larger range")},
    {"cached", "writes-uncounted", "the cache may hold the writes", ENDS("use rawio fs")},
    {"cached", NULL, "a cache may have done the work", ENDS(NULL)},
    {"unwritten", NULL, "{n} of sampled reads were zeros", as_percent,
     ENDS("write first with {--prefill}", "use {--prefill}"),
     .explains = NO_WAIT & ~EFFECT_EARLY_END, .explains_if = is_most_of_the_work},
    {"unwritten", NULL, "many sampled reads were zeros", ENDS("use {--prefill}")},
    {"no-flush", NULL, "nothing could be flushed", ENDS("run long enough to fill the caches",
                                                        "run for long")},
    {"buffered", NULL, "Btrfs buffered the writes", ENDS("use a folder with chattr +C",
                                                         "use chattr +C")},
    {"small-trims", NULL, "trims under {n} may do nothing", as_size, ENDS("raise {-c}")},
    {"small-trims", NULL, "the device may ignore trims so small", ENDS("raise {-c}")},
    {"merged", NULL, "the kernel merged {n} of the I/Os", as_percent,
     ENDS("set queue/nomerges to 2", "see nomerges")},
    {"merged", NULL, "the kernel merged some I/Os", ENDS("set queue/nomerges to 2")},
    {"maybe-merged", NULL, "I/Os may have merged", ENDS("set queue/iostats to 1")},
    {"unsteady", "suspended", "rawio itself stood still for {n}", seconds_label,
     ENDS("run it again")},

    /* Something is amiss with the storage, or holds it back. */
    {"stalled", NULL, "no I/O finished for {n}", seconds_label,
     ENDS("see the kernel's log", "see dmesg")},
    {"stalled", NULL, "no I/O finished for a while", ENDS("see the kernel's log")},
    {"rebuilding", NULL, "an array was not whole and idle", ENDS("see rawio info"),
     .explains = EFFECT_DRIFT},
    {"slow-member", "one", "{who} ({detail}) took {n} its peers' time", as_times,
     ENDS("read it alone")},
    {"slow-member", "one", "{who} took {n} as long as its peers", as_times,
     ENDS("read it alone")},
    {"slow-member", "several", "{who} and others were slow", ENDS("read each alone")},
    {"slow-member", NULL, "a member was slower than its peers", ENDS(NULL)},
    {"slow-outlier", NULL, "only {n} of its peers' speed", as_percent, ENDS("check its link")},
    {"slow-outlier", NULL, "slower than its peers", ENDS("check its link")},
    {"slow-link", "one", "{who} is held back by {detail}", ENDS("see rawio info")},
    {"slow-link", "one", "{who}'s link is below its best", ENDS("see rawio info")},
    {"slow-link", "several", "{who} and others have slow links", ENDS("see rawio info")},
    {"slow-link", NULL, "a disk's link is below its best", ENDS("see rawio info")},
    {"throttled", "iops", "{who} ran at a cgroup's limit, {n}", iops_label, HELD_BACK},
    {"throttled", "rate", "{who} ran at a cgroup's limit, {n}", rate_label, HELD_BACK},
    {"throttled", "cpu", "a cgroup allows only {n} of a core", as_percent,
     .explains = EFFECT_BUSY_CPU | EFFECT_SHORT_QUEUE | EFFECT_DRIFT},
    {"throttled", NULL, "a cgroup's limit held it back", ENDS("raise the limit"), HELD_BACK},
    {"link-bound", NULL, "the link of {who} was full at {n}", rate_label, ENDS(NULL)},
    {"link-bound", NULL, "a link was full; the disk may be faster", ENDS(NULL)},
    {"other-io", NULL, "something else moved {n} on the disk", as_size, ENDS("stop it")},
    {"other-io", NULL, "something else used the disk", ENDS("stop it")},
    {"slow-rank", NULL, "only {n} of the median speed", as_percent,
     ENDS("check its path to the storage", "check its path")},
    {"slow-rank", NULL, "slower than the other ranks", ENDS("check its path")},
    {"late-rank", NULL, "started {n} late", seconds_label, ENDS("use a later --start-at")},
    {"late-rank", NULL, "started late", ENDS("use a later --start-at")},
    {"short-overlap", NULL, "the sum rests on {n} of the time", as_percent, ENDS("raise {-t}")},
    {"short-overlap", NULL, "the sum rests on part of the time", ENDS("raise {-t}")},

    /* The load was not the one that was meant. */
    {"rate-not-reached", "waiting", "fell behind by {n}", as_ios, ENDS("lower the rate")},
    {"rate-not-reached", "late", "fell behind by {n}", seconds_label, ENDS("lower the rate")},
    {"rate-not-reached", NULL, "fell behind", ENDS("lower the rate")},
    {"uneven", NULL, "only {n} of {who}'s members had work", as_percent, ENDS(NULL)},
    {"uneven", NULL, "only some of the members had work", ENDS(NULL)},
    {"straddles", NULL, "a record touches {n}", as_chunks, ENDS("use {--align record}")},
    {"straddles", NULL, "records cross the stripe's chunks", ENDS("use {--align record}")},
    {"engine-fallback", "memory", "AIO does one I/O at a time on memory", ENDS("use io_uring")},
    {"engine-fallback", "unpolled", "not polled, despite {--poll}", ENDS(NULL)},
    {"engine-fallback", "trims", "trims wait, so the depth was 1", ENDS("raise {-p}")},
    {"engine-fallback", "aio", "AIO ran, since io_uring could not", ENDS(NULL)},
    {"engine-fallback", "costly", "the engine took a costlier path", ENDS(NULL)},
    {"engine-fallback", NULL, NULL, ENDS(NULL)},

    /* Figures that are true, but say less than they might. */
    {"cpu-bound", "all", "used {n} of the CPU", as_percent,
     ENDS("the device may be faster", "raise {-c}"), BUSY_CPU, .folds = true},
    {"cpu-bound", "worker", "a worker used {n} of a core", as_percent,
     ENDS("try more workers", "raise {-p}"), BUSY_CPU, .folds = true},
    {"cpu-bound", "shared", "other programs took the CPU", ENDS("stop them"), BUSY_CPU,
     .folds = true},
    {"cpu-bound", NULL, "the CPU was the limit", ENDS("the device may be faster"), BUSY_CPU,
     .folds = true},
    {"unsteady", "cliff", "speed fell by {n}", as_percent,
     ENDS("raise {-t} for the sustained rate", "raise {-t}")},
    {"unsteady", "rounds", "the last rounds varied by {n}", as_percent, ENDS("raise {-t}")},
    {"unsteady", "company", "the rate changed as other loads came or went", ENDS(NULL)},
    {"unsteady", "fifths", "the rate varied by {n}", as_percent,
     ENDS("raise {-t}, or use {--warmup}", "raise {-t}"), .is = EFFECT_DRIFT},
    {"unsteady", "fifths", "the rate had not settled", ENDS("raise {-t}"), .is = EFFECT_DRIFT},
    {"unsteady", NULL, "the rate was not steady", ENDS("raise {-t}")},
    {"too-short", "count", "only {n}", as_ios, ENDS("allow 100, with {-t} or {-n}", "allow 100"),
     SHORT_RUN, .folds = true},
    {"too-short", "time", "ran only {n}", seconds_label,
     ENDS("allow 1 s and 100 I/Os", "allow 1 s"), SHORT_RUN, .folds = true},
    {"too-short", "early", "ran only {n}", seconds_label,
     ENDS("allow 1 s, with {-t} or {-n}", "allow 1 s"), .is = EFFECT_EARLY_END, SHORT_RUN,
     .folds = true},
    {"too-short", "small-file", "ran only {n}", seconds_label, ENDS("use a larger file"),
     .is = EFFECT_EARLY_END, .folds = true},
    {"too-short", "few-files", "ran only {n}", seconds_label, ENDS("use more files"),
     .is = EFFECT_EARLY_END, .folds = true},
    {"too-short", NULL, "too short to repeat well", ENDS("allow more work"), .folds = true},
    {"depth-not-reached", NULL, "reached only {n} of the depth asked", as_percent,
     .is = EFFECT_SHORT_QUEUE, .folds = true},
    {"depth-not-reached", NULL, "the load was lighter than asked", .is = EFFECT_SHORT_QUEUE,
     .folds = true},
};
/* clang-format on */

const size_t warning_kind_count = COUNT_OF(warning_kinds);

/* A suspension of over a second would have left an empty point. */
static bool was_never_suspended(const struct series *series)
{
    bool busy = series->points.count > 0 && series->interval_ns <= NS_PER_S / 2;
    for (size_t i = 0; busy && i + 1 < series->points.count; i++)
        busy = series->points.items[i].ios > 0;
    return busy;
}

/* For a warning that was saved as a code and a message: as much as the row itself shows. */
static struct warning_brief brief_from_row(const struct result *row, const char *code)
{
    if (text_equal(code, "cached") && row->target.memory[0])
        return BRIEF(.cause = "memory", .subject = row->target.memory);
    if (text_equal(code, "unsteady") && row->cliff.before_kib_per_s == 0 &&
        row->steady.rounds == 0 && row->overlap_seconds == 0 && was_never_suspended(&row->series))
        return BRIEF(.cause = "fifths");
    /* The figures of pooled runs are not those of the one that was warned of. */
    if (row->samples.count > 1 || row->total || test_is_fs(row->test) || row->ios == 0)
        return BRIEF(.cause = NULL);
    if (text_equal(code, "too-short"))
        return judge_shortness(row);
    if (text_equal(code, "merged"))
        return BRIEF(.figure = 100 * (1 - result_request_share(row)));
    return BRIEF(.cause = NULL);
}

static bool takes_in(const struct warning_kind *kind, const char *code, struct warning_brief brief)
{
    const char *text = kind->text ? kind->text : "";
    return text_equal(kind->code, code) &&
           (!kind->cause || (brief.cause && text_equal(kind->cause, brief.cause))) &&
           (!strstr(text, "{n}") || (brief.figure > 0 && brief.figure < 1e18)) &&
           (!strstr(text, "{who}") || (brief.subject && *brief.subject)) &&
           (!strstr(text, "{detail}") || (brief.detail && *brief.detail));
}

struct shown_warning warning_shown(const struct result *row, const struct warning *warning)
{
    struct warning_brief brief = {warning->cause, warning->figure, warning->subject,
                                  warning->detail};
    if (!*warning->cause && warning->figure == 0 && !*warning->subject)
        brief = brief_from_row(row, warning->code);
    struct shown_warning shown = {warning_kinds, warning, brief.figure,
                                  brief.subject ? brief.subject : ""};
    for (size_t i = 1; i < warning_kind_count && shown.kind == warning_kinds; i++)
        if (takes_in(&warning_kinds[i], warning->code, brief))
            shown.kind = &warning_kinds[i];
    return shown;
}

const struct warning_kind *warning_kind_general(const struct warning_kind *kind)
{
    const struct warning_kind *last = warning_kinds + warning_kind_count - 1;
    while (!text_equal(last->code, kind->code))
        last--;
    return last;
}

unsigned warnings_explain(const struct result *row)
{
    unsigned effects = 0;
    FOR_EACH (const struct warning, warning, row->warnings) {
        struct shown_warning shown = warning_shown(row, warning);
        if (!shown.kind->explains_if || shown.kind->explains_if(row, shown.figure))
            effects |= shown.kind->explains;
    }
    return effects;
}
