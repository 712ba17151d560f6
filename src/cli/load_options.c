#include "cli/load_options.h"

#include "compat/fio/jobs_option.h"
#include "load/settings.h"

#define MOST_LOADS 1024

void load_options_notice(const struct option *option, const char *text, struct arguments *arguments)
{
    struct request *request = &arguments->request;
    const char *name = option->letters[0] ? option->letters[0] : option->name;

    if (!request->first_load_option)
        request->first_load_option = name;
    FOR_EACH (const struct given_option, given, request->given)
        if (given->name == name && given->tests < arguments->tests.count &&
            arguments->tests.count > 1 && text && !text_equal(given->value, text))
            request_note(request,
                         "%s %s holds for all the tests before it too, in place of %s %s. To give "
                         "each test its own options, put --then between them.",
                         name, text, name, given->value);
    *LIST_ADD(request->given) = (struct given_option){name, text, arguments->tests.count};
}

/* Among several tests, an option is for those that it fits. If it fits none, the rules say so. */
static void drop_what_is_for_others(const struct arguments *arguments, struct load_spec *spec)
{
    FOR_EACH (const struct test_choice, other, arguments->tests) {
        if (mix_changes_target(other->mix) && !load_spec_writes(spec))
            load_drop_what(NEEDS_WRITES, spec);
        if (mix_pct(other->mix, IO_WRITE) > 0 && spec->load.mix.trim_pct == 100) {
            spec->load.compressible_pct = 0;
            spec->load.write_sync = WRITE_SYNC_NONE;
        }
        if (!test_is_sequential(other->test) && test_is_sequential(spec->load.test))
            load_drop_what(NEEDS_RANDOM, spec);
        if (test_is_sequential(other->test) && !test_is_sequential(spec->load.test) &&
            spec->load.sequential_pct < 100)
            load_drop_what(NEEDS_SEQUENTIAL, spec);
    }
}

static unsigned times_given(const struct request *request, const char *name)
{
    unsigned times = 0;
    FOR_EACH (const struct given_option, given, request->given)
        times += text_equal(given->name, name);
    return times;
}

/* These would leave no trace in the load_spec, where the other rules look. */
static bool check_given(const struct arguments *arguments, struct error *error)
{
    const struct request *request = &arguments->request;
    bool all_sequential = true;
    FOR_EACH (const struct test_choice, choice, arguments->tests)
        all_sequential &= test_is_sequential(choice->test);
    if (all_sequential && times_given(request, "--random") > 0 &&
        request->spec.load.sequential_pct == 0)
        return FAIL(error, ERROR_USAGE, "--random needs a random test: -RR, -RW or --mix");
    return times_given(request, "--on") <= 1 ||
           FAIL(error, ERROR_USAGE,
                "load %u has --on twice; give each target a load of its own, or name them as the "
                "command's targets",
                arguments->load_count);
}

static bool end_load(struct arguments *arguments, bool next_joins, struct error *error)
{
    struct request *request = &arguments->request;
    struct load_spec *asked = &request->spec;
    size_t tests = arguments->tests.count;
    unsigned number = ++arguments->load_count;
    if (tests == 0)
        return FAIL(error, ERROR_USAGE,
                    "load %u has no test; --and and --then stand between two loads, each with a "
                    "test such as -RR",
                    number);
    if (tests > 1 && (asked->joined || next_joins))
        return FAIL(error, ERROR_USAGE,
                    "load %u has %zu tests; loads joined by --and have one each", number, tests);
    if (!check_given(arguments, error))
        return false;
    FOR_EACH (const struct test_choice, choice, arguments->tests) {
        struct load_spec *spec = LIST_ADD(request->loads);
        *spec = *asked;
        spec->load.test = choice->test;
        spec->load.mix = choice->mix;
        spec->load.each_once = spec->load.passes > 0;
        spec->number = number;
        drop_what_is_for_others(arguments, spec);
    }
    request_own_axes(request, &asked->axes);
    arguments->tests.count = request->given.count = 0;
    *asked = (struct load_spec){.joined = next_joins,
                                .load.time_ns = asked->load.time_ns,
                                .load.warmup_ns = asked->load.warmup_ns};
    return true;
}

static const struct given_option *find_job_file(const struct request *request)
{
    FOR_EACH (const struct given_option, given, request->given)
        if (text_equal(given->name, "--jobs"))
            return given;
    return NULL;
}

static bool next_load(struct arguments *arguments, bool joins, struct error *error)
{
    if (find_job_file(&arguments->request))
        return FAIL(error, ERROR_USAGE, "--jobs gives all the loads");
    return end_load(arguments, joins, error);
}

bool join_next_load(const struct option *option, const char *text, void *object,
                    struct error *error)
{
    (void)option, (void)text;
    return next_load(object, true, error);
}

