#include "cmd/sweep/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/judge.h"
#include "base/random.h"
#include "cmd/sweep/judge/knees.h"
#include "session/session.h"

#define MOST_POINTS 4096
#define USUAL_COUNTS 7  /* 1 to 64 */
#define USUAL_RECORDS 9 /* 4k to 1m */

/* One load on one target: a phase for each point, in load_order(). Joined loads are background. */
struct sweep_curve {
    LIST(struct phase) points;
};

typedef LIST(struct sweep_curve) curve_list;

/* The values to sweep. The lists may point into the arrays here. */
struct grid {
    struct load_axes axes;
    uint64_t counts[USUAL_COUNTS];
    struct record_sizes records[USUAL_RECORDS];
};

static size_t choices(size_t listed)
{
    return listed ? listed : 1;
}

static uint64_t count_points(const struct load_axes *axes)
{
    return (uint64_t)choices(axes->records.count) * choices(axes->workers.count) *
           choices(axes->depths.count);
}

static void use_usual_records(struct grid *grid, const struct target_facts *facts, uint64_t range)
{
    size_t count = 0;
    for (unsigned i = 0; i < USUAL_RECORDS; i++) {
        uint64_t size = round_up(4 * KIB, facts->logical_block) << i;
        if (i == 0 || (size <= range && (facts->max_transfer == 0 || size <= facts->max_transfer)))
            grid->records[count++] = (struct record_sizes){.min = size, .max = size};
    }
    grid->axes.records.items = grid->records;
    grid->axes.records.count = count;
}

/* With no list given, the first of the test's natural axes that no option has fixed is swept. */
static void make_grid(struct grid *grid, const struct load_spec *spec,
                      const struct session_target *tested)
{
    struct load_axes *axes = &grid->axes;
    *axes = spec->axes;
    for (unsigned i = 0; i < USUAL_COUNTS; i++)
        grid->counts[i] = UINT64_C(1) << i;
    if (count_points(axes) == 1) {
        if (!spec->records.max &&
            (test_is_sequential(spec->load.test) || (spec->load.workers && spec->load.depth)))
            use_usual_records(grid, &tested->target->facts, used_range_of(tested, spec)->size);
        else if (!spec->load.workers)
            axes->workers = (number_list){grid->counts, USUAL_COUNTS};
        else
            axes->depths = (number_list){grid->counts, USUAL_COUNTS};
    }
    /* Eight workers would start a curve over depth beyond the knee of most disks. */
    if (axes->depths.count > 1 && axes->workers.count == 0 && !spec->load.workers)
        axes->workers = (number_list){grid->counts, 1};
}

static struct load_spec grid_point(const struct grid *grid, struct load_spec spec, size_t index)
{
    const struct load_axes *axes = &grid->axes;
    size_t depths = choices(axes->depths.count), workers = choices(axes->workers.count);
    if (axes->depths.count)
        spec.load.depth = (uint32_t)axes->depths.items[index % depths];
    if (axes->workers.count)
        spec.load.workers = (uint32_t)axes->workers.items[index / depths % workers];
    if (axes->records.count)
        spec.records = axes->records.items[index / depths / workers];
    return spec;
}

static void insert_point(struct sweep_curve *curve, struct phase point)
{
    FOR_EACH (const struct phase, earlier, curve->points)
        if (load_order(&earlier->items->job, &point.items->job) == 0) {
            free(point.items);
            return;
        }
    struct phase *where = LIST_ADD(curve->points);
    for (; where > curve->points.items && load_order(&where[-1].items->job, &point.items->job) > 0;
         where--)
        where[0] = where[-1];
    *where = point;
}

static bool make_curve(const struct session *session, const struct load_spec *loads, size_t count,
                       size_t target, struct sweep_curve *curve, struct error *error)
{
    struct load_spec *specs =
        memcpy(memory_zeroed(count, sizeof *specs), loads, count * sizeof *specs);
    struct grid grid;
    bool ok = true;
    make_grid(&grid, loads, session_target_for(session, loads, target));
    for (size_t i = 0; ok && i < count_points(&grid.axes); i++) {
        struct phase point;
        *specs = grid_point(&grid, *loads, i);
        ok = session_fit(session, specs, count, target, &point, error);
        for (size_t job = 0; job < point.count; job++)
            point.items[job].spec = &loads[job];
        insert_point(curve, point);
    }
    free(specs);
    return ok;
}

