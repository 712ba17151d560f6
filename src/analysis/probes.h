/* Choosing, from short probes of several shapes, the one that a promise is then held against. */
#ifndef RAWIO_ANALYSIS_PROBES_H
#define RAWIO_ANALYSIS_PROBES_H

#include "load/load_spec.h"
#include "result/run_summary.h"

/* I/Os a second of a random test, and bytes a second of a sequential one. */
double probe_figure(enum test test, const struct run_summary *run);

/* The load's promise in that unit; INFINITY if it has none. */
double probe_goal(const struct load_spec *load);

/* Whether a figure passes the goal by so much that no other shape need be tried. */
bool probe_suffices(double figure, double goal);

/* The first that suffices; or else the first that is as good as the best, and as near the goal. */
size_t probe_choose(const double *figures, size_t count, double goal);

#endif