bool begin_next_load(const struct option *option, const char *text, void *object,
                     struct error *error)
{
    (void)option, (void)text;
    return next_load(object, false, error);
}

/* Loads that their tests do not tell apart are named by their position on the command line. */
static void name_look_alikes(struct request *request)
{
    FOR_EACH (struct load_spec, spec, request->loads)
        FOR_EACH (const struct load_spec, other, request->loads)
            if (!spec->name[0] && other->number != spec->number &&
                other->load.test == spec->load.test)
                TEXT_FORMAT(spec->name, "load%u", spec->number);
}

static bool check_names(const struct request *request, struct error *error)
{
    FOR_EACH (const struct load_spec, spec, request->loads)
        for (const struct load_spec *earlier = request->loads.items; earlier < spec; earlier++)
            if (spec->name[0] && earlier->number != spec->number &&
                text_equal(earlier->name, spec->name))
                return FAIL(error, ERROR_USAGE, "two loads are named '%s'", spec->name);
    return true;
}

bool name_job_file(const struct option *option, const char *text, void *object, struct error *error)
{
    struct arguments *arguments = object;
    load_options_notice(option, text, arguments);
    return (*text && arguments->load_count == 0) ||
           FAIL(error, ERROR_USAGE, "it needs a file, which gives all the loads");
}

bool add_test(const struct option *option, const char *text, void *object, struct error *error)
{
    struct arguments *arguments = object;
    (void)text, (void)error;
    for (uint64_t test = option->least; test <= option->most; test++)
        *LIST_ADD(arguments->tests) =
            (struct test_choice){(enum test)test, load_spec_of((enum test)test).load.mix};
    return true;
}

bool add_mix(const struct option *option, const char *text, void *object, struct error *error)
{
    struct arguments *arguments = object;
    double percent;
    (void)option;
    if (!parse_percent(text, &percent, error) || percent > 100 || percent != (uint32_t)percent)
        return FAIL(error, ERROR_USAGE, "'%s' is not a whole percentage from 0 to 100", text);
    *LIST_ADD(arguments->tests) = (struct test_choice){TEST_MX, mix_of_reads((uint32_t)percent)};
    return true;
}

static bool take_job_file(const struct given_option *file, struct arguments *arguments,
                          struct error *error)
{
    struct request *request = &arguments->request;
    static const char *const allowed[] = {"-t",        "--warmup",     "-s",
                                          "--prefill", "--trim-first", NULL};
    const struct load_spec *own = &request->spec;
    const char *other = arguments->tests.count > 0 ? "a test" : NULL;
    FOR_EACH (const struct given_option, given, request->given)
        if (given != file && text_index(allowed, given->name) < 0)
            other = given->name;
    if (other)
        return FAIL(
            error, ERROR_USAGE,
            "--jobs gives all the loads, and only -t, --warmup and -s change them; leave out %s",
            other);
    if (!fio_jobs_to_loads(file->value, request, error))
        return false;
    FOR_EACH (struct load_spec, spec, request->loads) {
        spec->number = ++arguments->load_count;
        spec->load.time_ns = own->load.time_ns ? own->load.time_ns : spec->load.time_ns;
        spec->load.warmup_ns = own->load.warmup_ns ? own->load.warmup_ns : spec->load.warmup_ns;
        spec->size = own->size.bytes || own->size.percent > 0 ? own->size : spec->size;
        spec->load.seed = request->seed_given ? request->seed + spec->number : spec->load.seed;
        spec->fill = own->fill;
        spec->trim_first = own->trim_first;
    }
    return true;
}

bool load_options_finish(struct arguments *arguments, struct error *error)
{
    struct request *request = &arguments->request;
    const struct given_option *job_file = find_job_file(request);
    if (job_file)
        return take_job_file(job_file, arguments, error);
    request->default_tests = arguments->tests.count == 0 && arguments->load_count == 0;
    if (request->default_tests) {
        *LIST_ADD(arguments->tests) = (struct test_choice){TEST_RR, mix_of_reads(100)};
        *LIST_ADD(arguments->tests) = (struct test_choice){TEST_SR, mix_of_reads(100)};
    }
    if (!end_load(arguments, false, error))
        return false;
    if (request->loads.count > MOST_LOADS)
        return FAIL(error, ERROR_USAGE, "a run takes at most %d tests", MOST_LOADS);
    FOR_EACH (struct load_spec, spec, request->loads) {
        /* A test that is given twice must not retrace its own steps. */
        spec->load.seed = request->seed;
        for (const struct load_spec *earlier = request->loads.items; earlier < spec; earlier++)
            spec->load.seed += earlier->load.test == spec->load.test;
        spec->continues = spec->load.seed != request->seed && !spec->load.passes;
    }
    name_look_alikes(request);
    return check_names(request, error);
}
