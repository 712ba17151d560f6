/* The text of --help. */
#ifndef RAWIO_CLI_HELP_H
#define RAWIO_CLI_HELP_H

#include "cli/options.h"

void help_write(const struct command *command, struct buffer *out);

#endif
