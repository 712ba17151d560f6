#include "cli/options.h"

#include <assert.h>

#include "base/units.h"
#include "cli/launcher.h"
#include "cli/load_options.h"
#include "load/profile.h"
#include "load/settings.h"
#include "phase/verify/write_history.h"

#define MOST_OPTIONS 256

static bool set_seed(const struct option *option, const char *text, void *object,
                     struct error *error)
{
    ((struct arguments *)object)->request.seed_given = true;
    return option_store(option, text, object, error);
}

static bool set_columns(const struct option *option, const char *text, void *object,
                        struct error *error)
{
    (void)option;
    return metric_list_parse(text, &((struct arguments *)object)->request.columns, error);
}

/* An empty serial is an error: from an unset shell variable it must not mean "any disk". */
static bool set_overwrite(const struct option *option, const char *text, void *object,
                          struct error *error)
{
    ((struct arguments *)object)->request.overwrite |= !text;
    return !text || option_store(option, text, object, error);
}

static const char *const formats[] = {"text", "classic", "json", "csv", "html", NULL};
static const char *const shells[] = {"bash", "zsh", "fish", NULL};

/* clang-format off */
#define AT(name) MEMBER(struct arguments, request.name)
#define RARER_TEST(first, last) .least = (first), (last), .parse = add_test, .scope = FOR_LOADS, \
    .group = GROUP_TESTS
#define TEST(first, last) RARER_TEST(first, last), .is_common = true

/* Those that several commands share, and that describe no load. */
static const struct option options[] = {
    {"--random-read", {"-RR", "-R"}, .help = "random read, varying length", TEST(TEST_RR, TEST_RR)},
    {"--sequential-read", {"-SR", "-r"}, .help = "sequential read, constant length",
     TEST(TEST_SR, TEST_SR)},
    {"--random-write", {"-RW", "-W"}, .help = "random write, varying length", TEST(TEST_RW, TEST_RW)},
    {"--sequential-write", {"-SW", "-w"}, .help = "sequential write, constant length",
     TEST(TEST_SW, TEST_SW)},
    {"--mix", .kind = VALUE_PERCENT, "random, PCT % reads and the rest writes", .parse = add_mix,
     .scope = FOR_LOADS, GROUP_TESTS, .is_common = true},
    {"--random-trim", {"-RT"}, .help = "random trim, varying length", RARER_TEST(TEST_RT, TEST_RT)},
    {"--sequential-trim", {"-ST"}, .help = "sequential trim", RARER_TEST(TEST_ST, TEST_ST)},
    {"--all", {"-a"}, .help = "RR, SR, RW and SW", TEST(TEST_RR, TEST_SW)},
    {"--profile", .kind = VALUE_TEXT, "built-in tests for one question; 'list' shows them",
     AT(profile), .most = 64, .choices = profile_names, .group = GROUP_TESTS, .is_common = true},

    {"--verify-memory", .kind = VALUE_SIZE, "the most memory that --verify may use (1g)",
     AT(verify_memory), .least = 16 * KIB, HISTORY_MOST_BYTES, .scope = FOR_LOADS, GROUP_LOAD},
    {"--seed", .kind = VALUE_COUNT, "repeat a run's offsets and lengths", AT(seed), .parse = set_seed,
     .scope = FOR_LOADS, GROUP_LOAD},

    {"--and", .help = "begin another load, to run at the same time", .parse = join_next_load,
     .scope = FOR_LOADS, GROUP_SEVERAL},
    {"--then", .help = "begin another load, to run afterwards", .parse = begin_next_load,
     .scope = FOR_LOADS, GROUP_SEVERAL},
    {"--jobs", .kind = VALUE_FILE, "take the loads from a fio job file", .parse = name_job_file,
     .scope = FOR_LOADS, GROUP_SEVERAL},
    {"--together", .help = "all targets at once, with a total", AT(together), .group = GROUP_SEVERAL},

    {"--repeat", .kind = VALUE_COUNT, "N runs, with their spread and 95% interval", AT(repeat),
     .least = 1, 10000, .group = GROUP_MEASURING, .needs_profile = true},
    {"--stall", .kind = VALUE_DURATION, "give up on an I/O after this (60s; a flush, 5m)",
     AT(stall_ns), .least = NS_PER_MS, LONGEST_NS, .scope = FOR_LOADS, GROUP_MEASURING},

    {"--overwrite", .kind = VALUE_TEXT, "allow destroying data; with SERIAL, on that disk only",
     AT(overwrite_serials), .most = 256, .parse = set_overwrite, .placeholder = "SERIAL",
     .value_is_optional = true, .scope = FOR_LOADS, GROUP_SAFETY, .is_common = true},
    {"--guard", .kind = VALUE_CHOICE, "what to read before writing: auto, full or samples", AT(guard),
     .choices = guard_reading_names, .placeholder = "HOW", .scope = FOR_LOADS, GROUP_SAFETY},
    {"--read-only", .help = "refuse to write anything", AT(read_only), .scope = FOR_LOADS,
     GROUP_SAFETY, .is_common = true},
    {"--dry-run", .help = "only say what would be read and written", AT(dry_run), .scope = FOR_LOADS,
     GROUP_SAFETY, .is_common = true},

    {"--start-at", .kind = VALUE_TEXT, "start at Unix seconds, 14:30 or +10s", .parse = set_start_at,
     .placeholder = "WHEN", .group = GROUP_HOSTS},
    {"--slice", .kind = VALUE_TEXT, "test part I of N; 'rank' asks mpirun or srun",
     .parse = set_slice, .placeholder = "I/N", .group = GROUP_HOSTS},
    {"--meet", .kind = VALUE_DIRECTORY, "hosts wait for each other here before each test", AT(meet),
     .most = PATH_LIMIT - 128, .group = GROUP_HOSTS},

    {"--id", {"-I"}, VALUE_TEXT, "a name for each target, in order", AT(ids), .most = ID_LIMIT - 1,
     .scope = FOR_LOADS, GROUP_OUTPUT},
    {"--format", .kind = VALUE_CHOICE, "text, classic, json, csv or html", AT(format),
     .choices = formats, .placeholder = "FORMAT", .scope = FOR_ALL, GROUP_OUTPUT, .is_common = true},
    {"--columns", .kind = VALUE_TEXT, "the table's figures: mib_per_s,iops,p50,p999,max",
     .parse = set_columns, .placeholder = "LIST", .scope = FOR_LOADS, GROUP_OUTPUT},
    {"--output", {"-o"}, VALUE_FILE, "also save as .txt, .json, .csv or .html", AT(outputs),
     .most = PATH_LIMIT - 1, .scope = FOR_ALL, GROUP_OUTPUT, .is_common = true},
    {"--log", .kind = VALUE_FILE, "log each interval to a .csv or .jsonl file, or to -", AT(log),
     .most = PATH_LIMIT - 1, .scope = FOR_LOADS, GROUP_OUTPUT},
    {"--interval", .kind = VALUE_DURATION, "the length of the log's intervals (1s)", AT(interval_ns),
     .least = 10 * NS_PER_MS, LONGEST_NS, .scope = FOR_LOADS, GROUP_OUTPUT},
    {"--verbose", {"-v"}, .help = "show more, and each warning in full", AT(verbose), .scope = FOR_ALL, GROUP_OUTPUT,
     .is_common = true},
    {"--quiet", .help = "show no progress", AT(quiet), .scope = FOR_ALL, GROUP_OUTPUT},
    {"--help", {"-h"}, .help = "show this help", MEMBER(struct arguments, help), .scope = FOR_ALL,
     GROUP_OUTPUT},
    {"--version", .help = "show the version", MEMBER(struct arguments, version), .scope = FOR_ALL,
     GROUP_OUTPUT},
    {"--completion", .kind = VALUE_TEXT, "print completions for bash, zsh or fish",
     MEMBER(struct arguments, completion), .most = 16, .choices = shells, .placeholder = "SHELL",
     .group = GROUP_OUTPUT},
    {0},
};
/* clang-format on */

