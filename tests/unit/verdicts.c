/* Verdicts from made-up figures: no disk and no clock. */
#include "cmd/accept/judge/verdict.h"

#include "base/random.h"
#include "base/units.h"
#include "check.h"
#include "cmd/accept/disk/sharing.h"
#include "cmd/accept/judge/counterfeit.h"
#include "cmd/accept/judge/fail_on.h"
#include "cmd/accept/judge/read_latency.h"

#include <errno.h>

static struct bound_state bound;
static struct acceptance found;

static struct accept_state *finished_run(void)
{
    state_bind(&bound, &(struct accept_state){.mode = ACCEPT_FULL,
                                              .passes = 1,
                                              .pass = 1,
                                              .step = STEP_DONE,
                                              .range = {0, GIB},
                                              .target = {.size_bytes = GIB, .logical_block = 512}});
    return &bound.state;
}

static enum verdict judged(const struct accept_state *state)
{
    schema_free(&acceptance_schema, &found);
    verdict_judge(state, (struct ending){0}, &found);
    fail_on_apply(state->fail_on, &found);
    return found.verdict;
}

static bool warns(const struct accept_state *state, const char *code)
{
    judged(state);
    return warning_find(&found.warnings, code) != NULL;
}

static void only_a_whole_clean_run_passes(void)
{
    struct accept_state *state = finished_run();
    CHECK_EQUAL(judged(state), VERDICT_PASS);
    CHECK_CONTAINS(found.blind_spots.items[0].message, "power cut");
    state->mode = ACCEPT_READ_ONLY;
    CHECK_EQUAL(judged(state), VERDICT_NO_FAULT_FOUND);
    state->step = STEP_SCAN;
    CHECK_EQUAL(judged(state), VERDICT_INCOMPLETE);
    faults_add(&state->faults, (struct fault){.offset = MIB, .length = 512});
    CHECK_EQUAL(judged(state), VERDICT_FAIL);
}

static void one_incident_warns_and_two_fail(void)
{
    struct accept_state *state = finished_run();
    state->incidents.count = 1;
    CHECK(warns(state, "incident") && found.verdict == VERDICT_PASS);
    state->incidents.count = 2;
    CHECK_EQUAL(judged(state), VERDICT_FAIL);
    CHECK_EQUAL(found.incidents.count, 2);
}

static void a_fail_outlasts_its_cause(void)
{
    struct accept_state *state = finished_run();
    verdict_keep_failure(state, state);
    CHECK_EQUAL(judged(state), VERDICT_PASS);
    state->step = STEP_SPEED;
    state->incidents.count = 1;
    TEXT_COPY(state->fail_on, "any");
    verdict_keep_failure(state, state);
    state->fail_on[0] = '\0';
    state->step = STEP_DONE;
    CHECK_EQUAL(judged(state), VERDICT_FAIL);
    CHECK_CONTAINS(found.reasons.items[0].message, "warning incident");
}

static void only_what_cannot_change_is_announced(void)
{
    struct accept_state *state = finished_run();
    state->step = STEP_VERIFY;
    state->smart_before = state->smart_after = (struct smart){.available = true};
    state->smart_after.pending = 1;
    CHECK(judged(state) == VERDICT_FAIL && !verdict_is_settled(state));
    state->smart_after.health = SMART_FAILED;
    CHECK(verdict_is_settled(state));
}

static void fail_on_waits_for_pending_sectors_to_be_written(void)
{
    struct accept_state *state = finished_run();
    state->smart_before = smart_absent("");
    state->smart_before.available = true;
    state->smart_before.pending = 8;
    state->smart_after = state->smart_before;
    TEXT_COPY(state->fail_on, "any");
    state->mode = ACCEPT_READ_ONLY;
    CHECK_EQUAL(judged(state), VERDICT_FAIL);
    state->mode = ACCEPT_FULL;
    state->step = STEP_WRITE;
    CHECK(warns(state, "pending") && found.verdict == VERDICT_INCOMPLETE);
    verdict_keep_failure(state, state);
    state->step = STEP_DONE;
    state->smart_after.pending = 0;
    CHECK_EQUAL(judged(state), VERDICT_PASS);
}