static bool make_curves(const struct session *session, curve_list *curves, struct error *error)
{
    const struct request *request = session->request;
    for (size_t first = 0, count; first < request->loads.count; first += count) {
        const struct load_spec *loads = &request->loads.items[first];
        count = loads_in_phase(&request->loads, first);
        size_t turns = loads_use_command_targets(loads, count) ? request->targets.count : 1;
        for (size_t target = 0; target < turns; target++)
            if (!make_curve(session, loads, count, target, LIST_ADD(*curves), error))
                return false;
    }
    return true;
}

/* The background's rows are kept apart, so that a curve's rows follow each other. */
static bool run_point(struct session *session, struct phase *point, uint64_t *position,
                      struct document *background, struct error *error)
{
    struct job *job = &point->items->job;
    struct result *results = memory_zeroed(point->count, sizeof *results);
    uint32_t number = session_number(session, point);
    job_take_up(job, *position);
    bool ok = session_run(session, point, load_label(job).text, results, error);
    *position = results->next_record * job->record_max;
    for (size_t i = 0; i < point->count; i++)
        if (ok || results[i].ios > 0) {
            results[i].phase = number;
            judge_result(&results[i]);
            document_take_result(i == 0 ? session->document : background, &results[i]);
        }
    results_free(results, point->count);
    return ok;
}

/* Every point meets new blocks, so that no drive's cache answers for the one before. */
static bool run_curve(struct session *session, struct sweep_curve *curve, uint64_t stream,
                      struct error *error)
{
    struct document *document = session->document, background = {0};
    struct random random = random_stream(session->request->seed, stream);
    size_t first = document->results.count;
    uint64_t position = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < curve->points.count; i++) {
        /* The first row keeps the seed that repeats the whole sweep. */
        FOR_EACH (struct phase_job, fitted, curve->points.items[i])
            if (document->results.count > 0)
                fitted->job.load.seed = random_seed_from(random_next(&random));
        ok = run_point(session, &curve->points.items[i], &position, &background, error);
    }
    if (ok)
        knees_find(document->results.items + first, curve->points.count, document);
    FOR_EACH (struct result, result, background.results)
        document_take_result(document, result);
    document_free(&background);
    return ok;
}

static bool check_points(const struct request *request, struct error *error)
{
    double all = 0;
    FOR_EACH (const struct load_spec, spec, request->loads) {
        uint64_t points = count_points(&spec->axes);
        if (spec->joined)
            continue;
        if (points == 1 && spec->records.max && spec->load.workers && spec->load.depth)
            return FAIL(error, ERROR_USAGE,
                        "nothing to sweep: give -c, -p or -q a list, such as -q 1,4,16,64");
        all += (double)(points == 1 ? USUAL_RECORDS : points) *
               (double)(spec->on ? 1 : request->targets.count);
    }
    return all <= MOST_POINTS ||
           FAIL(error, ERROR_USAGE,
                "a sweep takes at most %d points over all tests and targets; shorten the lists",
                MOST_POINTS);
}

bool sweep(const struct request *request, const struct observer *observer,
           struct document *document, struct error *error)
{
    if (!check_points(request, error))
        return false;
    struct session session;
    curve_list curves = {0};
    bool ok = session_open(&session, request, observer, document, error) &&
              make_curves(&session, &curves, error) && session_prepare(&session, error);
    for (size_t i = 0; i < curves.count; i++) {
        struct sweep_curve *curve = &curves.items[i];
        if (ok && !request->dry_run)
            ok = run_curve(&session, curve, i, error);
        FOR_EACH (const struct phase, point, curve->points) {
            if (ok && request->dry_run)
                session_plan(&session, point, 1);
            free(point->items);
        }
        free(curve->points.items);
    }
    free(curves.items);
    return session_close(&session, ok, error);
}
