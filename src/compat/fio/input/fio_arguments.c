#include "compat/fio/input/fio_arguments.h"

#include <stdlib.h>
#include <string.h>

#include "compat/fio/input/fio_values.h"
#include "compat/fio/input/job_file.h"

const char fio_usage[] =
    "usage: rawio fio [OPTIONS] [--name=JOB JOB-OPTIONS]... [JOB-FILE]...\n"
    "\n"
    "Runs fio's jobs and prints as fio 3.33 does, with rawio's guard and warnings.\n"
    "\n"
    "  --output=FILE               write the report there\n"
    "  --output-format=LIST        normal, terse, json or json+\n"
    "  --minimal                   terse\n"
    "  --terse-version=N           2, 3, 4 or 5 (3)\n"
    "  --status-interval=TIME      also report this often; SIGUSR1 reports once\n"
    "  --bandwidth-log[=NAME]      log all jobs' bandwidth in NAME-read_bw.log etc.\n"
    "  --section=NAME              run only the sections so named\n"
    "  --readonly                  refuse any job that writes\n"
    "  --parse-only                check the options and stop\n"
    "  --showcmd                   print the job file as a command line, and stop\n"
    "  --enghelp[=ENGINE]          list the engines, or one's options\n"
    "  --cmdhelp[=OPTION]          list the job options, or one's values\n"
    "  --idle-prof=WHICH           report the CPUs' idle time: system or percpu\n"
    "  --eta=never                 show no progress\n"
    "  --rawio-overwrite[=SERIAL]  consent to destroy data, on that disk alone\n"
    "  --rawio-guard=HOW           what to read before writing: auto, full or samples\n"
    "  --rawio-output=FILE         also save rawio's own .json, .html, .csv or .txt\n"
    "  --rawio-dry-run             show each job as a rawio command; write nothing\n"
    "\n"
    "  rawio fio --name=a --directory=. --size=1g --rw=randread --direct=1\n";

enum action {
    OUTPUT,
    OUTPUT_FORMAT,
    MINIMAL,
    APPEND_TERSE,
    TERSE_VERSION,
    STATUS_INTERVAL,
    BANDWIDTH_LOG,
    SECTION,
    READONLY,
    PARSE_ONLY,
    SHOW_COMMAND,
    ENGINE_HELP,
    OPTION_HELP,
    IDLE_PROF,
    VERSION,
    HELP,
    ETA,
    CONSENT,
    GUARD,
    OWN_OUTPUT,
    DRY_RUN,
    IGNORE,
    INFLATE,
    REFUSE
};

/* The options of the program, as against those of a job. */
static const struct flag {
    const char *name;
    enum action action;
    bool needs_value;
} flags[] = {
    {"output", OUTPUT, true},
    {"output-format", OUTPUT_FORMAT, true},
    {"minimal", MINIMAL, false},
    {"append-terse", APPEND_TERSE, false},
    {"terse-version", TERSE_VERSION, true},
    {"status-interval", STATUS_INTERVAL, true},
    {"bandwidth-log", BANDWIDTH_LOG, false},
    {"section", SECTION, true},
    {"readonly", READONLY, false},
    {"parse-only", PARSE_ONLY, false},
    {"showcmd", SHOW_COMMAND, false},
    {"enghelp", ENGINE_HELP, false},
    {"cmdhelp", OPTION_HELP, false},
    {"idle-prof", IDLE_PROF, true},
    {"version", VERSION, false},
    {"v", VERSION, false},
    {"help", HELP, false},
    {"h", HELP, false},
    {"eta", ETA, true},
    {"rawio-overwrite", CONSENT, false},
    {"rawio-guard", GUARD, true},
    {"rawio-output", OWN_OUTPUT, true},
    {"rawio-dry-run", DRY_RUN, false},
    {"eta-newline", IGNORE, true},
    {"eta-interval", IGNORE, true},
    {"alloc-size", IGNORE, true},
    {"max-jobs", IGNORE, true},
    {"aux-path", IGNORE, true},
    {"warnings-fatal", IGNORE, false},
    {"debug", REFUSE, false},
    {"merge-blktrace-only", REFUSE, false},
    {"cpuclock-test", REFUSE, false},
    {"crctest", REFUSE, false},
    {"server", REFUSE, false},
    {"daemonize", REFUSE, false},
    {"client", REFUSE, false},
    {"remote-config", REFUSE, false},
    {"inflate-log", INFLATE, false},
    {"trigger-file", REFUSE, false},
    {"trigger-timeout", REFUSE, false},
    {"trigger", REFUSE, false},
    {"trigger-remote", REFUSE, false},
};

