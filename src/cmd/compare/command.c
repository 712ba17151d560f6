/* compare. It never takes a saved result for a target, whatever consent is given. */
#include <stdlib.h>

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

static bool compare_files(const struct request *request, struct document *document,
                          struct error *error)
{
    size_t count = request->targets.count;
    struct document *files = memory_zeroed(count, sizeof *files);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = load_document(request->targets.items[i], &files[i], error);
    ok = ok && compare_saved(request, files, document, error);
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
    {"--fail-if-slower", .help = "exit 1 if any is slower than the first", AT(fail_if_slower),
     .group = GROUP_COMMAND},
    {0},
};
/* clang-format on */

static const struct option_use uses[] = {
    {.name = "--profile"},
    {.name = "--file-per-worker"},
    {"--time", "time for each round (1s)"},
    {0},
};

const struct command compare_command = {
    .name = "compare",
    .operands = "TARGET|RESULT...",
    .summary = "which is faster, by how much, how surely",
    .examples = "  rawio compare -RR -SR /dev/md0 /dev/md1\n"
                "  rawio compare --fail-if-slower before.json after.json\n",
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
