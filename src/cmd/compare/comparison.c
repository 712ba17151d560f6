#include "cmd/compare/comparison.h"

const char *const comparison_verdict_names[] = {"unclear", "same", "faster", "slower", NULL};
const char *const comparison_basis_names[] = {"single-run",  "within-one-run", "runs",
                                              "paired-runs", "paired-rounds",  NULL};

static const char *const judged_figure_names[] = {"throughput", "p99",       "read_p99",
                                                  "write_p99",  "flush_p99", NULL};

static const struct field estimate_fields[] = {
    FIELD(struct estimate, ratio, 0),
    FIELD(struct estimate, low, 0),
    FIELD(struct estimate, high, 0),
};
static const struct schema estimate_schema = SCHEMA(struct estimate, estimate_fields);

static const struct field difference_fields[] = {
    FIELD(struct difference, what, 0),
    FIELD(struct difference, baseline, 0),
    FIELD(struct difference, value, 0),
};
static const struct schema difference_schema = SCHEMA(struct difference, difference_fields);

static const struct field cause_fields[] = {
    FIELD(struct gap_cause, member, 0),
    FIELD(struct gap_cause, serial, FIELD_OPTIONAL),
    FIELD(struct gap_cause, in_baseline, 0),
    FIELD(struct gap_cause, sentence, 0),
};
static const struct schema cause_schema = SCHEMA(struct gap_cause, cause_fields);

static const struct field comparison_fields[] = {
    ENUM_FIELD(struct comparison, test, test_names, FIELD_REQUIRED),
    FIELD(struct comparison, load, FIELD_OPTIONAL),
    FIELD(struct comparison, variant, FIELD_OPTIONAL),
    FIELD(struct comparison, total, FIELD_OPTIONAL),
    FIELD(struct comparison, baseline, FIELD_REQUIRED),
    FIELD(struct comparison, id, FIELD_REQUIRED),
    FIELD(struct comparison, ratio, 0),
    FIELD(struct comparison, low, 0),
    FIELD(struct comparison, high, 0),
    ENUM_FIELD(struct comparison, verdict, comparison_verdict_names, FIELD_REQUIRED),
    ENUM_FIELD(struct comparison, judged_on, judged_figure_names, FIELD_OPTIONAL),
    OBJECT_FIELD(struct comparison, p99, estimate_schema, 0),
    OBJECT_FIELD(struct comparison, read_p99, estimate_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct comparison, write_p99, estimate_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct comparison, flush_p99, estimate_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct comparison, cpu_per_io, estimate_schema, 0),
    ENUM_FIELD(struct comparison, basis, comparison_basis_names, 0),
    FIELD(struct comparison, baseline_samples, 0),
    FIELD(struct comparison, samples, 0),
    FIELD(struct comparison, confidence, 0),
    FIELD(struct comparison, margin_pct, 0),
    FIELD(struct comparison, rounds_needed, FIELD_OPTIONAL),
    FIELD(struct comparison, sentence, 0),
    LIST_FIELD(struct comparison, differences, difference_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct comparison, cause, cause_schema, FIELD_OPTIONAL),
};
const struct schema comparison_schema = SCHEMA(struct comparison, comparison_fields);

const struct section comparison_section = {.key = "comparisons",
                                           .schema = &comparison_schema,
                                           .id = offsetof(struct comparison, id),
                                           .other_id = offsetof(struct comparison, baseline)};

struct estimate comparison_figure(const struct comparison *comparison, enum judged_figure figure)
{
    const struct estimate figures[] = {comparison_throughput(comparison), comparison->p99,
                                       comparison->read_p99, comparison->write_p99,
                                       comparison->flush_p99};
    return figures[figure];
}

struct estimate comparison_speed(const struct comparison *comparison)
{
    struct estimate judged = comparison_figure(comparison, comparison->judged_on);
    if (comparison->judged_on == JUDGED_THROUGHPUT)
        return judged;
    return (struct estimate){1 / judged.ratio, 1 / judged.high, 1 / judged.low};
}

const char *judged_figure_title(enum judged_figure figure)
{
    static const char *const titles[] = {"throughput", "p99 latency", "p99 of reads",
                                         "p99 of writes", "p99 of flushes"};
    return titles[figure];
}

struct result_key comparison_key(const struct comparison *comparison)
{
    struct result_key key = {.test = comparison->test, .total = comparison->total};
    TEXT_COPY(key.load, comparison->load);
    TEXT_COPY(key.variant, comparison->variant);
    return key;
}

void comparison_set_key(struct comparison *comparison, struct result_key key)
{
    comparison->test = key.test;
    comparison->total = key.total;
    TEXT_COPY(comparison->load, key.load);
    TEXT_COPY(comparison->variant, key.variant);
}

bool comparison_has_row(const struct comparison *comparison, const char *id,
                        const struct result *result)
{
    if (comparison->test != result->test || !text_equal(id, result->id))
        return false;
    struct result_key key = comparison_key(comparison);
    return result_keys_equal(key, result_key(result)) ||
           result_keys_equal(key, result_point_key(result));
}

enum comparison_verdict estimate_verdict(struct estimate estimate, double margin_pct)
{
    double least = 1 - margin_pct / 100, most = 1 + margin_pct / 100;
    if (estimate.low > 1 && estimate.ratio > most)
        return COMPARED_FASTER;
    if (estimate.high < 1 && estimate.ratio < least)
        return COMPARED_SLOWER;
    return estimate.low >= least && estimate.high <= most ? COMPARED_SAME : COMPARED_UNCLEAR;
}

static struct label ratio_label(double ratio)
{
    struct label label;
    if (ratio >= 9999.5 || ratio < 0.01)
        TEXT_FORMAT(label.text, "%.2g", ratio);
    else
        TEXT_FORMAT(label.text, "%.*f", ratio < 9.9995 ? 3 : ratio < 999.95 ? 1 : 0, ratio);
    return label;
}

struct label estimate_label(struct estimate estimate)
{
    if (!(estimate.ratio > 0))
        return (struct label){"-"};
    struct label label = ratio_label(estimate.ratio);
    if (estimate.low > 0 && estimate.high > 0)
        TEXT_APPEND(label.text, " (%s-%s)", ratio_label(estimate.low).text,
                    ratio_label(estimate.high).text);
    return label;
}

struct label comparison_basis_label(const struct comparison *comparison)
{
    static const char *const units[] = {
        [BASIS_WITHIN_ONE_RUN] = "samples within one run",
        [BASIS_RUNS] = "runs",
        [BASIS_PAIRED_RUNS] = "paired runs",
        [BASIS_PAIRED_ROUNDS] = "paired rounds",
    };
    if (comparison->basis == BASIS_SINGLE_RUN)
        return (struct label){"single runs"};
    struct label label = {""};
    if (comparison->baseline_samples != comparison->samples)
        TEXT_FORMAT(label.text, "%u and ", comparison->baseline_samples);
    TEXT_APPEND(label.text, "%u %s", comparison->samples, units[comparison->basis]);
    return label;
}
