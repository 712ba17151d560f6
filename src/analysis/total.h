/* Results that were measured at the same time, added up. */
#ifndef RAWIO_ANALYSIS_TOTAL_H
#define RAWIO_ANALYSIS_TOTAL_H

#include "result/result.h"

/* With less of its time beside other loads than this, a row is partly of a load by itself. */
#define LEAST_OVERLAP_PCT 90

/* The time in which all were at work, in seconds from the first start. `to` may precede `from`. */
struct overlap {
    uint64_t first_start_us;
    double from, to;
};

struct overlap overlap_of(const struct result *const *rows, size_t count);

/* The row's own speed in that time. */
struct rates {
    double iops, kib_per_s;
};

struct rates overlap_rates(struct overlap overlap, const struct result *row);

/* Without the final flush. */
double result_working_seconds(const struct result *row);

/*
 * A row with the first one's key and job (without its range and seed), and the counts and latencies
 * of all. Its rates are the work over the time from the first start to the last end. It needs
 * result_free().
 */
struct result result_add_up(const struct result *const *rows, size_t count);

/*
 * Makes the rates, the time and the series those of the overlap, and not known if there is none:
 * a row that goes on after the others has whatever they share to itself. The counts stay.
 */
void result_keep_to_overlap(struct result *sum, const struct result *const *rows, size_t count);

/* The total row of one run of one load on several targets. */
struct result total_of(const struct result *const *rows, size_t count);

/* Flags each target that is much slower than its like, and gives the total their sum alone. */
void judge_together(struct result *total, struct result *const *rows, size_t count);

#endif
