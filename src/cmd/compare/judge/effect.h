/* How far apart a pair's two sets of samples are, and how well that is known. */
#ifndef RAWIO_CMD_COMPARE_JUDGE_EFFECT_H
#define RAWIO_CMD_COMPARE_JUDGE_EFFECT_H

#include "base/stats.h"
#include "cmd/compare/judge/pair.h"

/* Under five samples, even their scatter is hardly known. */
#define FEW_SAMPLES 5

/* The logarithm of a ratio. */
struct effect {
    struct mean trimmed;
    double untrimmed;
    double rounding; /* how far off it may be, however many samples agree */
};

bool throughput_is_known(const struct pair *pair);

/* Each is NAN if a sample lacks the figure. */
struct effect throughput_effect(const struct pair *pair);
struct effect cpu_effect(const struct pair *pair);
struct effect latency_effect(const struct pair *pair, enum judged_figure figure);

double ratio_from(double logarithm);

/* The interval is at least `resolution` wide either way, as a logarithm. */
struct estimate estimate_of(struct effect effect, double confidence, double resolution);
struct estimate latency_estimate(const struct pair *pair, enum judged_figure figure);

#endif
