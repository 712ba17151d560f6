/* The table of commands. */
#ifndef RAWIO_CLI_COMMANDS_H
#define RAWIO_CLI_COMMANDS_H

#include "cmd/command.h"

/* The first is the plain run, which is not named on the command line. NULL-ended. */
extern const struct command *const commands[];

/* Makes their findings known to documents and reports. Once, before any is made or read. */
void commands_register(void);

#endif
