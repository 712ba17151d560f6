/* Runs a disk's own test, under --self-test. */
#include "base/clock.h"
#include "base/units.h"
#include "cmd/accept/disk/checkpoint.h"
#include "cmd/accept/disk/steps.h"
#include "cmd/accept/smart/smartctl.h"
#include "process/interrupt.h"

#define MOST_STARTS 3
#define MOST_SILENT_READINGS 40 /* about half a minute of them, just after the start */
#define SHORT_LIMIT_NS (3600 * NS_PER_S)
#define LONG_LIMIT_NS (96 * SHORT_LIMIT_NS)

static bool is_running(const struct self_test_log *log)
{
    return log->latest.outcome == SELF_TEST_RUNNING;
}

/* An earlier test's result must not pass for this one's. */
static bool has_new_result(const struct self_test_log *log, const struct self_test *test,
                           bool seen_running)
{
    return !is_running(log) && log->latest.outcome != SELF_TEST_NOT_RUN &&
           (log->readable ? log->checksum != test->log_checksum : seen_running);
}

static void save_progress(struct disk_run *disk, struct self_test *test)
{
    uint64_t now = clock_now();
    test->seconds += seconds_from_ns(now - disk->accounted_to);
    disk->accounted_to = now;
    disk_checkpoint(disk);
}

static bool check_time(const struct disk_run *disk, uint64_t since, struct error *error)
{
    uint64_t limit =
        disk->state->smart.self_test == SELF_TEST_SHORT ? SHORT_LIMIT_NS : LONG_LIMIT_NS;
    return clock_now() - since < limit ||
           FAIL(error, ERROR_FAILED, "it has not ended in %s", duration_label(limit).text);
}

/* Follows the test until it ends, or the disk has shown no sign of it for so many readings. */
static bool follow(struct disk_run *disk, struct self_test *test, unsigned most_silent,
                   struct error *error)
{
    uint64_t since = clock_now();
    bool seen_running = false;
    for (unsigned silent = 0; silent < most_silent;) {
        if (!smart_wait(since, error) || !check_time(disk, since, error))
            return false;
        struct self_test_log log = disk_read_smart(disk, false);
        if (has_new_result(&log, test, seen_running)) {
            test->outcome = log.latest.outcome;
            test->progress_pct = 0;
            TEXT_COPY(test->message, log.latest.message);
            return true;
        }
        seen_running |= is_running(&log);
        silent = is_running(&log) ? 0 : silent + 1;
        if (is_running(&log))
            test->progress_pct = log.latest.progress_pct;
        save_progress(disk, test);
    }
    test->outcome = SELF_TEST_NOT_RUN;
    return true;
}

/* A test that somebody else started is left to end first. */
static bool start(struct disk_run *disk, struct self_test *test, struct error *error)
{
    const struct smart_record *record = &disk->state->smart;
    uint64_t since = clock_now();
    struct self_test_log log;
    while (log = disk_read_smart(disk, false), is_running(&log))
        if (!smart_wait(since, error) || !check_time(disk, since, error))
            return false;
    if (log.absence[0])
        return FAIL(error, ERROR_FAILED, "there is no SMART reading: %s", log.absence);
    if (log.obstacle[0])
        return FAIL(error, ERROR_FAILED, "%s", log.obstacle);
    if (!smartctl_start_self_test(&disk->target.facts, record->device, record->self_test, error))
        return false;
    *test = (struct self_test){
        .outcome = SELF_TEST_RUNNING, .seconds = test->seconds, .log_checksum = log.checksum};
    save_progress(disk, test);
    return true;
}

static bool run_to_end(struct disk_run *disk, struct self_test *test, struct error *error)
{
    const struct smart *first = &disk->state->smart_before;
    /* The test waits for the probe's marks, since a resume knows the disk by them. */
    if (disk->state->step == STEP_PROBE)
        return first->available ||
               FAIL(error, ERROR_FAILED, "there is no SMART reading: %s", first->absence);
    if (test->outcome == SELF_TEST_RUNNING && !follow(disk, test, 2, error))
        return false;
    for (int starts = 0; test->outcome != SELF_TEST_PASSED && test->outcome != SELF_TEST_FAILED;
         starts++) {
        if (starts == MOST_STARTS)
            return FAIL(error, ERROR_FAILED, "it was aborted %d times (%s)", starts, test->message);
        if (!start(disk, test, error) || !follow(disk, test, MOST_SILENT_READINGS, error))
            return false;
        if (test->outcome == SELF_TEST_NOT_RUN)
            return FAIL(error, ERROR_FAILED, "smartctl shows no result of it");
    }
    return true;
}

bool disk_self_test(struct disk_run *disk, struct self_test *test, struct error *error)
{
    struct smart_record *record = &disk->state->smart;
    if (record->self_test == SELF_TEST_NONE || test->outcome == SELF_TEST_PASSED ||
        test->outcome == SELF_TEST_FAILED)
        return true;
    disk_checkpoint(disk);
    bool ok = run_to_end(disk, test, error);
    save_progress(disk, test);
    if (ok || interrupt_pending())
        return ok;
    error_prefix(error,
                 "cannot run the %s self-test of %s: ", self_test_kind_names[record->self_test],
                 disk->path);
    /* It is asked for again only by a command that has the option, so that the run can go on. */
    record->self_test = SELF_TEST_NONE;
    test->outcome = SELF_TEST_ABORTED;
    TEXT_COPY(test->message, error->message);
    return false;
}
