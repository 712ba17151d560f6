/* Finds, by short probes, the shape of a load that is likeliest to keep its promise. */
#ifndef RAWIO_CMD_RUN_SHAPES_H
#define RAWIO_CMD_RUN_SHAPES_H

#include "session/session.h"

/*
 * The phases are the shapes of one load, on the same targets. Sets *chosen to the one that serves
 * the slowest target best, ready to run on new blocks, and adds each job's probes to its history.
 */
bool shapes_probe(struct session *session, struct phase *phases, size_t count,
                  struct phase **chosen, run_list *histories, struct error *error);

void shapes_plan(const struct session *session, struct phase *phases, size_t count);

#endif
