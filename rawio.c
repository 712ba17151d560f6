/* Parse, dispatch, print what went wrong, and choose the exit status. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/answers.h"
#include "base/clock.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/parse.h"
#include "cli/profile_options.h"
#include "process/interrupt.h"
#include "process/process.h"
#include "process/rendezvous.h"
#include "terminal/display.h"
#include "terminal/interval_log.h"
#include "terminal/output.h"

#define NO_MEMORY "out of memory"

/* The command whose JSON a reader still waits for, or NULL. */
static const char *json_due_from;

static void exit_for_want_of_memory(void)
{
    if (json_due_from)
        printf("{\"schema\": %d, \"command\": \"%s\", \"complete\": false, "
               "\"errors\": [{\"message\": \"" NO_MEMORY "\"}]}\n",
               DOCUMENT_SCHEMA, json_due_from);
    fputs("rawio: " NO_MEMORY "\n", stderr);
    fflush(NULL);
    _exit(ERROR_FAILED);
}

static enum error_class complain(const struct error *error)
{
    if (error->message[0])
        display_message(error->message);
    return error->class;
}

/* A report that did not reach its reader fails the run, unless there is worse to say. */
static enum error_class deliver(const struct request *request, const file_uses *uses,
                                struct document *document, const struct error *error)
{
    struct error lost = {0}, unlogged = {0};
    commands_choose_terms(document);
    /* After bad arguments or a dry run there is nothing to replace an earlier result with. */
    bool saved = (error->class == ERROR_USAGE && !error->undecided) || request->dry_run ||
                 output_save(request, uses, document);
    bool shown = output_show(request, document, &lost);
    json_due_from = NULL;
    bool logged = interval_log_close(&unlogged);
    FOR_EACH (const struct message, failure, document->errors)
        display_message(failure->message);
    complain(&lost);
    complain(&unlogged);
    if (error->class == ERROR_VERDICT)
        complain(error);
    return error->class == ERROR_NONE && !(saved && shown && logged) ? ERROR_FAILED : error->class;
}

static bool dispatch(const struct command *command, const struct request *request,
                     struct document *document, struct error *error)
{
    if (process_trusts_cycle_counter())
        stopwatch_calibrate_from_here();
    struct observer observer = *display_open(request->quiet);
    interval_log_attach(request, &observer);
    output_attach(request, &observer);
    FOR_EACH (const char *, note, request->notes)
        message_add(&document->notes, "%s", *note);
    bool ok = (request->dry_run || rendezvous_join(request->meet, &request->rank, error)) &&
              command->run(request, &observer, document, error);
    rendezvous_leave();
    return request->profile ? answers_conclude(profile_named(request->profile), document, ok, error)
                            : ok;
}

static enum error_class run(const struct command *command, const struct request *request,
                            const file_uses *uses, int argc, char **argv)
{
    struct document document = {0};
    struct error error = {0};
    /* A report says when and where its results were taken, not when it was drawn. */
    if (command->operand_kind != OPERAND_SAVED_RESULT)
        output_begin(&document, command->name, argc, argv);
    if (command->parses_itself)
        TEXT_COPY(document.terms, command->name);
    json_due_from = request->format == FORMAT_JSON ? command->name : NULL;
    if (dispatch(command, request, &document, &error))
        error = (struct error){0};
    if (document.schema == 0)
        output_begin(&document, command->name, argc, argv);
    if (error.class > ERROR_VERDICT)
        document_fail(&document, &error);
    enum error_class status =
        command->parses_itself ? complain(&error) : deliver(request, uses, &document, &error);
    document_free(&document);
    return status;
}

static enum error_class check_and_run(const struct command *command, const struct request *request,
                                      int argc, char **argv)
{
    struct error error = {0};
    file_uses uses = output_list_files(request);
    enum error_class status = output_check(command->name, request, &uses, &error)
                                  ? run(command, request, &uses, argc, argv)
                                  : complain(&error);
    free(uses.items);
    return status;
}

static bool inform(const struct arguments *arguments, struct error *error)
{
    const struct request *request = &arguments->request;
    struct buffer text = {0};
    if (arguments->help)
        help_write(arguments->command, request->verbose, &text);
    else if (arguments->version)
        buffer_add(&text, "rawio " RAWIO_VERSION "\n");
    else if (profile_list_is_asked(request))
        profile_list_write(&text);
    else if (!completion_write(arguments->completion, &text, error))
        return false;
    return output_text(&text, error);
}

int main(int argc, char **argv)
{
    struct arguments arguments = {0};
    const struct request *request = &arguments.request;
    struct error error = {0};
    enum error_class status;
    memory_on_exhaustion(exit_for_want_of_memory);
    commands_register();
    if (!process_open_standard_streams(false, &error) || !interrupt_install(&error) ||
        !parse_arguments(argc, argv, &arguments, &error))
        status = complain(&error);
    else if (arguments_only_ask(&arguments))
        status = inform(&arguments, &error) ? ERROR_NONE : complain(&error);
    else
        status = check_and_run(arguments.command, request, argc, argv);
    const struct command *command = arguments.command;
    arguments_free(&arguments);
    if (command && command->exit_status)
        return command->exit_status(status);
    interrupt_reraise();
    return (int)status;
}
