#include "cmd/run/rounds.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/total.h"
#include "base/stats.h"
#include "cmd/run/options.h"

size_t phase_load_jobs(const struct phase *phase, size_t first)
{
    size_t count = 1;
    while (first + count < phase->count &&
           phase->items[first + count].spec == phase->items[first].spec)
        count++;
    return count;
}

size_t phase_rows(const struct phase *phase)
{
    size_t rows = phase->count;
    for (size_t first = 0; first < phase->count; first += phase_load_jobs(phase, first))
        rows += phase_load_jobs(phase, first) > 1;
    return rows;
}

size_t phases_rows(const struct phase *phases, size_t count)
{
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += phase_rows(&phases[i]);
    return rows;
}

static bool run_round(struct session *session, struct phase *phase, const char *label,
                      struct result *rows, struct error *error)
{
    bool ok = session_run(session, phase, label, rows, error);
    const struct result **each = memory_zeroed(phase->count, sizeof(void *));
    for (size_t i = 0; i < phase->count; i++) {
        job_go_on(&phase->items[i].job, &rows[i]);
        each[i] = &rows[i];
    }
    struct result *total = rows + phase->count;
    for (size_t first = 0, count; first < phase->count; first += count)
        if ((count = phase_load_jobs(phase, first)) > 1)
            *total++ = total_of(each + first, count);
    free(each);
    return ok;
}

static bool run_repeats(struct session *session, struct phase *phase, const char *prefix,
                        struct result *rows, struct error *error)
{
    uint64_t repeats = session->request->repeat;
    size_t count = phase_rows(phase);
    bool ok = true;
    for (uint64_t i = 1; ok && i <= repeats; i++) {
        struct result *run = memory_zeroed(count, sizeof *run);
        char label[64];
        TEXT_FORMAT(label, "%s%srun %" PRIu64 "/%" PRIu64, prefix ? prefix : "", prefix ? " " : "",
                    i, repeats);
        ok = run_round(session, phase, label, run, error);
        for (size_t row = 0; row < count; row++)
            result_add_run(&rows[row], &run[row]);
        results_free(run, count);
    }
    return ok;
}

struct rounds {
    struct result *of[MOST_STEADY_ROUNDS]; /* each has a result for every row */
    uint32_t count;
    uint32_t judged; /* a round that was cut short decides nothing */
};

static struct steady judge_steady(const struct rounds *rounds, size_t row)
{
    struct steady steady = {0};
    double rates[STEADY_WINDOW];
    if (rounds->judged < STEADY_WINDOW)
        return steady;
    for (uint32_t i = 0; i < STEADY_WINDOW; i++)
        rates[i] = rounds->of[rounds->judged - STEADY_WINDOW + i][row].kib_per_s;
    steady.rounds = rounds->judged;
    steady.met = is_steady(rates, &steady.range_pct, &steady.slope_pct);
    return steady;
}

/* The figures are those of the last five rounds; the time series is that of all. */
static void pool_rounds(const struct rounds *rounds, size_t row, struct result *total)
{
    struct series whole = {0};
    for (uint32_t i = 0; i < rounds->count; i++) {
        series_append(&whole, &rounds->of[i][row].series);
        if (i + STEADY_WINDOW >= rounds->count)
            result_add_run(total, &rounds->of[i][row]);
    }
    schema_free(&series_schema, &total->series);
    total->series = whole;
    for (uint32_t i = 0; i < rounds->judged; i++)
        *LIST_ADD(total->history) = run_summary_of(&rounds->of[i][row]);
    total->steady = judge_steady(rounds, row);
    total->job = rounds->of[0][row].job;
    total->started_unix_us = rounds->of[0][row].started_unix_us;
}

static bool are_steady(const struct rounds *rounds, const struct phase *phases, size_t count)
{
    bool any_tracked = false, tracked_met = true, all_met = true;
    for (size_t i = 0, first = 0; i < count; first += phase_rows(&phases[i++]))
        for (size_t job = 0; job < phases[i].count; job++) {
            bool met = judge_steady(rounds, first + job).met,
                 tracked = phases[i].items[job].spec->tracked;
            any_tracked |= tracked;
            tracked_met &= met || !tracked;
            all_met &= met;
        }
    return any_tracked ? tracked_met : all_met;
}

bool run_until_steady(struct session *session, struct phase *phases, size_t count,
                      const char *prefix, struct result *rows, struct error *error)
{
    struct rounds rounds = {0};
    size_t row_count = phases_rows(phases, count);
    bool ok = true;
    do {
        struct result *run = rounds.of[rounds.count++] = memory_zeroed(row_count, sizeof *run);
        char label[64];
        TEXT_FORMAT(label, "%s%sround %" PRIu32, prefix ? prefix : "", prefix ? " " : "",
                    rounds.count);
        for (size_t i = 0; ok && i < count; run += phase_rows(&phases[i++]))
            ok = run_round(session, &phases[i], label, run, error);
        rounds.judged += ok;
    } while (ok && !are_steady(&rounds, phases, count) && rounds.count < MOST_STEADY_ROUNDS);
    for (size_t row = 0; row < row_count; row++)
        pool_rounds(&rounds, row, &rows[row]);
    for (uint32_t i = 0; i < rounds.count; i++)
        results_free(rounds.of[i], row_count);
    return ok;
}

bool run_rounds(struct session *session, struct phase *phase, const char *label,
                struct result *rows, struct error *error)
{
    const struct request *request = session->request;
    return run_options_of(request)->steady ? run_until_steady(session, phase, 1, label, rows, error)
           : request->repeat > 1           ? run_repeats(session, phase, label, rows, error)
                                           : run_round(session, phase, label, rows, error);
}