static struct known_option all[MOST_OPTIONS + 1];
static size_t all_count;

static void add(enum option_group group, struct known_option known)
{
    assert(all_count < MOST_OPTIONS);
    if (known.option->name && known.option->group == group)
        all[all_count++] = known;
}

static void add_table(enum option_group group, const struct option *table, enum option_owner owner,
                      const struct command *command)
{
    for (const struct option *option = table; option && option->name; option++)
        add(group, (struct known_option){option, owner, command});
}

/* Each group begins with what it is mostly about. */
static void add_group(enum option_group group)
{
    if (group != GROUP_LOAD)
        add_table(group, options, OWNED_BY_ARGUMENTS, NULL);
    FOR_EACH_SETTING (setting)
        add(group, (struct known_option){&setting->option, OWNED_BY_LOAD, NULL});
    if (group == GROUP_LOAD)
        add_table(group, options, OWNED_BY_ARGUMENTS, NULL);
    FOR_EACH_COMMAND (command)
        add_table(group, command->options, OWNED_BY_COMMAND, command);
}

const struct known_option *known_options(void)
{
    if (all_count == 0)
        for (enum option_group group = 0; group < GROUP_COUNT; group++)
            add_group(group);
    return all;
}

const char *option_help(const struct known_option *known, const struct command *command)
{
    const struct option *option = known->option;
    for (const struct option_use *use = command->uses; use && use->name; use++)
        if (text_equal(use->name, option->name))
            return use->help ? use->help : option->help;
    bool taken = known->command == command || (option->scope == FOR_LOADS && command->runs_loads) ||
                 (option->scope == FOR_ALL && !command->parses_itself);
    return taken ? option->help : NULL;
}

void *option_object(const struct known_option *known, struct arguments *arguments)
{
    return known->owner == OWNED_BY_LOAD      ? &arguments->request.spec
           : known->owner == OWNED_BY_COMMAND ? arguments->request.options
                                              : (void *)arguments;
}
