/* Shell completions, made from the option table. */
#ifndef RAWIO_CLI_COMPLETION_H
#define RAWIO_CLI_COMPLETION_H

#include "cli/options.h"

/* ERROR_USAGE unless the shell is bash, zsh or fish. */
bool completion_write(const char *shell, struct buffer *out, struct error *error);

#endif
