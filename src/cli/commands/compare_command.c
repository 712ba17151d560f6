/* compare and sweep. Neither ever takes a saved result for a target, whatever consent is given. */
#include "suite/compare/compare.h"

#include <stdlib.h>

#include "analysis/compare/saved.h"
#include "cli/commands/commands.h"
#include "cli/commands/saved_results.h"
#include "suite/sweep/rate_search.h"
#include "suite/sweep/sweep.h"

/* The first operand that is, or is not, a saved result; or NULL. */
static const char *first_operand(const struct request *request, bool saved)
{
    string_list all = request_all_targets(request);
    const char *found = NULL;
    for (size_t i = 0; !found && i < all.count; i++)
        if (is_saved_result(all.items[i]) == saved)
            found = all.items[i];
    free(all.items);
    return found;
}

static const char *measuring_option(const struct request *request)
{
    const struct {
        bool given;
        const char *name;
    } uses[] = {
        {request->seed_given, "--seed"},         {request->rounds > 0, "--rounds"},
        {request->dry_run, "--dry-run"},         {request->log != NULL, "--log"},
        {request->profile != NULL, "--profile"},
    };
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (uses[i].given)
            return uses[i].name;
    return request->first_load_option;
}

static bool check_saved(const struct request *request, const char *saved, struct error *error)
{
    const char *target = first_operand(request, false), *option = measuring_option(request);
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

bool command_compare(const struct request *request, const struct observer *observer,
                     struct document *document, struct error *error)
{
    const char *saved = first_operand(request, true);
    if (!saved && request->by != BY_AUTO)
        return FAIL(error, ERROR_USAGE, "--by is for saved results, and these are targets");
    if (!saved)
        return compare_live(request, observer, document, error);
    return check_saved(request, saved, error) && compare_files(request, document, error);
}

bool command_sweep(const struct request *request, const struct observer *observer,
                   struct document *document, struct error *error)
{
    const char *saved = first_operand(request, true);
    if (saved)
        return FAIL(error, ERROR_USAGE, "%s is a saved result, not a target; rawio report shows it",
                    saved);
    return (request->searches ? rate_search : sweep)(request, observer, document, error);
}
