/* What a command is. Each folder here makes one, and cli/commands.c has a row for it. */
#ifndef RAWIO_CMD_COMMAND_H
#define RAWIO_CMD_COMMAND_H

#include "base/option.h"
#include "report/view.h"
#include "result/observer.h"
#include "session/request.h"

/*
 * Fills the document, which terminal/output.c then writes in the formats asked for, whether or not
 * the command succeeded. It returns false with the error that decides the exit status;
 * ERROR_VERDICT leaves the document complete, and its message may be empty.
 */
typedef bool command_function(const struct request *request, const struct observer *observer,
                              struct document *document, struct error *error);

enum operand_kind { OPERAND_TARGET, OPERAND_DIRECTORY, OPERAND_SAVED_RESULT };

/*
 * An option that the command takes beyond its scope, or to which it gives a meaning of its own.
 * It may be another command's only if the two keep their options in the same struct.
 */
struct option_use {
    const char *name;
    const char *help; /* NULL for the usual */
};

struct command {
    const char *name;
    const char *operands; /* as the help shows them */
    const char *summary;
    const char *examples;
    command_function *run;
    const struct view *views[2];
    const struct result_reader *reader; /* of the results of the program that it stands in for */

    enum operand_kind operand_kind;
    bool parses_itself; /* and prints for itself: it stands in for another program */
    bool runs_loads;    /* the user's, so it takes the options FOR_LOADS */
    bool takes_lists;   /* in -c, -p and -q */

    /* Both end with a NULL name. Its own options lie in request->options, which starts zeroed. */
    const struct option_use *uses;
    const struct option *options;
    size_t options_size;
    const char *heading; /* of those in GROUP_COMMAND */

    /* Any of these may be NULL. */
    void (*set_defaults)(void *options);
    bool (*needs_no_operand)(const struct request *request);
    uint64_t (*rounds)(const struct request *request); /* in which each load of a profile runs */
    void (*after_parsing)(struct request *request);
    const struct command *by_link;              /* what runs instead under a link of its name */
    int (*exit_status)(enum error_class class); /* in place of rawio's, after a signal too */
};

#endif
