/* From two sets of samples to ratios, intervals and a verdict. */
#ifndef RAWIO_CMD_COMPARE_JUDGE_PAIR_H
#define RAWIO_CMD_COMPARE_JUDGE_PAIR_H

#include "cmd/compare/comparison.h"
#include "result/document.h"

typedef LIST(struct sample) sample_list;

/* A comparison before it is judged. Where the basis is paired, equal indexes are the pairs. */
struct pair {
    struct comparison comparison; /* with its key, IDs and basis */
    sample_list baseline, other;
    struct slow_member baseline_slow, other_slow;
    bool jobs_differ;
    bool paced;         /* one at least */
    bool pace_unknown;  /* of one at least, whose file does not hold its job */
    bool kept_pace;     /* both had one pace, and did all that was asked of them in time */
    bool flushes_apart; /* from the latency of the I/Os */
};

typedef LIST(struct pair) pair_list;

/* Takes the rows' samples; a row that has none is itself one sample. */
struct pair *pair_add(pair_list *pairs, const struct result *baseline, const struct result *other,
                      enum comparison_basis basis);

/* Adds their comparisons to the document, with intervals that hold together. Empties the list. */
void pairs_judge(pair_list *pairs, double margin_pct, struct document *document);

/* For --fail-if-slower: fails with ERROR_VERDICT, naming the first that is slower. */
bool comparisons_none_slower(const struct document *document, struct error *error);

/* Likewise, but with ERROR_USAGE, for the first that may be twice as slow. */
bool comparisons_leave_no_doubt(const struct document *document, struct error *error);

#endif
