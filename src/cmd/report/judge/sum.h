/* One run on several hosts, added up. */
#ifndef RAWIO_CMD_REPORT_JUDGE_SUM_H
#define RAWIO_CMD_REPORT_JUDGE_SUM_H

#include "result/document.h"

/*
 * Puts a row with the ID "sum" before the ranks' rows of each test. Every result must have its
 * rank and its start. Fails with ERROR_USAGE, changing nothing, for results that are not of one
 * run; and with ERROR_FAILED, having summed what there is, where a rank is missing, was cut short
 * or never worked at the same time as the others.
 */
bool sum_ranks(struct document *document, struct error *error);

#endif
