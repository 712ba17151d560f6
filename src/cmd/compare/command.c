/* compare. It never takes a saved result for a target, whatever consent is given. */
#include <stdlib.h>

#include "base/arith.h"
#include "cmd/command.h"
#include "cmd/compare/judge/saved.h"
#include "cmd/compare/live.h"
#include "cmd/compare/options.h"
#include "cmd/compare/show/compare_view.h"
#include "import/saved_results.h"

static const char *measuring_option(const struct request *request)
{
    const struct {
        bool given;
        const char *name;
    } uses[] = {
        {request->seed_given, "--seed"},
        {compare_options_of(request)->rounds > 0, "--rounds"},
        {request->dry_run, "--dry-run"},
        {request->log != NULL, "--log"},
        {request->profile != NULL, "--profile"},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (uses[i].given)
            return uses[i].name;
    return request->first_load_option;
}

static bool check_saved(const struct request *request, const char *saved, struct error *error)
{
    const char *target = first_of_kind(request_all_targets(request), false),
               *option = measuring_option(request);
    if (target)
        return FAIL(error, ERROR_USAGE,
                    "%s is a saved result, but %s is not one that rawio can read; compare takes "
                    "saved results or targets, not both",
                    saved, target);
    if (option)
        return FAIL(error, ERROR_USAGE, "%s is for measuring, but %s is a saved result", option,
                    saved);
    return true;
}

/* The figures are not this machine's. */
static void take_host(struct document *document, const struct document *files, size_t count)
{
    document->host = files[0].host;
    for (size_t i = 1; i < count; i++)
        if (!text_equal(files[i].host.name, files[0].host.name))
            document->host = (struct host_facts){0};
}

/* Reports of disks hold speed tests too, and these options ask for those. */
static const char *speed_option(const struct request *request)
{
    const struct compare_options *options = compare_options_of(request);
    if (options->by != BY_AUTO)
        return "--by";
    if (options->baseline)
        return "--baseline";
    if (options->fail_if_slower)
        return "--fail-if-slower";
    if (request->ids.count > 0)
        return "-I";
    return request->default_tests ? NULL : "a test's name";
}

/* How many of the reports, from the first on, have what the section is drawn from. */
static size_t count_suitable(const struct section *section, const struct saved_reports *reports)
{
    size_t count = 0;
    while (section->compare && count < reports->count &&
           document_items(&reports->files[count], section->drawn_from).count > 0)
        count++;
    return count;
}

static bool compare_loaded(const struct request *request, const struct document *files,
                           struct document *document, struct error *error)
{
    struct saved_reports reports = {files, request->targets.items, request->targets.count,
                                    compare_options_of(request)->fail_if_worse};
    size_t suitable = 0;
    take_host(document, files, reports.count);
    for (const struct section **section = document_sections; *section; section++) {
        suitable = (size_t)max_u64(suitable, count_suitable(*section, &reports));
        if (suitable == reports.count && reports.count > 1 && !speed_option(request))
            return (*section)->compare(&reports, document, error);
    }
    if (!reports.fail_if_worse)
        return compare_saved(request, files, document, error);
    if (suitable < reports.count)
        return FAIL(error, ERROR_USAGE,
                    "--fail-if-worse is for the JSON reports of accept and verify, and %s holds no "
                    "verdict on a disk",
                    reports.paths[suitable]);
    if (speed_option(request))
        return FAIL(error, ERROR_USAGE, "%s compares speeds, so it cannot go with --fail-if-worse",
                    speed_option(request));
    return FAIL(error, ERROR_USAGE, "--fail-if-worse needs two or more reports of the same disks");
}

static bool compare_files(const struct request *request, struct document *document,
                          struct error *error)
{
    size_t count = request->targets.count;
    struct document *files = memory_zeroed(count, sizeof *files);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = load_document(request->targets.items[i], &files[i], error);
    ok = ok && compare_loaded(request, files, document, error);
    for (size_t i = 0; i < count; i++)
        document_free(&files[i]);
    free(files);
    return ok;
}

static bool command_compare(const struct request *request, const struct observer *observer,
                            struct document *document, struct error *error)
{
    const char *saved = first_of_kind(request_all_targets(request), true);
    if (!saved && compare_options_of(request)->by != BY_AUTO)
        return FAIL(error, ERROR_USAGE, "--by is for saved results, and these are targets");
    if (!saved && compare_options_of(request)->fail_if_worse)
        return FAIL(error, ERROR_USAGE,
                    "--fail-if-worse is for the saved reports of accept, and these are targets");
    if (!saved)
        return compare_live(request, observer, document, error);
    return check_saved(request, saved, error) && compare_files(request, document, error);
}

#define DEFAULT_MARGIN_PCT 2

static void set_defaults(void *options)
{
    ((struct compare_options *)options)->margin_pct = DEFAULT_MARGIN_PCT;
}

static const char *const side_names[] = {"auto", "file", "id", NULL};

/* clang-format off */
#define AT(name) MEMBER(struct compare_options, name)
static const struct option options[] = {
    {"--rounds", .kind = VALUE_COUNT, "rounds for each test (10)", AT(rounds), .least = 2, 10000,
     .group = GROUP_COMMAND},
    {"--margin", .kind = VALUE_PERCENT, "a difference too small to matter (2)", AT(margin_pct),
     .most = 99, .group = GROUP_COMMAND},
    {"--by", .kind = VALUE_CHOICE, "the sides of saved results: each file, or each id", AT(by),
     .choices = side_names, .placeholder = "WHAT", .group = GROUP_COMMAND},
    {"--baseline", .kind = VALUE_TEXT, "what the others are held against (the first)", AT(baseline),
     .most = PATH_LIMIT - 1, .placeholder = "ID", .group = GROUP_COMMAND},
    {"--fail-if-slower", .help = "exit 1 if any is slower than the baseline", AT(fail_if_slower),
     .group = GROUP_COMMAND},
    {"--fail-if-worse", .help = "reports of accept: exit 1 if a disk got worse", AT(fail_if_worse),
     .group = GROUP_COMMAND},
    {0},
};
/* clang-format on */

static const struct option_use uses[] = {
    {.name = "--profile"},
    {.name = "--file-per-worker"},
    {.name = "--file-count"},
    {"--time", "time for each round (1s)"},
    {0},
};

const struct command compare_command = {
    .name = "compare",
    .operands = "TARGET|RESULT...",
    .summary = "which is faster, by how much, how surely",
    .examples = "  rawio compare -RR -SR /dev/md0 /dev/md1\n"
                "  rawio compare --fail-if-slower before.json after.json\n"
                "  rawio compare --fail-if-worse may.json november.json\n",
    .run = command_compare,
    .views = {&compare_view},
    .runs_loads = true,
    .uses = uses,
    .options = options,
    .options_size = sizeof(struct compare_options),
    .heading = "Comparing",
    .set_defaults = set_defaults,
    .rounds = compare_rounds,
};
