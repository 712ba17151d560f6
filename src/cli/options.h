/* Every option, from the tables that have them. Parsing, help and completions loop over these. */
#ifndef RAWIO_CLI_OPTIONS_H
#define RAWIO_CLI_OPTIONS_H

#include "cli/commands.h"

struct test_choice {
    enum test test;
    struct mix mix;
};

/* The command line, as far as it has been parsed. */
struct arguments {
    const struct command *command;
    struct request request;
    bool help, version;
    const char *completion;
    LIST(struct test_choice) tests; /* of the load being parsed */
    unsigned load_count;
};

/* Whose table has the option: load/settings.inc, cli/options.c or a command's. */
enum option_owner { OWNED_BY_LOAD, OWNED_BY_ARGUMENTS, OWNED_BY_COMMAND };

struct known_option {
    const struct option *option;
    enum option_owner owner;
    const struct command *command; /* that owns it, or NULL */
};

/* In the order of the help. Ends with a NULL option. */
const struct known_option *known_options(void);

#define FOR_EACH_OPTION(known) \
    for (const struct known_option *known = known_options(); known->option; known++)

/* The option's help, as that command means it; NULL if the command does not take it. */
const char *option_help(const struct known_option *known, const struct command *command);

/* The struct in which the option's member lies. */
void *option_object(const struct known_option *known, struct arguments *arguments);

#endif
