#include "cmd/accept/progress.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "cmd/accept/disk/read_ahead.h"
#include "cmd/accept/options.h"
#include "target/guard.h"

#define SMOOTHING_NS 1e10

static void describe_work(const struct disk_run *disk, struct buffer *out)
{
    const struct accept_state *state = disk->state;
    char range[96];
    TEXT_FORMAT(range, "%s from offset %" PRIu64, size_label(state->range.length).text,
                state->range.offset);
    struct label time = duration_label(disk_random_time(disk));
    if (state->mode == ACCEPT_FULL)
        buffer_format(out,
                      "probe the capacity; WRITE all %s and read it back (%" PRIu32
                      " pass%s); WRITE at random for %s and check that; run the four speed tests "
                      "for %s each; put back and check what those wrote",
                      range, state->passes, state->passes == 1 ? "" : "es", time.text,
                      duration_label(disk_speed_time(disk)).text);
    else if (state->mode == ACCEPT_QUICK)
        buffer_format(out, "probe the capacity; WRITE samples of %s for %s and read them back",
                      range, time.text);
    else
        buffer_format(out, "read all %s%s, and write nothing", range,
                      state->mode == ACCEPT_VERIFY ? ", check it against what accept wrote" : "");
}

/* Without a pass to write, it is the slots of the random writes and the speed tests' window. */
static void plan_read_ahead(const struct disk_run *disk, message_list *plan)
{
    uint64_t bytes = read_ahead_bytes_due(disk), most = disk->request->spec.max_rate;
    uint64_t ns = READ_AHEAD_FOR_RANDOM * disk_random_time(disk) +
                  (disk->state->mode == ACCEPT_FULL ? disk_speed_time(disk) : 0);
    char amount[64] = "";
    if (bytes > 0) {
        ns = max_u64(guard_reading_ns(&disk->target, bytes), most ? bytes / most * NS_PER_S : 0);
        TEXT_FORMAT(amount, " for %s", size_label(bytes).text);
    }
    message_add(plan,
                "%s: read each place before it is written, and stop at any data. That adds about "
                "%s%s; --overwrite or --guard samples saves that.",
                disk->path, duration_label(ns).text, amount);
}

void accept_plan(const struct disk_run *disk, message_list *plan)
{
    const struct target_facts *facts = &disk->target.facts;
    const struct accept_state *state = disk->state;
    struct buffer text = {0};
    buffer_format(&text, "%s (%s", facts->path, size_label(facts->size_bytes).text);
    if (facts->kind != TARGET_FILE && facts->model[0])
        buffer_format(&text, ", %s", facts->model);
    if (facts->kind != TARGET_FILE && facts->serial[0])
        buffer_format(&text, ", serial %s", facts->serial);
    if (facts->contents[0] && !disk->resumed)
        buffer_format(&text, "; now: %s", facts_contents(facts).text);
    buffer_add(&text, "): ");
    if (state->step == STEP_DONE) {
        buffer_format(&text, "its run finished at %s; only report it", state->updated);
    } else {
        if (disk->resumed)
            buffer_format(&text,
                          "resume the run of %s in its %s phase. The whole run: ", state->updated,
                          step_names[state->step]);
        describe_work(disk, &text);
        if (state->finish > FINISH_KEEP)
            buffer_format(&text, "; if the disk passes, %s the range and check that",
                          state->finish == FINISH_ZERO ? "ZERO" : "TRIM");
    }
    enum self_test_kind self_test = accept_options_of(disk->request)->self_test
                                        ? accept_options_of(disk->request)->self_test
                                        : state->smart.self_test;
    if (self_test != SELF_TEST_NONE && state->step != STEP_DONE)
        buffer_format(&text, "; before and after, the disk's own %s self-test",
                      self_test_kind_names[self_test]);
    message_add(plan, "%s.", text.data);
    if (state->step != STEP_DONE && read_ahead_is_needed(disk))
        plan_read_ahead(disk, plan);
    buffer_free(&text);
}

