/* A comparison as a plain sentence. */
#ifndef RAWIO_CMD_COMPARE_JUDGE_WORDS_H
#define RAWIO_CMD_COMPARE_JUDGE_WORDS_H

#include "cmd/compare/comparison.h"

/* What the sentence must say that the comparison's figures do not. */
struct caveats {
    double untrimmed;      /* the judged ratio with the highest and lowest samples counted too */
    uint32_t most_advised; /* samples a side: no more can be foreseen from these */
    bool too_few;          /* to know their scatter */
    bool jobs_differ;
    bool kept_pace;
    bool flushes_apart; /* from the latency of the I/Os */
    bool too_coarse;    /* the rounding of pasted figures alone rules out a verdict */
};

void comparison_put_in_words(struct comparison *comparison, struct caveats caveats);

#endif
