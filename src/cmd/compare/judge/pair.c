#include "cmd/compare/judge/pair.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/job_difference.h"
#include "base/arith.h"
#include "base/stats.h"
#include "cmd/compare/judge/effect.h"
#include "cmd/compare/judge/why.h"
#include "cmd/compare/judge/words.h"

/* The chance that any throughput interval of a document misses. */
#define FAMILY_ERROR 0.05

/* Standard errors to spare, so that the rounds advised settle a verdict four times in five. */
#define SPARE_ERRORS 0.84

/* Advice is an extrapolation. */
#define MOST_ADVISED_FROM_FEW 10
#define MOST_TIMES_ADVISED 10

/* No verdict that leaves this speed open passes --fail-if-slower. */
#define GROSS_SLOWDOWN 0.5

static void take_samples(sample_list *samples, const struct result *row)
{
    FOR_EACH (const struct sample, sample, row->samples)
        *LIST_ADD(*samples) = *sample;
    if (samples->count == 0)
        *LIST_ADD(*samples) = result_sample(row);
}

/*
 * A paced run that keeps up still ends one latency and a flush after its last I/O was due. A
 * backlog that grew all along ends it two median latencies late, or leaves I/Os unsent.
 */
static bool kept_pace(const struct result *row)
{
    const struct job *job = &row->job;
    if (!(job->load.rate > 0) || row->total || row->rank.summed ||
        warning_find(&row->warnings, "rate-not-reached"))
        return false;
    double runs = fmax(1, (double)row->samples.count), ios = (double)row->ios;
    double latency =
        seconds_from_ns(row->service_ns.p50 ? row->service_ns.p50 : row->latency_ns.p50);
    double chance = job->load.arrivals == ARRIVALS_POISSON ? 3 * sqrt(ios) : runs;
    double allowed = row->seconds / 100 + 1.5 * runs * latency + chance / job->load.rate +
                     fmin(row->flush_seconds, row->seconds / 10);
    return row->seconds - ios / job->load.rate <= allowed;
}

static bool hides_pace(const struct result *row)
{
    return !test_is_fs(row->test) && !result_has_whole_job(row) && !(row->job.load.rate > 0);
}

struct pair *pair_add(pair_list *pairs, const struct result *baseline, const struct result *other,
                      enum comparison_basis basis)
{
    struct pair *pair = LIST_ADD(*pairs);
    struct comparison *comparison = &pair->comparison;
    comparison_set_key(comparison, result_key(other));
    comparison->basis = basis;
    TEXT_COPY(comparison->baseline, baseline->id);
    TEXT_COPY(comparison->id, other->id);
    pair->paced = baseline->job.load.rate > 0 || other->job.load.rate > 0;
    pair->pace_unknown = hides_pace(baseline) || hides_pace(other);
    pair->flushes_apart = other->flush_ns.max > 0 && !job_times_commits(&other->job);
    pair->kept_pace =
        baseline->job.load.rate == other->job.load.rate && kept_pace(baseline) && kept_pace(other);
    pair->baseline_slow = baseline->slow_member;
    pair->other_slow = other->slow_member;
    take_samples(&pair->baseline, baseline);
    take_samples(&pair->other, other);
    /* An interrupted round has samples that lack their partners. */
    if (comparison_is_paired(comparison))
        pair->baseline.count = pair->other.count =
            (size_t)min_u64(pair->baseline.count, pair->other.count);
    if (pair->baseline.count < 2 || pair->other.count < 2)
        comparison->basis = BASIS_SINGLE_RUN;
    return pair;
}

/* How wide an interval about the mean may be, either way, and still give a verdict. */
static double room_for_error(const struct comparison *comparison, struct mean mean)
{
    double margin = comparison->margin_pct / 100;
    return fabs(ratio_from(mean.value) - 1) > margin
               ? fabs(mean.value)
               : fmin(log1p(margin) - mean.value, mean.value - log1p(-margin));
}

static uint32_t rounds_to_settle(const struct comparison *comparison, struct mean mean, double room,
                                 uint32_t most)
{
    double had = fmin(comparison->samples, comparison->baseline_samples);
    if (!(mean.variance > 0))
        return 0;
    for (uint32_t rounds = (uint32_t)had + 1; rounds <= most; rounds += 1 + rounds / 20) {
        double errors = room / sqrt(mean.variance * had / rounds) - SPARE_ERRORS;
        double freedom = mean.freedom * (rounds - 1) / (had - 1);
        /* No t is below 1.9, and the test is far cheaper than finding it. */
        if (errors > 1.9 && errors > student_t(comparison->confidence, freedom))
            return rounds;
    }
    return 0;
}

