/* Judgements on a finished result, be it one run or several pooled. */
#ifndef RAWIO_ANALYSIS_JUDGE_H
#define RAWIO_ANALYSIS_JUDGE_H

#include "result/result.h"

/* Finds a cliff, and warns of a stall, a rate that had not settled, or too short a run. */
void judge_result(struct result *result);

/* The same for a plain run, whose advice can name options that the other commands lack. */
void judge_run(bool steady, bool repeated, struct result *result);

/* In what way one run was too short. */
struct warning_brief judge_shortness(const struct result *result);

#endif
