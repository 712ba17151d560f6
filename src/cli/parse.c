#include "cli/parse.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "cli/help.h"
#include "cli/launcher.h"
#include "cli/load_options.h"
#include "cli/profile_options.h"
#include "compat/fio/input/job_file.h"
#include "compat/fio/output/fio_wording.h"

#define MOST_TARGETS 4096
#define MOST_TESTS 256

static const struct command *command_named(const char *name)
{
    FOR_EACH_NAMED_COMMAND (command)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

static bool has_letters(const struct option *option, const char *word)
{
    return (option->letters[0] && text_equal(option->letters[0], word)) ||
           (option->letters[1] && text_equal(option->letters[1], word));
}

/* *attached is the value in --name=VALUE or -p8. Whole words win, so -RW is never -R and more. */
static const struct known_option *find_option(const char *word, const char **attached)
{
    *attached = NULL;
    FOR_EACH_OPTION (known)
        if (text_equal(known->option->name, word) || has_letters(known->option, word))
            return known;
    FOR_EACH_OPTION (known) {
        const struct option *option = known->option;
        size_t length = strlen(option->name);
        if (text_starts_with(word, option->name) && word[length] == '=')
            *attached = word + length + 1;
        else if (option->kind != VALUE_NONE && option->letters[0] &&
                 text_starts_with(word, option->letters[0]) && word[2] >= '0' && word[2] <= '9')
            *attached = word + 2;
        if (*attached)
            return known;
    }
    return NULL;
}

/* Commands do not see each other, so two may each have an option of one name. */
static const struct known_option *as_meant_by(const struct command *command,
                                              const struct known_option *first)
{
    for (const struct known_option *known = first; first->command && known->option; known++)
        if (known->command == command && text_equal(known->option->name, first->option->name))
            return known;
    return first;
}

static bool unknown_option(const char *word, struct error *error)
{
    error_set(error, ERROR_USAGE, 0, "unknown option '%s'", word);
    FOR_EACH_OPTION (known)
        if (text_starts_with(known->option->name, word) ||
            text_equal(known->option->name + 1, word)) {
            error_append(error, "; did you mean %s?", known->option->name);
            return false;
        }
    if (!fio_point_from_option(word, error))
        error_append(error, "; see rawio --help");
    return false;
}

static bool take_option(char **argv, int *at, struct arguments *arguments, struct error *error)
{
    const struct command *command = arguments->command;
    const char *word = argv[*at], *value;
    const struct known_option *known = find_option(word, &value);
    if (!known)
        return unknown_option(word, error);
    known = as_meant_by(command, known);
    const struct option *option = known->option;
    const char *placeholder = option_placeholder(option);
    const char *name = !value ? word : word[1] == '-' ? option->name : option->letters[0];
    if (!option_help(known, command) && command == PLAIN_RUN)
        return FAIL(error, ERROR_USAGE, "%s does not apply to a plain run; see rawio --help", name);
    if (!option_help(known, command))
        return FAIL(error, ERROR_USAGE, "%s does not apply to rawio %s; see rawio %s --help", name,
                    command->name, command->name);
    if (value && !placeholder)
        return FAIL(error, ERROR_USAGE, "%s takes no value", name);
    if (!value && placeholder && !option->value_is_optional && !(value = argv[++*at]))
        return FAIL(error, ERROR_USAGE, "%s needs a value: %s", name, placeholder);
    if (known->owner == OWNED_BY_LOAD)
        load_options_notice(option, value, arguments);
    if ((option->parse ? option->parse : option_store)(option, value,
                                                       option_object(known, arguments), error))
        return true;
    error_prefix(error, "%s: ", name);
    if (option->choices == engine_names)
        fio_point_from_engine(value, error);
    return false;
}

static bool check_targets(const struct arguments *arguments, struct error *error)
{
    const struct command *command = arguments->command;
    const struct request *request = &arguments->request;
    size_t count = request->targets.count;
    bool named = count > 0;
    FOR_EACH (const struct load_spec, spec, request->loads)
        named |= spec->on != NULL;
    if (!named && !(command->needs_no_operand && command->needs_no_operand(request)))
        return FAIL(error, ERROR_USAGE, "%s; see rawio --help",
                    command->operand_kind == OPERAND_SAVED_RESULT ? "no file was named"
                    : command->operand_kind == OPERAND_DIRECTORY
                        ? "no directory was named"
                        : "no target was named; rawio info lists the disks");
    if (count > MOST_TARGETS || (arguments->load_count == 1 && request->loads.count > MOST_TESTS))
        return FAIL(error, ERROR_USAGE, "a run takes at most %d targets and %d tests", MOST_TARGETS,
                    MOST_TESTS);
    if (request->ids.count > count)
        return FAIL(error, ERROR_USAGE, "-I was given %zu times, for %zu target%s",
                    request->ids.count, count, count == 1 ? "" : "s");
    return true;
}

static bool cross_check(const struct arguments *arguments, struct error *error)
{
    const struct command *command = arguments->command;
    const struct request *request = &arguments->request;
    bool lists = load_spec_has_lists(&request->spec);
    FOR_EACH (const struct load_spec, spec, request->loads)
        lists |= load_spec_has_lists(spec) && (!command->takes_lists || spec->joined);
    if (lists)
        return FAIL(error, ERROR_USAGE, "lists in -c, -p and -q are for rawio sweep%s",
                    command->takes_lists ? ", and for the load before any --and" : "");
    /* Together, the plain one would widen the consent that the other narrows. */
    if (request->overwrite && request->overwrite_serials.count > 0)
        return FAIL(error, ERROR_USAGE, "give either --overwrite or --overwrite=SERIAL, not both");
    return check_targets(arguments, error);
}

static void note_job_files(struct request *request)
{
    FOR_EACH (const char *, path, request->targets)
        if (job_file_recognise(*path))
            request_note(request,
                         "%s is the target here, like any file. To run the jobs in it, use: rawio "
                         "fio %s",
                         *path, *path);
}

static bool finish(struct arguments *arguments, struct error *error)
{
    const struct command *command = arguments->command;
    struct request *request = &arguments->request;
    if (!request->seed_given)
        request->seed = random_seed_from(random_fresh());
    request->spec.load.seed = request->seed;
    if (command->runs_loads) {
        if (!(request->profile ? profile_options_finish : load_options_finish)(arguments, error))
            return false;
        note_job_files(request);
    }
    if (command->after_parsing)
        command->after_parsing(request);
    if (command->operand_kind != OPERAND_SAVED_RESULT)
        launcher_apply(request);
    return cross_check(arguments, error);
}

/* Those from argv[first] on. */
static bool parse_words(int argc, char **argv, int first, struct arguments *arguments,
                        struct error *error)
{
    const struct command *command = arguments->command;
    struct request *request = &arguments->request;
    if (command->parses_itself) {
        request->foreign_argc = argc - first + 1;
        request->foreign_argv = argv + first - 1;
        return true;
    }
    if (command->options_size)
        request->options = memory_zeroed(1, command->options_size);
    if (command->set_defaults)
        command->set_defaults(request->options);
    bool options_ended = false;
    for (int at = first; at < argc; at++) {
        if (options_ended || argv[at][0] != '-' || argv[at][1] == '\0')
            *LIST_ADD(request->targets) = argv[at];
        else if (text_equal(argv[at], "--"))
            options_ended = true;
        else if (!take_option(argv, &at, arguments, error))
            return false;
    }
    return arguments_only_ask(arguments) || finish(arguments, error);
}

static bool unknown_command(const char *word, struct error *error)
{
    error_set(error, ERROR_USAGE, 0, "there is no command '%s'", word);
    FOR_EACH_NAMED_COMMAND (command)
        if (*word && text_starts_with(command->name, word)) {
            error_append(error, "; did you mean %s?", command->name);
            return false;
        }
    error_append(error, "; rawio " HELP_WORD " lists them");
    return false;
}

/* rawio help [COMMAND] [-v] is rawio [COMMAND] --help [-v]. */
static bool parse_help(char **words, struct arguments *arguments, struct error *error)
{
    static char option[] = "--help", *as_option[] = {NULL, option, NULL};
    char *name = NULL;
    for (; *words; words++) {
        if (text_equal(*words, "-v") || text_equal(*words, "--verbose"))
            arguments->request.verbose = true;
        else if (text_equal(*words, "-h") || text_equal(*words, option))
            continue;
        else if (name || **words == '-')
            return FAIL(error, ERROR_USAGE,
                        "rawio help takes one command's name, not '%s'; a target named help is "
                        "./help",
                        *words);
        else
            name = *words;
    }
    if (name && command_named(name))
        arguments->command = command_named(name);
    else if (name && !text_equal(name, HELP_WORD) && !text_equal(name, PLAIN_RUN->name))
        return unknown_command(name, error);
    as_option[0] = name;
    return parse_words(2, as_option, 1, arguments, error);
}

bool parse_arguments(int argc, char **argv, struct arguments *arguments, struct error *error)
{
    const struct command *linked = argc > 0 ? command_named(text_base_name(argv[0])) : NULL;
    bool by_link = linked && linked->parses_itself;
    linked = by_link && linked->by_link ? linked->by_link : linked;
    const struct command *named = !by_link && argc > 1 ? command_named(argv[1]) : NULL;
    *arguments = (struct arguments){.command = by_link ? linked : named ? named : PLAIN_RUN};
    if (!by_link && argc > 1 && text_equal(argv[1], HELP_WORD))
        return parse_help(argv + 2, arguments, error);
    return parse_words(argc, argv, named ? 2 : 1, arguments, error);
}

bool arguments_only_ask(const struct arguments *arguments)
{
    return arguments->help || arguments->version || arguments->completion ||
           profile_list_is_asked(&arguments->request);
}

void arguments_free(struct arguments *arguments)
{
    FOR_EACH_OPTION (known)
        if (arguments->request.options && known->owner == OWNED_BY_COMMAND &&
            option_help(known, arguments->command))
            member_free(known->option->member, arguments->request.options);
    free(arguments->request.options);
    request_free(&arguments->request);
    free(arguments->tests.items);
}
