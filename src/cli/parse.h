/* From the command line to a request. Touches no target and no file. */
#ifndef RAWIO_CLI_PARSE_H
#define RAWIO_CLI_PARSE_H

#include "cli/options.h"

/* The request needs request_free() either way. *command is set even after a failure. */
bool parse_arguments(int argc, char **argv, const struct command **command, struct request *request,
                     struct error *error);

#endif
