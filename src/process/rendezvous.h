/* Ranks on several hosts wait for each other before each test, in a directory that all can see. */
#ifndef RAWIO_PROCESS_RENDEZVOUS_H
#define RAWIO_PROCESS_RENDEZVOUS_H

#include "base/error.h"
#include "result/rank.h"

/* Does nothing if the directory is NULL. It must not have served an earlier run. ERROR_USAGE. */
bool rendezvous_join(const char *directory, const struct rank *rank, struct error *error);

/*
 * Waits until every rank has called this as often or has left. After an hour, or on an interrupt,
 * it goes on alone. Returns at once if no rendezvous was joined.
 */
bool rendezvous_wait(struct error *error);

/* Nobody waits for this rank again. */
void rendezvous_leave(void);

#endif
