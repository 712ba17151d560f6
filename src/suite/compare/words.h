/* A comparison as a plain sentence. */
#ifndef RAWIO_SUITE_COMPARE_WORDS_H
#define RAWIO_SUITE_COMPARE_WORDS_H

#include "model/comparison.h"

/* `untrimmed` is the throughput ratio with the highest and lowest samples counted too. */
void comparison_put_in_words(struct comparison *comparison, double untrimmed, bool jobs_differ);

#endif
