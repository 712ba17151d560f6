#include "suite/accept/forecast.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"

#define SMOOTHING_NS 1e10

static void describe_work(const struct trial *trial, struct buffer *out)
{
    const struct ledger *ledger = trial->ledger;
    char range[96];
    TEXT_FORMAT(range, "%s from offset %" PRIu64, size_label(ledger->range.length).text,
                ledger->range.offset);
    struct label time = duration_label(trial_random_time(trial));
    if (ledger->mode == ACCEPT_FULL)
        buffer_format(out,
                      "probe the capacity; WRITE all %s and read it back (%" PRIu32
                      " pass%s); WRITE at random for %s and check that; run the four speed tests "
                      "for %s each; put back and check what those wrote",
                      range, ledger->passes, ledger->passes == 1 ? "" : "es", time.text,
                      duration_label(trial_speed_time(trial)).text);
    else if (ledger->mode == ACCEPT_QUICK)
        buffer_format(out, "probe the capacity; WRITE samples of %s for %s and read them back",
                      range, time.text);
    else
        buffer_format(out, "read all %s%s, and write nothing", range,
                      ledger->mode == ACCEPT_VERIFY ? ", check it against what accept wrote" : "");
}

void forecast_plan(const struct trial *trial, message_list *plan)
{
    const struct target_facts *facts = &trial->target.facts;
    const struct ledger *ledger = trial->ledger;
    struct buffer text = {0};
    buffer_format(&text, "%s (%s", facts->path, size_label(facts->size_bytes).text);
    if (facts->kind != TARGET_FILE && facts->model[0])
        buffer_format(&text, ", %s", facts->model);
    if (facts->kind != TARGET_FILE && facts->serial[0])
        buffer_format(&text, ", serial %s", facts->serial);
    if (facts->contents[0] && !trial->resumed)
        buffer_format(&text, "; now: %s", facts->contents);
    buffer_add(&text, "): ");
    if (ledger->step == STEP_DONE) {
        buffer_format(&text, "its run finished at %s; only report it", ledger->updated);
    } else {
        if (trial->resumed)
            buffer_format(&text,
                          "resume the run of %s in its %s phase. The whole run: ", ledger->updated,
                          step_names[ledger->step]);
        describe_work(trial, &text);
    }
    message_add(plan, "%s.", text.data);
    buffer_free(&text);
}

/* Random writes are checked, put back and checked again; the window is written and read twice. */
static double timed_seconds_left(const struct trial *trial)
{
    const struct ledger *ledger = trial->ledger;
    double random = seconds_from_ns(trial_random_time(trial));
    double speed = seconds_from_ns(trial_speed_time(trial));
    if (ledger->mode == ACCEPT_QUICK)
        return 2 * random;
    if (ledger->mode != ACCEPT_FULL)
        return 0;
    return 2 * random * ((ledger->step <= STEP_RANDOM) + (ledger->step <= STEP_PUT_BACK)) +
           speed * (SPEED_TESTS * (ledger->step <= STEP_SPEED) + 3);
}

static void measure(struct speedometer *meter, uint64_t moved, uint64_t now)
{
    if (now > meter->at_ns && moved >= meter->moved) {
        double ns = (double)(now - meter->at_ns), rate = (double)(moved - meter->moved) * 1e9 / ns;
        meter->bytes_per_s +=
            (rate - meter->bytes_per_s) * fmin(1, ns / fmin((double)now, SMOOTHING_NS));
    }
    meter->at_ns = now;
    meter->moved = moved;
}

struct progress forecast_progress(const struct trial *trial, struct speedometer *meter,
                                  uint64_t elapsed_ns)
{
    const struct board *board = trial->board;
    const struct ledger *ledger = trial->ledger;
    enum step step = ledger->step;
    struct progress line = {.fraction = NAN, .bytes_per_s = NAN, .iops = NAN, .seconds_left = NAN};
    size_t faults = ledger->faults.count + ledger->slow.count;
    bool over = board->ended || !trial->open;
    TEXT_FORMAT(line.label, "%s %s", trial->id,
                over && step != STEP_DONE ? "stopped" : step_names[step]);
    if (ledger->passes > 1 && (step == STEP_WRITE || step == STEP_VERIFY))
        TEXT_APPEND(line.label, " %" PRIu32 "/%" PRIu32, ledger->pass, ledger->passes);
    if (faults > 0)
        TEXT_APPEND(line.label, " (%zu fault%s)", faults, faults == 1 ? "" : "s");
    if (over)
        return line;

    bool streams = step == STEP_WRITE || step == STEP_VERIFY || step == STEP_SCAN;
    measure(meter, board->moved + board->tally.bytes, elapsed_ns);
    meter->streaming = streams ? meter->bytes_per_s : meter->streaming;
    double due = (double)ledger_bytes_due(ledger);
    double done = fmin(due, (double)(ledger_bytes_written(ledger) + ledger_bytes_read(ledger) +
                                     (streams ? board->tally.bytes : 0)));
    line.fraction = due > 0 ? 0.99 * done / due : NAN;
    line.bytes_per_s = step == STEP_SPEED ? NAN : meter->bytes_per_s;
    line.seconds_left =
        timed_seconds_left(trial) + (done < due ? (due - done) / meter->streaming : 0);
    return line;
}
