/* The text of rawio help, and of --help. */
#ifndef RAWIO_CLI_HELP_H
#define RAWIO_CLI_HELP_H

#include "cli/options.h"

/* It stands where a command's name does. */
#define HELP_WORD "help"
#define HELP_SUMMARY "a command's options and examples"

/* The help of a plain run has only the common options, unless it is `verbose`. */
void help_write(const struct command *command, bool verbose, struct buffer *out);

#endif
