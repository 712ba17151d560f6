/* Reads by class of latency, and the sectors that are far slower than the rest. */
#ifndef RAWIO_CMD_ACCEPT_JUDGE_READ_LATENCY_H
#define RAWIO_CMD_ACCEPT_JUDGE_READ_LATENCY_H

#include "base/histogram.h"
#include "cmd/accept/accept_state.h"
#include "cmd/accept/acceptance.h"

/* The array has room for LATENCY_CLASSES. */
void read_latency_add(latency_class_array *classes, const struct histogram *reads);

/* A read that takes longer is far beyond its neighbours: 0.5 s, and ten times the median. */
uint64_t read_latency_limit(const latency_class_array *classes);

void read_latency_describe(const struct accept_state *state, struct acceptance *acceptance);

#endif
