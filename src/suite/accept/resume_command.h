/* The command line that goes on with an unfinished run. */
#ifndef RAWIO_SUITE_ACCEPT_RESUME_COMMAND_H
#define RAWIO_SUITE_ACCEPT_RESUME_COMMAND_H

#include "model/request.h"
#include "suite/accept/ledger.h"

/* Up to its target; and that target, by its stablest name. */
void resume_options(const struct ledger *ledger, const struct request *request, struct buffer *out);
void resume_target(const struct ledger *ledger, struct buffer *out);

#endif
