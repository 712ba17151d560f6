/* The table of commands. */
#ifndef RAWIO_CLI_COMMANDS_H
#define RAWIO_CLI_COMMANDS_H

#include "cmd/command.h"

extern const struct command *const commands[]; /* NULL-ended */

/* The one that is not named on the command line. */
#define PLAIN_RUN (commands[0])

#define FOR_EACH_COMMAND_FROM(each, first)                                                        \
    for (const struct command *each, *const *each##_at = commands + (first); (each = *each##_at); \
         each##_at++)
#define FOR_EACH_COMMAND(each) FOR_EACH_COMMAND_FROM(each, 0)
#define FOR_EACH_NAMED_COMMAND(each) FOR_EACH_COMMAND_FROM(each, 1)

/* Makes their views and readers known. Once, before any document is made or read. */
void commands_register(void);

/* Advice on a saved run is in the words of the command that made it. */
void commands_choose_terms(const struct document *document);

#endif
