/* sweep. It never takes a saved result for a target, whatever consent is given. */
#include "cmd/command.h"
#include "cmd/sweep/rate_search.h"
#include "cmd/sweep/show/sweep_view.h"
#include "cmd/sweep/sweep.h"
#include "import/saved_results.h"

static bool searches(const struct request *request)
{
    FOR_EACH (const struct load_spec, spec, request->loads)
        if (spec->max_p99_ns > 0)
            return true;
    return false;
}

static void mark_searched_loads(struct request *request)
{
    bool searched = searches(request);
    FOR_EACH (struct load_spec, spec, request->loads)
        spec->searched = searched && !spec->joined;
}

static bool command_sweep(const struct request *request, const struct observer *observer,
                          struct document *document, struct error *error)
{
    const char *saved = first_of_kind(request_all_targets(request), true);
    if (saved)
        return FAIL(error, ERROR_USAGE, "%s is a saved result, not a target; rawio report shows it",
                    saved);
    return (searches(request) ? rate_search : sweep)(request, observer, document, error);
}

static const struct option_use uses[] = {
    {"--workers", "worker processes, or a list to try, as 1,4,16"},
    {"--depth", "I/Os in flight for each worker, or a list to try"},
    {"--record", "bytes in each I/O, or a list to try"},
    {"--time", "time for each point (5s)"},
    {"--max-p99", "find the top rate with a p99 latency within this"},
    {0},
};

const struct command sweep_command = {
    .name = "sweep",
    .operands = "TARGET...",
    .summary = "curves over record size, workers or depth",
    .examples = "  rawio sweep -RR -c 4k -p 1 -q 1,4,16,64 /dev/sdb\n"
                "  rawio sweep -RR -c 4k --max-p99 2ms /dev/sdb\n",
    .run = command_sweep,
    .views = {&sweep_view, &limit_view},
    .runs_loads = true,
    .takes_lists = true,
    .uses = uses,
    .after_parsing = mark_searched_loads,
};
