/* The search for the highest arrival rate whose p99 keeps a limit: what to try, what it shows. */
#ifndef RAWIO_CMD_SWEEP_JUDGE_SEARCH_H
#define RAWIO_CMD_SWEEP_JUDGE_SEARCH_H

#include "cmd/sweep/limit.h"

/* A run as the search sees it: whether it kept the limit, and what held it back. */
struct run_summary search_judge(const struct result *run, uint64_t max_p99_ns);

/*
 * The rate of the next run, each of which takes `seconds`; 0 when the search is over. The runs so
 * far begin with one that had no pace. A search that has an answer ends with the run that confirms
 * it.
 */
double search_next_rate(const run_list *runs, double seconds);

/* Fills in the rest of a limit that has its max_p99_ns and all its runs. */
void search_conclude(struct limit *limit);

#endif
