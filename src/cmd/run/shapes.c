#include "cmd/run/shapes.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/probes.h"

static void set_time(struct phase *phase, uint64_t time_ns)
{
    FOR_EACH (struct phase_job, fitted, *phase)
        fitted->job.load.time_ns = time_ns;
}

static bool probe(struct session *session, struct phase *phase, run_list *histories,
                  double *slowest, struct error *error)
{
    const struct load_spec *spec = phase->items->spec;
    struct result *runs = memory_zeroed(phase->count, sizeof *runs);
    set_time(phase, spec->probe_ns);
    bool ok = session_run(session, phase, load_label(&phase->items->job).text, runs, error);
    set_time(phase, spec->load.time_ns);
    *slowest = INFINITY;
    for (size_t i = 0; ok && i < phase->count; i++) {
        struct run_summary summary = *LIST_ADD(histories[i]) = run_summary_of(&runs[i]);
        *slowest = fmin(*slowest, probe_figure(spec->load.test, &summary));
        job_go_on(&phase->items[i].job, &runs[i]);
        phase->items[i].job.first_record = 0; /* the session knows where the last probe ended */
    }
    results_free(runs, phase->count);
    return ok;
}

bool shapes_probe(struct session *session, struct phase *phases, size_t count,
                  struct phase **chosen, run_list *histories, struct error *error)
{
    double goal = probe_goal(phases->items->spec), *figures = memory_zeroed(count, sizeof *figures);
    size_t tried = 0;
    bool ok;
    session->unlogged = true;
    do {
        ok = probe(session, &phases[tried], histories, &figures[tried], error);
    } while (++tried < count && ok && !probe_suffices(figures[tried - 1], goal));
    *chosen = &phases[probe_choose(figures, tried, goal)];
    session->unlogged = false;
    free(figures);
    return ok;
}

void shapes_plan(const struct session *session, struct phase *phases, size_t count)
{
    const struct load_spec *spec = phases->items->spec;
    for (struct phase *phase = phases; phase < phases + count; phase++) {
        set_time(phase, spec->probe_ns);
        session_plan(session, phase, 1);
    }
    message_add(&session->document->plan,
                "The first of those %zu shapes to pass the promise with room to spare, or else the "
                "best, would then run for %s.",
                count, duration_label(spec->load.time_ns).text);
}
