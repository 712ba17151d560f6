#include "cmd/compare/live.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/job_difference.h"
#include "analysis/judge.h"
#include "base/random.h"
#include "cmd/compare/judge/pair.h"
#include "cmd/compare/judge/why.h"
#include "cmd/compare/options.h"
#include "session/session.h"

#define DEFAULT_ROUND_NS NS_PER_S

/* One phase on one target. */
struct side {
    struct phase phase;
    struct result *totals; /* for each job */
};

struct live_comparison {
    struct session session;
    load_list loads; /* the request's, each with the length of a round */
    uint64_t rounds;
    struct random random; /* gives each round its seed and its order */
    size_t targets;       /* so many sides for each phase */
    size_t baseline;      /* which of them */
    LIST(struct side) sides;
    pair_list pairs;
};

static bool fit_sides(struct live_comparison *live, struct error *error)
{
    FOR_EACH (const struct load_spec, asked, live->session.request->loads) {
        if (!session_suits(&live->session, asked))
            continue;
        struct load_spec *spec = LIST_ADD(live->loads);
        *spec = *asked;
        if (!spec->load.time_ns && !spec->load.count && !spec->load.passes && !spec->bytes)
            spec->load.time_ns = DEFAULT_ROUND_NS;
    }
    live->session.same_job = true;
    live->session.runs = live->rounds;
    for (size_t first = 0, count; first < live->loads.count; first += count) {
        count = loads_in_phase(&live->loads, first);
        if (!loads_use_command_targets(&live->loads.items[first], count))
            return FAIL(error, ERROR_USAGE,
                        "load %u has --on and runs beside none of the compared targets; join it "
                        "to another with --and",
                        live->loads.items[first].number);
        for (size_t target = 0; target < live->targets; target++) {
            struct side *side = LIST_ADD(live->sides);
            side->totals = memory_zeroed(count, sizeof *side->totals);
            if (!session_fit(&live->session, &live->loads.items[first], count, target, &side->phase,
                             error))
                return false;
        }
    }
    return true;
}

