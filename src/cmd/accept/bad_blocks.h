/* The list for --bad-blocks. */
#ifndef RAWIO_CMD_ACCEPT_BAD_BLOCKS_H
#define RAWIO_CMD_ACCEPT_BAD_BLOCKS_H

#include "cmd/accept/accept_state.h"
#include "cmd/accept/acceptance.h"
#include "session/request.h"

/* The first is for before the run: whether the list could be made and saved. */
bool bad_blocks_check(const struct accept_state *state, const struct request *request,
                      struct error *error);
bool bad_blocks_save(struct acceptance *acceptance, const struct request *request,
                     struct error *error);

/* Whether the run's faults are all that there are, as a list needs. */
bool bad_blocks_are_known(const struct acceptance *acceptance);

#endif