static enum comparison_verdict latency_verdict(struct estimate estimate, double margin_pct)
{
    enum comparison_verdict verdict = estimate_verdict(estimate, margin_pct);
    return verdict == COMPARED_FASTER   ? COMPARED_SLOWER
           : verdict == COMPARED_SLOWER ? COMPARED_FASTER
                                        : verdict;
}

struct latency_judgement {
    enum judged_figure figure;
    enum comparison_verdict verdict;
};

/*
 * The worst of the p99 and of whatever it can hide: the faster direction of a mix, and flushes that
 * it leaves out. Of two alike, the more doubtful counts.
 */
static struct latency_judgement judge_latency(const struct pair *pair)
{
    static const int badness[] = {
        [COMPARED_FASTER] = 1, [COMPARED_SAME] = 2, [COMPARED_UNCLEAR] = 3, [COMPARED_SLOWER] = 4};
    const struct comparison *comparison = &pair->comparison;
    bool flushes_in_p99 = comparison->p99.ratio > 0 && !pair->flushes_apart;
    struct latency_judgement found = {JUDGED_P99, COMPARED_UNCLEAR};
    int worst = 0;
    for (enum judged_figure figure = JUDGED_P99; figure <= JUDGED_FLUSH_P99; figure++) {
        struct estimate estimate = comparison_figure(comparison, figure);
        if (!(estimate.ratio > 0) || (figure == JUDGED_FLUSH_P99 && flushes_in_p99))
            continue;
        enum comparison_verdict verdict = latency_verdict(estimate, comparison->margin_pct);
        double so_far = comparison_figure(comparison, found.figure).high;
        if (badness[verdict] > worst ||
            (badness[verdict] == worst && (isnan(estimate.high) || estimate.high > so_far))) {
            worst = badness[verdict];
            found = (struct latency_judgement){figure, verdict};
        }
    }
    return found;
}

static struct effect judge_throughput(struct pair *pair)
{
    struct comparison *comparison = &pair->comparison;
    struct effect effect = throughput_effect(pair);
    pair->kept_pace &= !pair->jobs_differ && !isnan(effect.untrimmed);
    /* All that sets them apart is how long each took over its last I/Os, which is latency. */
    if (pair->kept_pace)
        effect = (struct effect){.trimmed = {0, isnan(effect.trimmed.variance) ? NAN : 0, 1}};
    struct estimate throughput = estimate_of(effect, comparison->confidence, 0);
    comparison->ratio = throughput.ratio;
    comparison->low = throughput.low;
    comparison->high = throughput.high;
    comparison->verdict = estimate_verdict(throughput, comparison->margin_pct);
    return effect;
}

/* Under a pace, throughput decides only where it shows a difference that latency does not outweigh.
 */
static bool is_up_to_latency(const struct pair *pair, enum comparison_verdict of_latency)
{
    enum comparison_verdict of_throughput = pair->comparison.verdict;
    if (!pair->paced || of_throughput == COMPARED_SLOWER)
        return false;
    return of_throughput != COMPARED_FASTER || of_latency == COMPARED_SLOWER;
}

/* While the comparison's verdict is still that of its throughput. */
static enum doubt find_doubt(const struct pair *pair, enum judged_figure worst_latency)
{
    const struct comparison *comparison = &pair->comparison;
    /* Bonnie++ gives no figure for a test that was too fast to measure. */
    if (test_is_fs(comparison->test) && isnan(comparison->ratio))
        return DOUBT_NONE;
    double least = fmin(GROSS_SLOWDOWN, 1 - comparison->margin_pct / 100);
    if (!(comparison->low >= least))
        return DOUBT_SCATTER;
    struct estimate latency = comparison_figure(comparison, worst_latency);
    if (latency.high <= 1 / least)
        return DOUBT_NONE;
    if (pair->paced)
        return latency.ratio > 0 || comparison->verdict != COMPARED_FASTER ? DOUBT_SCATTER
                                                                           : DOUBT_NONE;
    /* A p99 scatters widely. That alone is no doubt unless the throughput is as even as a pace. */
    bool suspect =
        comparison->verdict == COMPARED_SAME ? latency.ratio > 0 : latency.ratio >= sqrt(1 / least);
    return pair->pace_unknown && suspect ? DOUBT_PACE : DOUBT_NONE;
}

