#include "cmd/compare/judge/effect.h"

#include <math.h>
#include <stdlib.h>

/* A percentile is known only to its histogram bucket, however often the same one comes up. */
#define P99_RESOLUTION (1.0 / 64)

/* From so few, an interval that holds 1 and has its ends further apart than this says nothing. */
#define WIDEST_INTERVAL 4.0

enum figure {
    FIGURE_BYTES,
    FIGURE_OPERATIONS,
    FIGURE_P99,
    FIGURE_CPU,
    FIGURE_READ_P99,
    FIGURE_WRITE_P99,
    FIGURE_FLUSH_P99
};

static double value_of(const struct sample *sample, enum figure which)
{
    const double figures[] = {sample->kib_per_s,     sample->iops,        sample->p99_ns,
                              sample->cpu_ns_per_io, sample->read_p99_ns, sample->write_p99_ns,
                              sample->flush_p99_ns};
    return figures[which];
}

/* All or nothing: the figures that are missing, as Bonnie++'s +++++, are not missing at random. */
static bool is_known(const sample_list *samples, enum figure which)
{
    FOR_EACH (const struct sample, sample, *samples)
        if (!(value_of(sample, which) > 0 && isfinite(value_of(sample, which))))
            return false;
    return true;
}

static bool both_know(const struct pair *pair, enum figure which)
{
    return is_known(&pair->baseline, which) && is_known(&pair->other, which);
}

static enum figure throughput_figure(const struct pair *pair)
{
    return fs_test_counts_operations(pair->comparison.test) ? FIGURE_OPERATIONS : FIGURE_BYTES;
}

/*
 * How far the logarithm of a pasted figure may be from the truth. Its digits are not kept, so it is
 * given the coarsest step that a table could have shown it in: 1.5g, 412m, 41.2m, 733 or 733.1.
 */
static double rounding_of(const struct sample *sample, enum figure which)
{
    static const double steps[] = {1024 * 102.4, 1024, 102.4, 1, 0.1};
    if (sample->seconds > 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        double count = value_of(sample, which) / steps[i];
        if ((count > 9.5 || steps[i] <= 1) && count > 0.9 && fabs(count - round(count)) < 1e-6)
            return -log1p(-0.5 / count);
    }
    return 0;
}

static double mean_rounding(const sample_list *samples, enum figure which)
{
    double sum = 0;
    FOR_EACH (const struct sample, sample, *samples)
        sum += rounding_of(sample, which);
    return sum / (double)samples->count;
}

/* Of the samples' logarithms, less those of their partners if there are any. */
static struct effect log_mean(const sample_list *samples, const sample_list *partners,
                              enum figure which)
{
    double *logs = memory_zeroed(samples->count, sizeof *logs), sum = 0;
    for (size_t i = 0; i < samples->count; i++) {
        logs[i] = log(value_of(&samples->items[i], which));
        if (partners)
            logs[i] -= log(value_of(&partners->items[i], which));
        sum += logs[i];
    }
    struct effect effect = {trimmed_mean(logs, samples->count), sum / (double)samples->count, 0};
    free(logs);
    return effect;
}

static struct effect find_effect(const struct pair *pair, enum figure which)
{
    if (!both_know(pair, which))
        return (struct effect){{NAN, NAN, NAN}, NAN, 0};
    if (comparison_is_paired(&pair->comparison))
        return log_mean(&pair->other, &pair->baseline, which);
    struct effect other = log_mean(&pair->other, NULL, which);
    struct effect baseline = log_mean(&pair->baseline, NULL, which);
    struct effect effect = {mean_difference(other.trimmed, baseline.trimmed),
                            other.untrimmed - baseline.untrimmed, 0};
    /* Two samples cannot show which side scatters more, so the two variances are pooled. */
    if (pair->baseline.count == 2 && pair->other.count == 2)
        effect.trimmed.freedom = 2;
    if (pair->comparison.basis == BASIS_SINGLE_RUN)
        effect.trimmed.variance = NAN;
    return effect;
}

bool throughput_is_known(const struct pair *pair)
{
    return both_know(pair, throughput_figure(pair));
}

struct effect throughput_effect(const struct pair *pair)
{
    enum figure which = throughput_figure(pair);
    struct effect effect = find_effect(pair, which);
    effect.rounding = mean_rounding(&pair->baseline, which) + mean_rounding(&pair->other, which);
    return effect;
}

static bool is_timed(const sample_list *samples)
{
    FOR_EACH (const struct sample, sample, *samples)
        if (!(sample->seconds > 0))
            return false;
    return true;
}

/* A pasted table's CPU is a percentage of one or two digits, which bears no interval. */
struct effect cpu_effect(const struct pair *pair)
{
    struct effect effect = find_effect(pair, FIGURE_CPU);
    if (!is_timed(&pair->baseline) || !is_timed(&pair->other))
        effect.trimmed.variance = NAN;
    return effect;
}

/* Two wild samples can give an interval that a double cannot hold. */
double ratio_from(double logarithm)
{
    return exp(fabs(logarithm) > 700 ? copysign(700, logarithm) : logarithm);
}

struct estimate estimate_of(struct effect effect, double confidence, double resolution)
{
    double middle = effect.trimmed.value, margin = mean_margin(effect.trimmed, confidence);
    if (margin < resolution)
        margin = resolution;
    margin += effect.rounding;
    if (effect.trimmed.freedom < FEW_SAMPLES - 1 && margin >= fabs(middle) &&
        2 * margin > log(WIDEST_INTERVAL))
        margin = NAN;
    return (struct estimate){ratio_from(middle), ratio_from(middle - margin),
                             ratio_from(middle + margin)};
}

struct effect latency_effect(const struct pair *pair, enum judged_figure figure)
{
    static const enum figure figures[] = {[JUDGED_P99] = FIGURE_P99,
                                          [JUDGED_READ_P99] = FIGURE_READ_P99,
                                          [JUDGED_WRITE_P99] = FIGURE_WRITE_P99,
                                          [JUDGED_FLUSH_P99] = FIGURE_FLUSH_P99};
    return find_effect(pair, figures[figure]);
}

struct estimate latency_estimate(const struct pair *pair, enum judged_figure figure)
{
    return estimate_of(latency_effect(pair, figure), pair->comparison.confidence, P99_RESOLUTION);
}
