/* From the command line to a request. Touches no target. */
#ifndef RAWIO_CLI_PARSE_H
#define RAWIO_CLI_PARSE_H

#include "cli/options.h"

/* arguments_free() is due either way. The command is set even after a failure. */
bool parse_arguments(int argc, char **argv, struct arguments *arguments, struct error *error);

/* For the help, the version or the like: nothing is to be run. */
bool arguments_only_ask(const struct arguments *arguments);

void arguments_free(struct arguments *arguments);

#endif