static void judge(struct pair *pair)
{
    struct comparison *comparison = &pair->comparison;
    comparison->baseline_samples = (uint32_t)pair->baseline.count;
    comparison->samples = (uint32_t)pair->other.count;
    comparison->p99 = latency_estimate(pair, JUDGED_P99);
    comparison->read_p99 = latency_estimate(pair, JUDGED_READ_P99);
    comparison->write_p99 = latency_estimate(pair, JUDGED_WRITE_P99);
    comparison->flush_p99 = latency_estimate(pair, JUDGED_FLUSH_P99);
    comparison->cpu_per_io = estimate_of(cpu_effect(pair), comparison->confidence, 0);
    struct effect effect = judge_throughput(pair);
    struct latency_judgement latency = judge_latency(pair);
    comparison->doubt = find_doubt(pair, latency.figure);
    if (is_up_to_latency(pair, latency.verdict)) {
        comparison->judged_on = latency.figure;
        comparison->verdict = latency.verdict;
        effect = latency_effect(pair, comparison->judged_on);
    }
    double room = room_for_error(comparison, effect.trimmed) - effect.rounding;
    uint32_t had = (uint32_t)min_u64(comparison->samples, comparison->baseline_samples);
    struct caveats caveats = {
        .untrimmed = ratio_from(effect.untrimmed),
        .most_advised = had < FEW_SAMPLES ? MOST_ADVISED_FROM_FEW : MOST_TIMES_ADVISED * had,
        .too_few = (had < FEW_SAMPLES),
        .jobs_differ = pair->jobs_differ,
        .kept_pace = pair->kept_pace,
        .flushes_apart = pair->flushes_apart,
        .too_coarse = effect.rounding > 0 && room <= 0,
    };
    if (comparison->verdict == COMPARED_UNCLEAR)
        comparison->rounds_needed =
            rounds_to_settle(comparison, effect.trimmed, room, caveats.most_advised);
    comparison_put_in_words(comparison, caveats);
}

void pairs_judge(pair_list *pairs, double margin_pct, struct document *document)
{
    /* Bonferroni's split holds however the comparisons depend on each other and their baseline. */
    double intervals = 0;
    FOR_EACH (const struct pair, pair, *pairs)
        intervals += pair->comparison.basis != BASIS_SINGLE_RUN && throughput_is_known(pair);
    FOR_EACH (struct pair, pair, *pairs) {
        pair->comparison.confidence = 1 - FAMILY_ERROR / fmax(1, intervals);
        pair->comparison.margin_pct = margin_pct;
        judge(pair);
        comparison_find_cause(&pair->comparison, &pair->baseline_slow, &pair->other_slow);
        *(struct comparison *)document_add(document, &comparison_section) = pair->comparison;
        free(pair->baseline.items);
        free(pair->other.items);
    }
    free(pairs->items);
    *pairs = (pair_list){0};
}

static struct label judged_label(const struct comparison *comparison)
{
    return estimate_label(comparison_figure(comparison, comparison->judged_on));
}

bool comparisons_none_slower(const struct document *document, struct error *error)
{
    FOR_EACH (const struct comparison, comparison, comparisons_of(document))
        if (comparison->verdict == COMPARED_SLOWER)
            return FAIL(error, ERROR_VERDICT, "%s is slower than %s in %s: a ratio of %s in %s",
                        comparison->id, comparison->baseline,
                        result_key_title(comparison_key(comparison)).text,
                        judged_label(comparison).text, judged_figure_title(comparison->judged_on));
    return true;
}

bool comparisons_leave_no_doubt(const struct document *document, struct error *error)
{
    FOR_EACH (const struct comparison, comparison, comparisons_of(document)) {
        if (comparison->doubt == DOUBT_NONE)
            continue;
        return FAIL_UNDECIDED(
            error, ERROR_USAGE,
            "--fail-if-slower cannot pass %s: from %s, it may be twice as slow as %s in %s%s",
            comparison->id, comparison_basis_label(comparison).text, comparison->baseline,
            result_key_title(comparison_key(comparison)).text,
            comparison->doubt == DOUBT_SCATTER
                ? "; give more or longer runs"
                : ", by its p99: the files do not show whether the load was paced, as rawio's "
                  "JSON would");
    }
    return true;
}
