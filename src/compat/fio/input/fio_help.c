#include "compat/fio/input/fio_help.h"

#include <string.h>

#include "compat/fio/input/fio_values.h"
#include "engine/engine.h"

#define PRIORITY_OPTIONS "cmdprio_percentage cmdprio_class cmdprio cmdprio_bssplit "
#define RING_OPTIONS \
    "hipri fixedbufs registerfiles sqthread_poll sqthread_poll_cpu nonvectored force_async "

/* The options that fio lists under an engine, of those that rawio takes. Each ends with a space. */
static const char *const engine_options[][2] = {{"libaio", "userspace_reap " PRIORITY_OPTIONS},
                                                {"pvsync2", "hipri hipri_percentage "},
                                                {"io_uring", RING_OPTIONS PRIORITY_OPTIONS},
                                                {"io_uring_cmd", RING_OPTIONS "cmd_type "}};

static const struct fio_option *option_named(const char *word)
{
    char name[FIO_NAME_LIMIT];
    return fio_option_find(word, name);
}

static void describe_option(const char *name, const struct fio_option *option, struct buffer *out)
{
    buffer_format(out, "%-24s: %s\n", name,
                  option->class == FIO_HONOURED ? "honoured" : "without effect on the work");
}

static void describe_options(const char *names, struct buffer *out)
{
    for (; *names; names += strcspn(names, " ") + 1) {
        char name[FIO_NAME_LIMIT];
        TEXT_FORMAT(name, "%.*s", (int)strcspn(names, " "), names);
        const struct fio_option *option = option_named(name);
        if (option->class != FIO_REFUSED)
            describe_option(name, option, out);
    }
}

bool fio_write_engine_help(const char *name, struct buffer *out, struct error *error)
{
    const struct fio_choice *engines = option_named("ioengine")->choices;
    if (!*name) {
        buffer_add(out, "Available IO engines:\n");
        for (; engines->word; engines++)
            if (engine_exists(engines->value))
                buffer_format(out, "\t%s\n", engines->word);
        return true;
    }
    const struct fio_choice *engine = fio_choice_named(engines, name);
    if (!engine || !engine_exists(engine->value))
        return FAIL(error, ERROR_USAGE, "IO engine %.100s not found", name);
    for (size_t i = 0; i < COUNT_OF(engine_options); i++)
        if (text_equal(engine_options[i][0], name)) {
            describe_options(engine_options[i][1], out);
            return true;
        }
    return FAIL(error, ERROR_USAGE, "IO engine %s has no options", name);
}

bool fio_write_option_help(const char *name, struct buffer *out, struct error *error)
{
    if (!*name || text_equal(name, "all")) {
        struct buffer names = {0};
        fio_option_complete("", &names);
        describe_options(buffer_text(&names), out);
        buffer_free(&names);
        return true;
    }
    const struct fio_option *option = option_named(name);
    if (!option)
        return FAIL(error, ERROR_USAGE, "%.100s: unknown option", name);
    if (option->class == FIO_REFUSED)
        return FAIL(error, ERROR_USAGE, "%s: not supported: %s", name, option->why);
    describe_option(name, option, out);
    for (const struct fio_choice *choice = option->choices; choice && choice->word; choice++)
        buffer_format(out, "%24s: %s\n", choice == option->choices ? "valid values" : "",
                      choice->word);
    return true;
}

static void add_argument(const char *name, const char *value, struct buffer *out)
{
    buffer_format(out, "--%s%s", name, value ? "=" : "");
    if (value)
        buffer_add_shell_word(out, value);
    buffer_add(out, " ");
}

void fio_write_as_arguments(const struct fio_job_set *set, struct buffer *out)
{
    size_t shown = 0;
    buffer_add(out, "fio ");
    FOR_EACH (const struct fio_job, job, set->jobs) {
        if (job > set->jobs.items && shown < job->globals)
            add_argument("name", "global", out);
        for (; shown < job->globals; shown++)
            add_argument(set->globals.items[shown].name, set->globals.items[shown].value, out);
        add_argument("name", job->name, out);
        FOR_EACH (const struct fio_setting, setting, job->settings)
            if (!text_equal(setting->name, "name"))
                add_argument(setting->name, setting->value, out);
    }
    buffer_add(out, "\n");
}