static void any_leaves_out_the_hosts_warnings(void)
{
    struct accept_state *state = finished_run();
    TEXT_COPY(state->target.memory, "it lies on tmpfs");
    TEXT_COPY(state->fail_on, "any");
    CHECK(verdict_would_pass(state));
    TEXT_COPY(state->fail_on, "hot,cached");
    CHECK(!verdict_would_pass(state));
}

static void a_loss_in_a_break_is_a_counterfeit_only_if_it_comes_again(void)
{
    struct accept_state *state = finished_run();
    faults_add(&state->faults,
               (struct fault){
                   .kind = FAULT_STALE, .offset = GIB / 2, .length = GIB / 2, .after_break = true});
    CHECK_EQUAL(counterfeit_from_faults(state).kind, COUNTERFEIT_NONE);
    CHECK_EQUAL(judged(state), VERDICT_FAIL);
    CHECK_CONTAINS(found.reasons.items[1].message, "lost flushed data: 512 MiB");
    state->loses_again = true;
    CHECK_EQUAL(counterfeit_from_faults(state).real_bytes, GIB / 2);
}

static void a_half_written_disk_fails_only_for_what_no_missing_write_explains(void)
{
    struct accept_state *state = finished_run();
    state->mode = ACCEPT_VERIFY;
    faults_add(&state->faults, (struct fault){.kind = FAULT_STALE, .offset = MIB, .length = MIB});
    faults_add(&state->faults,
               (struct fault){.kind = FAULT_CORRUPT, .offset = 512, .length = 512, .bits = 1024});
    CHECK_EQUAL(judged(state), VERDICT_FAIL);
    state->half_written = true;
    CHECK_EQUAL(judged(state), VERDICT_INCOMPLETE);
    faults_add(&state->faults,
               (struct fault){.kind = FAULT_CORRUPT, .offset = 4096, .length = 512, .bits = 20});
    CHECK_EQUAL(judged(state), VERDICT_FAIL);
    CHECK_EQUAL(found.faults.count, 1);
}

static struct transfer at_rate(double mib_per_s, uint64_t seconds)
{
    return (struct transfer){(uint64_t)(mib_per_s * (double)(seconds * MIB)), seconds * NS_PER_S,
                             1};
}

static void a_late_collapse_is_seen_and_one_pause_is_not(void)
{
    struct accept_state *state = finished_run();
    state->random_early = at_rate(100, 75);
    state->random_late = at_rate(0.2 * 100 + 0.8 * 10, 150); /* it fell at 60% */
    state->random_last = state->random_before_last = at_rate(10, 9);
    CHECK(warns(state, "random-write-collapse"));
    CHECK_CONTAINS(found.warnings.items[0].message, "from 100 MiB/s to 10");
    state->random_late = at_rate(95, 150);
    state->random_before_last = at_rate(100, 9);
    CHECK(!warns(state, "random-write-collapse"));
}

static uint64_t limit_for(uint64_t usual_ns)
{
    static struct histogram reads;
    struct accept_state *state = finished_run();
    reads = (struct histogram){0};
    histogram_add_many(&reads, usual_ns, 1000);
    histogram_add_many(&reads, 3500 * NS_PER_MS, 10);
    read_latency_add(&state->read_latency, &reads);
    CHECK_EQUAL(state->read_latency.items[LATENCY_CLASSES - 2].reads, 10);
    return read_latency_limit(&state->read_latency);
}

static void a_weak_sector_is_slow_in_itself_and_among_the_rest(void)
{
    CHECK_EQUAL(limit_for(8 * NS_PER_MS), 500 * NS_PER_MS);
    CHECK_EQUAL(limit_for(210 * NS_PER_MS), 2 * NS_PER_S);
}

