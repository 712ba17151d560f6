/* Runs a phase as often as --repeat or --steady asks, and pools each row's runs. */
#ifndef RAWIO_CMD_RUN_ROUNDS_H
#define RAWIO_CMD_RUN_ROUNDS_H

#include "session/session.h"

#define MOST_STEADY_ROUNDS 25

/* How many of the phase's jobs, from `first` on, are those of one load. */
size_t phase_load_jobs(const struct phase *phase, size_t first);

/* A row for each job, and after those a total for each load that has several. */
size_t phase_rows(const struct phase *phase);

/* Fills phase_rows() zeroed results, and leaves the jobs ready to go on with new blocks. */
bool run_rounds(struct session *session, struct phase *phase, const char *label,
                struct result *rows, struct error *error);

/*
 * The phases take turns in each round, until their tracked loads are steady. `rows` has room for
 * the rows of them all, one phase after the other.
 */
bool run_until_steady(struct session *session, struct phase *phases, size_t count,
                      const char *label, struct result *rows, struct error *error);

size_t phases_rows(const struct phase *phases, size_t count);

#endif
