/* How one target did against the baseline in one test. */
#ifndef RAWIO_CMD_COMPARE_COMPARISON_H
#define RAWIO_CMD_COMPARE_COMPARISON_H

#include "base/units.h"
#include "result/document.h"
#include "result/result_key.h"

enum comparison_verdict { COMPARED_UNCLEAR, COMPARED_SAME, COMPARED_FASTER, COMPARED_SLOWER };

/* What one sample is. */
enum comparison_basis {
    BASIS_SINGLE_RUN,     /* there are too few for an interval */
    BASIS_WITHIN_ONE_RUN, /* a repeat, on one side at least: blind to what changes between runs */
    BASIS_RUNS,           /* a whole run */
    BASIS_PAIRED_RUNS,    /* a file that holds a run of each */
    BASIS_PAIRED_ROUNDS   /* a round of a live comparison */
};

/* The figure on which the verdict rests. A pace fixes the throughput, and leaves the latency. */
enum judged_figure {
    JUDGED_THROUGHPUT,
    JUDGED_P99,
    JUDGED_READ_P99,
    JUDGED_WRITE_P99,
    JUDGED_FLUSH_P99
};

/* Why the target may be twice as slow, whatever the verdict. */
enum doubt { DOUBT_NONE, DOUBT_SCATTER, DOUBT_PACE };

extern const char *const comparison_verdict_names[], *const comparison_basis_names[];

/* The target's figure over the baseline's. What is not known is NAN. */
struct estimate {
    double ratio;
    double low, high;
};

#define DIFFERENCE_LIMIT 200

/* Something that is known of both sides' stacks, and is not the same. */
struct difference {
    char what[16]; /* "chunk", "write cache" */
    char baseline[DIFFERENCE_LIMIT], value[DIFFERENCE_LIMIT];
};

/* The slow member of the slower side. It has no name if there is none. */
struct gap_cause {
    char member[LAYER_NAME_SIZE];
    char serial[96];
    bool in_baseline;
    char sentence[480];
};

struct comparison {
    enum test test; /* these four are the rows' key */
    char load[LOAD_NAME_LIMIT];
    char variant[VARIANT_LIMIT];
    bool total;
    char baseline[ID_LIMIT];
    char id[ID_LIMIT];
    double ratio; /* of throughput */
    double low, high;
    enum comparison_verdict verdict;
    enum judged_figure judged_on;
    struct estimate p99;
    struct estimate read_p99, write_p99; /* of a mix */
    struct estimate flush_p99;
    struct estimate cpu_per_io;
    enum comparison_basis basis;
    uint32_t baseline_samples;
    uint32_t samples;
    double confidence; /* of each interval: above 0.95 where several must hold together */
    double margin_pct;
    uint32_t rounds_needed; /* in all, to settle an unclear verdict; 0: not known */
    char sentence[800];     /* all of the above in plain words */
    LIST(struct difference) differences;
    struct gap_cause cause;
    enum doubt doubt; /* not stored */
};

extern const struct schema comparison_schema;

SECTION_ITEMS(struct comparison, comparison_list, comparisons_of, comparison_section)

static inline struct estimate comparison_throughput(const struct comparison *comparison)
{
    return (struct estimate){comparison->ratio, comparison->low, comparison->high};
}

static inline bool comparison_is_paired(const struct comparison *comparison)
{
    return comparison->basis == BASIS_PAIRED_RUNS || comparison->basis == BASIS_PAIRED_ROUNDS;
}

struct estimate comparison_figure(const struct comparison *comparison, enum judged_figure figure);

/* The judged figure, turned so that above 1 is faster. */
struct estimate comparison_speed(const struct comparison *comparison);

const char *judged_figure_title(enum judged_figure figure); /* "p99 of reads" */

struct result_key comparison_key(const struct comparison *comparison);
void comparison_set_key(struct comparison *comparison, struct result_key key);

/* Whether the result is the comparison's row for that ID: its `id` or its `baseline`. */
bool comparison_has_row(const struct comparison *comparison, const char *id,
                        const struct result *result);

/*
 * Faster or slower when the interval excludes 1 and the ratio is beyond the margin; the same when
 * the whole interval lies within the margin.
 */
enum comparison_verdict estimate_verdict(struct estimate estimate, double margin_pct);

/* "0.909 (0.902-0.917)"; "0.909" with no interval; "-" with no ratio. */
struct label estimate_label(struct estimate estimate);

/* "10 paired rounds", "3 and 5 runs", "single runs". */
struct label comparison_basis_label(const struct comparison *comparison);

#endif