static double between(struct random *random, double least, double most)
{
    return least + (most - least) * (double)random_below(random, 1000) / 1000;
}

/* Zones that step down to half the speed, a tenth of jitter, and random writes that fill a cache.
 */
static void a_hundred_sound_hard_disks_raise_no_warning(void)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct random random = random_stream(seed, 0);
        struct accept_state *state = finished_run();
        double outer = between(&random, 120, 290), slope = between(&random, 0.35, 0.55);
        for (size_t i = 0; i < MOST_REGIONS; i++) {
            double rate = outer * (1 - slope * (double)(i - i % 8) / MOST_REGIONS);
            state->write_regions.items[i] = at_rate(rate * between(&random, 0.9, 1.1), 600);
            state->read_regions.items[i] = at_rate(rate * between(&random, 0.9, 1.1), 600);
        }
        double seeking = between(&random, 6, 25);
        state->random_early = at_rate(seeking * between(&random, 1, 1.8), 75);
        state->random_late = at_rate(seeking, 150);
        state->random_before_last = at_rate(seeking * between(&random, 0.7, 1.3), 9);
        state->random_last = at_rate(seeking * between(&random, 0.1, 1.3), 9);
        CHECK_EQUAL(judged(state), VERDICT_PASS);
        CHECK_EQUAL(found.warnings.count, 0);
        CHECK_EQUAL(found.regions.count, MOST_REGIONS);
    }
}

static void only_the_mediums_errors_blame_the_disk(void)
{
    static const int32_t blaming[] = {-EIO, -EILSEQ, IO_DEVICE_STATUS - 0x4281};
    static const int32_t others[] = {-ECANCELED,
                                     -ENOSPC,
                                     -ENOLINK,
                                     -ETIMEDOUT,
                                     -ENOMEM,
                                     -EBUSY,
                                     IO_DEVICE_STATUS - 0x2,
                                     IO_DEVICE_STATUS - 0x370};
    for (size_t i = 0; i < COUNT_OF(blaming); i++)
        CHECK(result_blames_medium(blaming[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        CHECK(!result_blames_medium(others[i]));
    CHECK_EQUAL(fault_from_io(&(struct io){.result = blaming[2]}, (struct span){0, 512}).status,
                0x4281);
}

static void speed_results_are_never_dropped_in_silence(void)
{
    static struct disk_shared shared;
    struct disk_run disk = {.path = "sdb", .shared = &shared};
    struct error error = {0};
    CHECK(disk_take_results(&disk, &error));
    shared.speed_length = sizeof shared.speed + 1;
    CHECK(!disk_take_results(&disk, &error));
    CHECK_CONTAINS(error.message, "speed tests on sdb are lost: they take");
    shared.speed_length = 5;
    TEXT_COPY(shared.speed, "{\"res");
    CHECK(!disk_take_results(&disk, &error) && error.class == ERROR_FAILED);
}

int main(void)
{
    RUN(only_a_whole_clean_run_passes);
    RUN(one_incident_warns_and_two_fail);
    RUN(a_fail_outlasts_its_cause);
    RUN(only_what_cannot_change_is_announced);
    RUN(fail_on_waits_for_pending_sectors_to_be_written);
    RUN(any_leaves_out_the_hosts_warnings);
    RUN(a_loss_in_a_break_is_a_counterfeit_only_if_it_comes_again);
    RUN(a_half_written_disk_fails_only_for_what_no_missing_write_explains);
    RUN(a_late_collapse_is_seen_and_one_pause_is_not);
    RUN(a_weak_sector_is_slow_in_itself_and_among_the_rest);
    RUN(a_hundred_sound_hard_disks_raise_no_warning);
    RUN(only_the_mediums_errors_blame_the_disk);
    RUN(speed_results_are_never_dropped_in_silence);
    schema_free(&acceptance_schema, &found);
    return check_summary();
}
