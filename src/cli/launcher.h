/* Running as one rank of several: --slice, --start-at, and what mpirun or srun tells us. */
#ifndef RAWIO_CLI_LAUNCHER_H
#define RAWIO_CLI_LAUNCHER_H

#include "cli/options.h"

option_parser set_slice, set_start_at;

/* Takes the rank from the environment unless --slice gave it, then fills in %r and %h. */
void launcher_apply(struct request *request);

#endif