/* Random writes are checked, put back and checked again; the window is written and read twice. */
static double timed_seconds_left(const struct disk_run *disk)
{
    const struct accept_state *state = disk->state;
    const struct disk_view *view = &disk->view;
    double random = seconds_from_ns(disk_random_time(disk));
    double speed = seconds_from_ns(disk_speed_time(disk));
    if (state->mode == ACCEPT_QUICK)
        return 2 * random;
    if (state->mode != ACCEPT_FULL || view->step == STEP_FINISH)
        return 0;
    return 2 * random * ((view->step <= STEP_RANDOM) + (view->step <= STEP_PUT_BACK)) +
           speed * (SPEED_TESTS * (view->step <= STEP_SPEED) + 3);
}

double accept_seconds_due(const struct disk_run *disk, double bytes_per_s)
{
    const struct accept_state *state = disk->state;
    uint64_t due = state_bytes_due(state), most = disk->request->spec.max_rate;
    double bytes = (double)(due - min_u64(due, disk->view.done) + disk->view.read_ahead_due);
    bytes += state->finish > FINISH_KEEP ? 2.0 * (double)state->range.length : 0;
    return timed_seconds_left(disk) +
           bytes / (most ? fmin(bytes_per_s, (double)most) : bytes_per_s);
}

static void measure(struct rate_meter *meter, uint64_t moved, uint64_t now)
{
    if (now > meter->at_ns && moved >= meter->moved) {
        double ns = (double)(now - meter->at_ns), rate = (double)(moved - meter->moved) * 1e9 / ns;
        meter->bytes_per_s +=
            (rate - meter->bytes_per_s) * fmin(1, ns / fmin((double)now, SMOOTHING_NS));
    }
    meter->at_ns = now;
    meter->moved = moved;
}

/* By bytes where they are known, and otherwise by the time that the step should take. */
static double step_share(const struct disk_run *disk, struct rate_meter *meter, uint64_t moving,
                         uint64_t now)
{
    const struct accept_state *state = disk->state;
    const struct disk_view *view = &disk->view;
    if (meter->steps != view->steps)
        meter->step_began_ns = now;
    meter->steps = view->steps;
    double spent = (double)(now - meter->step_began_ns);
    double through = (double)(view->position + moving) / (double)state->range.length;
    switch (view->step) {
    case STEP_WRITE:
    case STEP_VERIFY:
    case STEP_SCAN:
        return through;
    case STEP_FINISH:
        return view->part > 1 ? 1 : (view->part + through) / 2;
    case STEP_RANDOM:
    case STEP_PUT_BACK:
    case STEP_SAMPLE:
        return spent / (2.0 * (double)disk_random_time(disk));
    case STEP_SPEED:
        return spent / (SPEED_TESTS * (double)disk_speed_time(disk));
    default:
        return NAN;
    }
}

struct progress accept_progress(const struct disk_run *disk, struct rate_meter *meter,
                                uint64_t elapsed_ns)
{
    const struct accept_state *state = disk->state;
    const struct disk_view *view = &disk->view;
    enum step step = view->step;
    struct progress line = {.fraction = NAN, .bytes_per_s = NAN, .iops = NAN, .seconds_left = NAN};
    size_t faults = view->fault_count;
    bool over = view->ended || !disk->open;
    TEXT_FORMAT(line.label, "%s ", disk->id);
    if (view->failed && faults > 0)
        TEXT_APPEND(line.label, "FAIL (%zu fault%s) ", faults, faults == 1 ? "" : "s");
    else if (view->failed)
        TEXT_APPEND(line.label, "FAIL ");
    TEXT_APPEND(line.label, "%s", over && step != STEP_DONE ? "stopped" : step_names[step]);
    if (state->passes > 1 && (step == STEP_WRITE || step == STEP_VERIFY))
        TEXT_APPEND(line.label, " %" PRIu32 "/%" PRIu32, view->pass, state->passes);
    if (over || view->waits)
        return over ? line : view->waiting;

    bool streams = step == STEP_WRITE || step == STEP_VERIFY || step == STEP_SCAN;
    uint64_t moved = disk->shared->moved, moving = view->reading_ahead ? 0 : moved - view->moved;
    double share = step_share(disk, meter, moving, elapsed_ns);
    if (isfinite(share))
        TEXT_APPEND(line.label, " %2.0f%%", floor(100 * fmin(share, 0.99)));
    TEXT_APPEND(line.label, "%s", view->reading_ahead ? " (reading ahead)" : "");
    TEXT_APPEND(line.label, "%s", state->mode == ACCEPT_QUICK ? "" : "  whole run");
    measure(meter, moved, elapsed_ns);
    meter->streaming = streams ? meter->bytes_per_s : meter->streaming;
    double due = (double)state_bytes_due(state);
    double done = fmin(due, (double)(view->done + (streams ? moving : 0)));
    double finishing = state->finish > FINISH_KEEP ? 2.0 * (double)state->range.length : 0;
    due += finishing;
    done += step == STEP_FINISH ? finishing * fmin(share, 1) : 0;
    uint64_t read_ahead = view->reading_ahead ? moved - view->moved : 0;
    double left = due - done + fmax(0, (double)view->read_ahead_due - (double)read_ahead);
    line.fraction = due > 0 ? 0.99 * done / due : NAN;
    line.bytes_per_s = step == STEP_SPEED ? NAN : meter->bytes_per_s;
    line.seconds_left = timed_seconds_left(disk) + (left > 0 ? left / meter->streaming : 0);
    return line;
}