static void shuffle(size_t *order, size_t count, struct random *random)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = (size_t)random_below(random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static bool run_round(struct live_comparison *live, struct side *side, uint64_t round,
                      uint64_t seed, struct error *error)
{
    const struct phase *phase = &side->phase;
    struct result *runs = memory_zeroed(phase->count, sizeof *runs);
    char label[64];
    TEXT_FORMAT(label, "round %" PRIu64 "/%" PRIu64, round + 1, live->rounds);
    for (size_t i = 0; i < phase->count; i++)
        phase->items[i].job.load.seed = seed + i;
    bool ok = session_run(&live->session, phase, label, runs, error);
    for (size_t i = 0; i < phase->count; i++) {
        if (ok || runs[i].ios > 0)
            result_add_run(&side->totals[i], &runs[i]);
        job_go_on(&phase->items[i].job, &runs[i]);
        /* The row keeps the seed that repeats the whole comparison. */
        side->totals[i].job.load.seed = live->session.request->seed;
    }
    results_free(runs, phase->count);
    return ok;
}

static bool run_rounds(struct live_comparison *live, struct side *sides, struct error *error)
{
    size_t *order = memory_zeroed(live->targets, sizeof *order);
    bool ok = true;
    for (uint64_t round = 0; ok && round < live->rounds; round++) {
        uint64_t seed = random_seed_from(random_next(&live->random));
        shuffle(order, live->targets, &live->random);
        for (size_t i = 0; ok && i < live->targets; i++)
            ok = run_round(live, &sides[order[i]], round, seed, error);
    }
    free(order);
    return ok;
}

static void add_pair(struct live_comparison *live, const struct result *baseline,
                     const struct result *other)
{
    if (baseline->samples.count == 0 || other->samples.count == 0)
        return;
    struct pair *pair = pair_add(&live->pairs, baseline, other, BASIS_PAIRED_ROUNDS);
    pair->jobs_differ =
        note_differences(&live->session.document->notes, baseline, baseline->id, other, other->id);
    struct traits ours = traits_of(&baseline->target, ""), theirs = traits_of(&other->target, "");
    comparison_add_differences(&pair->comparison, &ours, &theirs);
}

/* A load on a target of its own only runs alongside: its rows are shown, but not compared. */
static void record_phase(struct live_comparison *live, struct side *sides)
{
    for (size_t target = 0; target < live->targets; target++) {
        uint32_t number = session_number(&live->session, &sides[target].phase);
        for (size_t i = 0; i < sides->phase.count; i++)
            sides[target].totals[i].phase = number;
    }
    for (size_t i = 0; i < sides->phase.count; i++) {
        for (size_t target = 0; target < live->targets; target++) {
            struct result *total = &sides[target].totals[i];
            total->complete = total->samples.count == live->rounds;
            if (total->ios > 0)
                judge_result(total);
        }
        for (size_t target = 0; target < live->targets && !sides->phase.items[i].spec->on; target++)
            if (target != live->baseline)
                add_pair(live, &sides[live->baseline].totals[i], &sides[target].totals[i]);
        for (size_t target = 0; target < live->targets; target++)
            if (sides[target].totals[i].ios > 0)
                document_take_result(live->session.document, &sides[target].totals[i]);
    }
}

/* A phase has all its rounds before the next, so that no read meets what a write just left. */
static bool run_phases(struct live_comparison *live, struct error *error)
{
    bool ok = true;
    for (size_t first = 0; ok && first < live->sides.count; first += live->targets) {
        ok = run_rounds(live, &live->sides.items[first], error);
        record_phase(live, &live->sides.items[first]);
    }
    return ok;
}

/* By its ID, or else by its path. */
static bool find_baseline(const struct request *request, size_t *index, struct error *error)
{
    const char *wanted = compare_options_of(request)->baseline;
    char id[ID_LIMIT], ids[ERROR_MESSAGE_MAX] = "";
    if (!wanted)
        return true;
    for (*index = 0; *index < request->targets.count; ++*index) {
        session_target_id(request, *index, id);
        if (text_equal(id, wanted))
            return true;
        TEXT_APPEND(ids, "%s%s", *ids ? ", " : "", id);
    }
    for (*index = 0; *index < request->targets.count; ++*index)
        if (text_equal(request->targets.items[*index], wanted))
            return true;
    return FAIL(error, ERROR_USAGE, "--baseline: '%s' is not one of the sides: %s", wanted, ids);
}

bool compare_live(const struct request *request, const struct observer *observer,
                  struct document *document, struct error *error)
{
    struct live_comparison live = {
        .rounds = compare_rounds(request),
        .random = random_stream(request->seed, 0),
        .targets = request->targets.count,
    };
    if (live.targets < 2)
        return FAIL(error, ERROR_USAGE,
                    "compare needs two or more targets, of which the first is the baseline");
    if (!find_baseline(request, &live.baseline, error))
        return false;
    bool ok = session_open(&live.session, request, observer, document, error) &&
              fit_sides(&live, error) && session_prepare(&live.session, error);
    if (ok && !request->dry_run)
        ok = run_phases(&live, error);
    pairs_judge(&live.pairs, compare_options_of(request)->margin_pct, document);
    FOR_EACH (struct side, side, live.sides) {
        if (ok && request->dry_run)
            session_plan(&live.session, &side->phase, live.rounds);
        results_free(side->totals, side->phase.count);
        free(side->phase.items);
    }
    free(live.sides.items);
    free(live.loads.items);
    ok = session_close(&live.session, ok, error);
    /* A verdict outranks a failure that came after it. */
    struct error verdict = {0};
    if ((!ok && error->class == ERROR_VERDICT) || !compare_options_of(request)->fail_if_slower)
        return ok;
    if (comparisons_none_slower(document, &verdict))
        return ok && comparisons_leave_no_doubt(document, error);
    if (!ok)
        document_fail(document, error);
    *error = verdict;
    return false;
}