static bool parse_formats(const char *list, unsigned *formats, struct error *error)
{
    static const struct fio_choice choices[] = {{"normal", FIO_NORMAL},
                                                {"terse", FIO_TERSE},
                                                {"minimal", FIO_TERSE},
                                                {"csv", FIO_TERSE},
                                                {"json", FIO_JSON},
                                                {"json+", FIO_JSON | FIO_JSON_BINS},
                                                {0}};
    *formats = 0;
    do {
        char word[16];
        size_t length = strcspn(list, ",");
        TEXT_FORMAT(word, "%.*s", (int)length, list);
        const struct fio_choice *choice = fio_choice_named(choices, word);
        if (!choice)
            return FAIL(error, ERROR_USAGE, "use normal, terse, json or json+");
        *formats |= choice->value;
        list += length;
    } while (*list++);
    return true;
}

static bool consent(struct request *request, const char *serial, struct error *error)
{
    if (serial)
        *LIST_ADD(request->overwrite_serials) = serial;
    request->overwrite |= !serial;
    if (serial && !*serial)
        return FAIL(error, ERROR_USAGE, "the serial is empty");
    return !request->overwrite || request->overwrite_serials.count == 0 ||
           FAIL(error, ERROR_USAGE, "give it either with a serial or without, not both");
}

static bool parse_guard(const char *word, enum guard_reading *guard, struct error *error)
{
    int index = text_index(guard_reading_names, word);
    if (index < 0)
        return FAIL(error, ERROR_USAGE, "use auto, full or samples");
    *guard = (enum guard_reading)index;
    return true;
}

static bool parse_terse_version(const char *word, unsigned *version, struct error *error)
{
    *version = (unsigned)(word[0] - '0');
    return (*version >= 2 && *version <= 5 && !word[1]) ||
           FAIL(error, ERROR_USAGE, "not supported: use 2, 3, 4 or 5");
}

static bool parse_idle_prof(const char *word, struct fio_arguments *arguments, struct error *error)
{
    arguments->idle_prof = text_equal(word, "percpu") ? FIO_IDLE_PER_CPU : FIO_IDLE_SYSTEM;
    return text_equal(word, "percpu") || text_equal(word, "system") ||
           FAIL(error, ERROR_USAGE, "not supported: use system or percpu");
}

static bool take_value(enum action action, const char *value, struct fio_arguments *arguments,
                       struct error *error)
{
    struct request *request = &arguments->request;
    if (action == OUTPUT_FORMAT)
        return parse_formats(value, &arguments->formats, error);
    if (action == GUARD)
        return parse_guard(value, &request->guard, error);
    if (action == TERSE_VERSION)
        return parse_terse_version(value, &arguments->terse_version, error);
    if (action == IDLE_PROF)
        return parse_idle_prof(value, arguments, error);
    if (action == STATUS_INTERVAL)
        return fio_parse_seconds(NULL, value, NULL, &arguments->status_interval_ns, error);
    if (action == OUTPUT)
        arguments->output = value;
    else if (action == SECTION)
        *LIST_ADD(arguments->sections) = value;
    else if (action == OWN_OUTPUT)
        *LIST_ADD(request->outputs) = value;
    else if (action == ETA)
        request->quiet = text_equal(value, "never");
    return true;
}

/* The flags that may have a value. */
static bool take_optional(enum action action, const char *value, struct fio_arguments *arguments)
{
    if (action == ENGINE_HELP)
        arguments->engine_help = value ? value : "";
    else if (action == OPTION_HELP)
        arguments->option_help = value ? value : "";
    else if (action == BANDWIDTH_LOG)
        arguments->bandwidth_log = value && *value ? value : "agg";
    else if (value)
        *LIST_ADD(arguments->job_files) = value;
    arguments->show_command |= action == SHOW_COMMAND;
    return true;
}

static bool take_flag(const struct flag *flag, const char *value, struct fio_arguments *arguments,
                      struct error *error)
{
    enum action action = flag->action;
    if (action == REFUSE)
        return FAIL(error, ERROR_USAGE, "not supported; see rawio fio --help");
    if (action == INFLATE)
        return FAIL(error, ERROR_USAGE, "not supported: " FIO_NEEDS_ZLIB);
    if (action == IGNORE)
        *LIST_ADD(arguments->idle_flags) = flag->name;
    if (action == CONSENT)
        return consent(&arguments->request, value, error);
    if (action == ENGINE_HELP || action == OPTION_HELP || action == SHOW_COMMAND ||
        action == BANDWIDTH_LOG)
        return take_optional(action, value, arguments);
    if (flag->needs_value)
        return value ? take_value(action, value, arguments, error)
                     : FAIL(error, ERROR_USAGE, "it needs a value");
    if (action == MINIMAL || action == APPEND_TERSE)
        arguments->formats = FIO_TERSE | (action == MINIMAL ? 0 : arguments->formats);
    arguments->request.read_only |= action == READONLY;
    arguments->request.dry_run |= action == DRY_RUN;
    arguments->parse_only |= action == PARSE_ONLY;
    arguments->version |= action == VERSION;
    arguments->help |= action == HELP;
    return !value || FAIL(error, ERROR_USAGE, "it takes no value");
}