static void say(const struct observer *observer, const struct disk_run *disk, const char *text)
{
    char line[ID_LIMIT + ERROR_MESSAGE_MAX];
    TEXT_FORMAT(line, "%s %s", disk->id, text);
    if (observer && observer->event)
        observer->event(line);
}

/* A fault grows as its neighbours are found, and is logged once. */
static bool is_new_fault(struct disk_log *log, struct fault fault)
{
    for (size_t i = 0; i < log->fault_count; i++)
        if (log->faults[i].offset < fault_end(&fault) && fault.offset < span_end(log->faults[i]))
            return false;
    log->faults[log->fault_count++] = (struct span){fault.offset, fault.length};
    return true;
}

static void log_faults(const struct disk_run *disk, struct disk_log *log,
                       const struct observer *observer)
{
    for (size_t i = 0; i < min_u64(disk->view.fault_count, MOST_FAULTS_SHOWN) &&
                       log->fault_count < MOST_FAULTS_SHOWN;
         i++) {
        struct fault fault = disk->view.faults[i];
        char text[200];
        if (!is_new_fault(log, fault))
            continue;
        TEXT_FORMAT(text, "FAIL %s at offset %" PRIu64 ", %" PRIu64 " bytes%s%.47s%s",
                    fault_kind_names[fault.kind], fault.offset, fault.length,
                    fault.error[0] ? ": " : "", fault.error,
                    log->fault_count == MOST_FAULTS_SHOWN ? "; the report will list the rest" : "");
        say(observer, disk, text);
    }
}

void accept_log_begin(const struct disk_run *disk, struct disk_log *log)
{
    *log = (struct disk_log){.ended = !disk->open};
    FOR_EACH (const struct accept_step, taken, disk->state->steps)
        log->steps += taken->complete;
    log_faults(disk, log, NULL);
}

void accept_log(const struct disk_run *disk, struct disk_log *log, const struct observer *observer)
{
    const struct accept_state *state = disk->state;
    char text[ERROR_MESSAGE_MAX];
    for (; !log->ended && log->steps < disk->view.steps; log->steps++) {
        const struct accept_step *taken = &state->steps.items[log->steps];
        TEXT_FORMAT(text, "begins phase %s", taken->name);
        if (taken->pass > 0 && state->passes > 1)
            TEXT_APPEND(text, " %" PRIu32 "/%" PRIu32, taken->pass, state->passes);
        say(observer, disk, text);
    }
    /* Not before it is saved, so that no break can take back what was said. */
    if (disk->view.failed)
        log_faults(disk, log, observer);
    if (!disk->view.ended || log->ended)
        return;
    log->ended = true;
    TEXT_FORMAT(text, "has stopped: %s", disk->shared->error.message);
    if (disk->view.step == STEP_DONE)
        TEXT_FORMAT(text, "has finished%s", disk->view.failed ? ", and has failed" : "");
    say(observer, disk, text);
}
