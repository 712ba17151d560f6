#include "cmd/compare/judge/words.h"

#include <math.h>

#define SAY(comparison, ...) TEXT_APPEND((comparison)->sentence, __VA_ARGS__)

/* "9.1% slower", "2.5 times faster". */
static struct label change_label(double ratio, const char *more, const char *less)
{
    struct label label;
    double percent = fabs(ratio - 1) * 100;
    if (ratio >= 1e6)
        TEXT_FORMAT(label.text, "%.0e times %s", ratio, more);
    else if (ratio >= 2)
        TEXT_FORMAT(label.text, "%.*f times %s", ratio < 10, ratio, more);
    else
        TEXT_FORMAT(label.text, "%.*f%% %s", percent < 9.95 || ratio < 0.1, percent,
                    ratio < 1 ? less : more);
    return label;
}

/* Of the judged figure. */
static struct label judged_change(const struct comparison *comparison, double ratio)
{
    return comparison->judged_on == JUDGED_THROUGHPUT ? change_label(ratio, "faster", "slower")
                                                      : change_label(ratio, "higher", "lower");
}

static void say_what_would_settle_it(struct comparison *comparison, struct caveats caveats)
{
    static const char *const units[] = {
        [BASIS_WITHIN_ONE_RUN] = "repeats of each",
        [BASIS_RUNS] = "runs of each",
        [BASIS_PAIRED_RUNS] = "runs of each",
        [BASIS_PAIRED_ROUNDS] = "rounds",
    };
    const char *unit = units[comparison->basis];
    if (caveats.too_coarse)
        SAY(comparison, " The figures are too coarsely rounded to settle it.");
    else if (comparison->rounds_needed)
        SAY(comparison, " About %u %s would settle it.", comparison->rounds_needed, unit);
    else if (caveats.too_few)
        SAY(comparison, " These are too few to show how many would settle it; try %u %s.",
            caveats.most_advised, unit);
    else
        SAY(comparison, " Even %u %s may not settle it within the %g%% margin.",
            caveats.most_advised, unit, comparison->margin_pct);
}

static void say_verdict(struct comparison *comparison, struct caveats caveats)
{
    struct estimate judged = comparison_figure(comparison, comparison->judged_on);
    bool speed = comparison->judged_on == JUDGED_THROUGHPUT;
    const char *equal = speed ? "as fast as" : "as high as";
    char ours[ID_LIMIT + 32], theirs[ID_LIMIT + 16];
    TEXT_FORMAT(ours, "%s%s%s%s", speed ? "" : "The ",
                speed ? "" : judged_figure_title(comparison->judged_on), speed ? "" : " on ",
                comparison->id);
    TEXT_FORMAT(theirs, "%s%s", speed ? "" : "on ", comparison->baseline);
    if (isnan(judged.ratio)) {
        SAY(comparison, "%s cannot be compared with %s: a run has no %s.", comparison->id,
            comparison->baseline, speed ? "figure" : "p99");
        return;
    }
    if (isnan(judged.low)) {
        bool alike = fabs(judged.ratio - 1) < 0.0005;
        SAY(comparison, "%s was %s%s %s, but %s whether that is chance.", ours,
            alike ? equal : judged_change(comparison, judged.ratio).text, alike ? "" : " than",
            theirs,
            comparison->basis == BASIS_SINGLE_RUN ? "a single run cannot show"
                                                  : "the samples scatter too widely to show");
    } else if (comparison->verdict == COMPARED_SAME) {
        SAY(comparison, "%s is %s %s, to within %g%%.", ours, equal, theirs,
            comparison->margin_pct);
    } else if (comparison->verdict == COMPARED_UNCLEAR) {
        SAY(comparison, "%s may be anywhere from %s to %s than %s.", ours,
            judged_change(comparison, judged.low).text, judged_change(comparison, judged.high).text,
            theirs);
    } else {
        SAY(comparison, "%s is %s than %s.", ours, judged_change(comparison, judged.ratio).text,
            theirs);
    }
    if (comparison->verdict == COMPARED_UNCLEAR && comparison->basis != BASIS_SINGLE_RUN)
        say_what_would_settle_it(comparison, caveats);
}

static void say_if_changed(struct comparison *comparison, const char *what,
                           struct estimate estimate)
{
    enum comparison_verdict verdict = estimate_verdict(estimate, comparison->margin_pct);
    if (verdict == COMPARED_FASTER || verdict == COMPARED_SLOWER)
        SAY(comparison, " Its %s is %s.", what,
            change_label(estimate.ratio, "higher", "lower").text);
}

static void say_other_figures(struct comparison *comparison, bool flushes_apart)
{
    bool mixed = comparison->read_p99.ratio > 0;
    const bool wanted[] = {[JUDGED_THROUGHPUT] = true,
                           [JUDGED_P99] = !mixed,
                           [JUDGED_READ_P99] = mixed,
                           [JUDGED_WRITE_P99] = mixed,
                           [JUDGED_FLUSH_P99] = true};
    for (enum judged_figure figure = 0; figure < COUNT_OF(wanted); figure++)
        if (wanted[figure] && figure != comparison->judged_on)
            say_if_changed(comparison,
                           figure == JUDGED_P99 && flushes_apart ? "p99 without the flushes"
                                                                 : judged_figure_title(figure),
                           comparison_figure(comparison, figure));
    say_if_changed(comparison, "CPU per I/O", comparison->cpu_per_io);
}

void comparison_put_in_words(struct comparison *comparison, struct caveats caveats)
{
    struct estimate judged = comparison_figure(comparison, comparison->judged_on);
    double untrimmed = caveats.untrimmed;
    if (comparison->judged_on != JUDGED_THROUGHPUT)
        SAY(comparison, "%s, so the verdict is on latency. ",
            caveats.kept_pace ? "Both kept the pace" : "The load was paced");
    say_verdict(comparison, caveats);
    /* A target that stalls now and then must not hide behind the trimming. */
    bool outside = untrimmed < judged.low || untrimmed > judged.high;
    if (outside && fabs(untrimmed / judged.ratio - 1) > 0.005)
        SAY(comparison, " With its outlying samples counted, it was %s.",
            judged_change(comparison, untrimmed).text);
    say_other_figures(comparison, caveats.flushes_apart);
    if (comparison->basis == BASIS_WITHIN_ONE_RUN && !isnan(judged.low))
        SAY(comparison, " The interval is from within one run; separate runs may differ by more.");
    if (caveats.jobs_differ)
        SAY(comparison, " Their jobs differ.");
}