static const struct flag *flag_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (text_equal(flags[i].name, name))
            return &flags[i];
    return NULL;
}

/* The start of a name will do if no other begins so; but consent is never abbreviated. */
static void complete(char *word, size_t size)
{
    struct buffer names = {0};
    fio_option_complete(word, &names);
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (text_starts_with(flags[i].name, word) && flags[i].action != CONSENT)
            buffer_format(&names, "%s ", flags[i].name);
    if (names.length > 0 && strcspn(names.data, " ") == names.length - 1)
        text_format(word, size, "%.*s", (int)names.length - 1, names.data);
    buffer_free(&names);
}

/* fio takes the next word for such an option's value, but not for a bare flag's. */
static bool takes_next(const struct fio_option *option, const char *next)
{
    return option && next &&
           (!option->value_is_optional || text_equal(next, "0") || text_equal(next, "1") ||
            ((option->class == FIO_REFUSED || option->parse == fio_parse_text) && next[0] != '-'));
}

static bool flag_takes_next(const struct flag *flag, const char *next)
{
    bool asks = flag->action == ENGINE_HELP || flag->action == OPTION_HELP;
    return next && (flag->needs_value || (asks && next[0] != '-'));
}

static bool take_option(char **argv, int *at, struct fio_reader *reader,
                        struct fio_arguments *arguments, struct error *error)
{
    const char *typed = argv[*at] + (argv[*at][1] == '-' ? 2 : 1), *value = strchr(typed, '=');
    char word[2 * FIO_NAME_LIMIT], name[FIO_NAME_LIMIT];
    TEXT_FORMAT(word, "%.*s", (int)strcspn(typed, "="), typed);
    complete(word, sizeof word);
    const struct flag *flag = flag_named(word);
    if (value)
        value++;
    else if (flag ? flag_takes_next(flag, argv[*at + 1])
                  : takes_next(fio_option_find(word, name), argv[*at + 1]))
        value = argv[++*at];
    if (flag)
        return take_flag(flag, value, arguments, error) ||
               fio_blame(&(struct fio_setting){.name = word, .value = value, .where = "--"}, error);
    if (text_equal(word, "name") && value) {
        if (!fio_reader_begin_section(reader, value, "", error))
            return false;
        if (text_equal(value, "global"))
            return true;
    }
    return fio_reader_add(reader, word, value, "--", error);
}

static bool take_words(int argc, char **argv, struct fio_reader *reader,
                       struct fio_arguments *arguments, struct error *error)
{
    bool options_ended = false;
    for (int at = 1; at < argc; at++) {
        if (options_ended || argv[at][0] != '-' || argv[at][1] == '\0')
            *LIST_ADD(arguments->job_files) = argv[at];
        else if (text_equal(argv[at], "--"))
            options_ended = true;
        else if (!take_option(argv, &at, reader, arguments, error))
            return false;
    }
    return fio_reader_end_section(reader, error);
}

bool fio_arguments_only_ask(const struct fio_arguments *arguments)
{
    return arguments->help || arguments->version || arguments->engine_help ||
           arguments->option_help;
}

bool fio_arguments_parse(int argc, char **argv, struct fio_arguments *arguments,
                         bool with_job_files, struct error *error)
{
    struct fio_reader reader;
    *arguments = (struct fio_arguments){.formats = FIO_NORMAL, .terse_version = 3};
    fio_reader_open(&reader, &arguments->set, NULL);
    bool ok = take_words(argc, argv, &reader, arguments, error);
    reader.only = &arguments->sections;
    FOR_EACH (const char *, path, arguments->job_files)
        ok = ok && (!with_job_files || job_file_read(&reader, *path, error));
    fio_reader_close(&reader);
    if (ok && arguments->show_command && arguments->job_files.count > 1)
        return FAIL(error, ERROR_USAGE, "--showcmd takes one job file");
    if (!ok || fio_arguments_only_ask(arguments) || arguments->set.jobs.count > 0 ||
        (arguments->parse_only && arguments->job_files.count == 0))
        return ok;
    return FAIL(error, ERROR_USAGE, "%s",
                arguments->sections.count > 0 ? "no job has the name that --section gives"
                : arguments->job_files.count > 0
                    ? "there is no job: a job file needs a section other than [global]"
                    : "there is no job: give --name or a job file; see rawio fio --help");
}

void fio_arguments_free(struct fio_arguments *arguments)
{
    fio_job_set_free(&arguments->set);
    request_free(&arguments->request);
    free(arguments->job_files.items);
    free(arguments->sections.items);
    free(arguments->idle_flags.items);
}
