/* Members' figures, and who is slow: on figures that were recorded in the guest, and on made ones.
 */
#include <stdlib.h>

#include "analysis/peers.h"
#include "base/units.h"
#include "check.h"
#include "platform/files/files.h"

#define RECORDED "tests/fixtures/members.jsonl"
#define SECONDS 10
#define DISKS 4

static bool is_judged_rightly(const struct json *run)
{
    struct result result = {0};
    struct error error = {0};
    const char *due = json_string(run, "slow");
    bool right = schema_read(&result_schema, json_member(run, "result"), &result, &error);
    judge_members(&result);
    const struct warning *said = warning_find(&result.warnings, "slow-member");
    right &= text_equal(result.slow_member.serial, due) && result.warnings.count == (*due != 0) &&
             (!*due || (said && strstr(said->message, due) && !strstr(said->message, "Also")));
    if (!right)
        fprintf(stderr, "%s: %s\n", json_string(run, "case"), said ? said->message : "none");
    result_free(&result);
    return right;
}

static void recorded_arrays_name_the_throttled_disk_and_no_other(void)
{
    struct buffer text = {0};
    struct error error = {0};
    unsigned even = 0, throttled = 0;
    CHECK(file_read(RECORDED, MIB, &text, &error));
    for (size_t at = 0, used; at < text.length; at += used) {
        struct json *run = json_parse(text.data + at, text.length - at, &used, &error);
        if (!CHECK(run))
            break;
        ++*(*json_string(run, "slow") ? &throttled : &even);
        CHECK(is_judged_rightly(run));
        json_free(run);
    }
    CHECK_EQUAL(even, 100);
    CHECK_EQUAL(throttled, 48);
    buffer_free(&text);
}

/* Of one disk, in ten seconds. */
struct work {
    uint64_t reads, writes;
    double latency_ms, busy_pct;
    uint64_t record;
};

static struct layer disks[DISKS], volume;

static struct layer_counters counters_of(struct work work)
{
    uint64_t record = work.record ? work.record : 4096, ns = (uint64_t)(work.latency_ms * 1e6);
    return (struct layer_counters){
        .known = true,
        .read = {work.reads, 0, work.reads * record, work.reads * ns},
        .write = {work.writes, 0, work.writes * record, work.writes * ns},
        .busy_ns = (uint64_t)(work.busy_pct / 100 * SECONDS * 1e9),
        .clock_ns = SECONDS * NS_PER_S};
}

/* The last disk did `odd`, and the others `usual`. */
static struct result array(enum placement placement, struct work usual, struct work odd)
{
    struct layer_counters moved[1 + DISKS] = {{0}};
    struct result result = {.complete = true, .target.stack = &volume};
    result.job.load.test = TEST_RR;
    result.job.size = GIB;
    volume = (struct layer){.name = "md0",
                            .placement = placement,
                            .chunk_bytes = 64 * KIB,
                            .data_members = placement == PLACEMENT_STRIPE ? DISKS : DISKS / 2,
                            .members = {disks, DISKS}};
    for (int i = 0; i < DISKS; i++) {
        disks[i] = (struct layer){.kind = LAYER_DISK, .role = ROLE_DATA};
        TEXT_FORMAT(disks[i].name, "sd%c", 'a' + i);
        TEXT_FORMAT(disks[i].serial, "S%d", i);
        moved[1 + i] = counters_of(i == DISKS - 1 ? odd : usual);
    }
    result.members = members_of(&volume, &(counter_list){moved, COUNT_OF(moved)});
    FOR_EACH (const struct member_figures, member, result.members) {
        result.ios += member->ios;
        result.bytes += member->bytes;
    }
    return result;
}

/* Frees the result. */
static const char *said(const char *code, struct result result)
{
    static struct warning kept;
    judge_members(&result);
    const struct warning *warning = warning_find(&result.warnings, code);
    TEXT_COPY(kept.message, warning ? warning->message : "none");
    result_free(&result);
    return kept.message;
}

static const struct work sound = {500, 0, 17, 50, 0}, halved = {500, 0, 110, 100, 0}, idle = {0};

static void a_slow_disk_is_named_with_its_evidence(void)
{
    CHECK_CONTAINS(said("slow-member", array(PLACEMENT_STRIPE, sound, halved)),
                   "sdd (serial S3) took 110ms a request, where its peers in md0 took 17.0ms for "
                   "like work. It was busy 100% of the time, and they 50%.");
    const struct work ssd = {160000, 0, 0.1, 100, 0}, slow_ssd = {160000, 0, 0.2, 100, 0};
    CHECK_CONTAINS(said("slow-member", array(PLACEMENT_STRIPE, ssd, slow_ssd)), "sdd");
    const struct work leg = {1000, 0, 20, 100, 0}, slow_leg = {100, 0, 200, 100, 0};
    CHECK_CONTAINS(said("slow-member", array(PLACEMENT_MIRROR, leg, slow_leg)), "sdd");

    struct result two = array(PLACEMENT_STRIPE, sound, halved);
    two.members.items[0].did = counters_of((struct work){500, 0, 70, 95, 0});
    two.members.items[0].mean_latency_ns = 70 * NS_PER_MS;
    CHECK_CONTAINS(said("slow-member", two), "Also slow: sda (serial S0).");
}

static void a_longer_wait_with_another_cause_accuses_nobody(void)
{
    static const struct {
        const char *why;
        enum placement placement;
        struct work usual, odd;
    } cases[] = {
        {"a preferred leg", PLACEMENT_MIRROR, {200, 0, 10, 20, 0}, {1000, 0, 70, 100, 0}},
        {"a leg with odd jobs", PLACEMENT_MIRROR, {9000, 0, 1, 90, 0}, {50, 0, 12, 6, 0}},
        {"parity", PLACEMENT_PARITY, {170, 170, 12, 33, 0}, {500, 500, 70, 100, 0}},
        {"others read it too", PLACEMENT_STRIPE, {500, 0, 17, 50, 0}, {1000, 0, 70, 100, 0}},
        {"others write to it", PLACEMENT_STRIPE, {500, 0, 17, 50, 0}, {500, 100, 90, 100, 0}},
        {"smaller requests", PLACEMENT_STRIPE, {500, 0, 17, 50, 8192}, {900, 0, 60, 100, 4096}},
        {"larger requests", PLACEMENT_MIRROR, {500, 0, 17, 50, 0}, {60, 0, 900, 100, 32768}},
        {"too few requests", PLACEMENT_STRIPE, {25, 0, 17, 3, 0}, {25, 0, 110, 20, 0}},
        {"too little time", PLACEMENT_STRIPE, {100, 0, 0.01, 1, 0}, {100, 0, 0.1, 2, 0}},
        {"a deep queue", PLACEMENT_STRIPE, {1000, 0, 100, 95, 0}, {1000, 0, 2000, 100, 0}},
        {"a cache and its disk", PLACEMENT_UNKNOWN, {500, 0, 17, 50, 0}, {500, 0, 110, 100, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_text(said("slow-member", array(cases[i].placement, cases[i].usual, cases[i].odd)),
                   "none", true, cases[i].why, __FILE__, __LINE__);

    struct result result = array(PLACEMENT_PARITY, sound, halved);
    disks[DISKS - 1].role = ROLE_PARITY;
    CHECK_TEXT(said("slow-member", result), "none");
    result = array(PLACEMENT_PARITY, sound, halved);
    TEXT_COPY(volume.activity, "rebuilding");
    CHECK_TEXT(said("slow-member", result), "none");
}

/* They are few bytes beside large reads, but each costs a seek. */
static void another_programs_small_writes_or_trims_make_no_member_slow(void)
{
    const struct work quick = {1000, 0, 5, 50, MIB}, held_up = {1000, 0, 15, 100, MIB};
    const struct direction_counters small = {500, 0, 500 * 4 * KIB, 5 * NS_PER_S};
    CHECK_CONTAINS(said("slow-member", array(PLACEMENT_STRIPE, quick, held_up)), "sdd");
    struct result result = array(PLACEMENT_STRIPE, quick, held_up);
    result.members.items[DISKS - 1].did.write = small;
    CHECK_TEXT(said("slow-member", result), "none");
    result = array(PLACEMENT_STRIPE, quick, held_up);
    result.members.items[DISKS - 1].did.trim = small;
    CHECK_TEXT(said("slow-member", result), "none");

    result = array(PLACEMENT_STRIPE, quick, held_up);
    FOR_EACH (struct member_figures, member, result.members)
        member->did.trim = member->did.write = small;
    CHECK_CONTAINS(said("slow-member", result), "sdd");
}

static void one_pause_makes_no_member_slow(void)
{
    const struct work quick = {500, 0, 4, 20, 0}, paused = {500, 0, 8, 40, 0};
    CHECK_CONTAINS(said("slow-member", array(PLACEMENT_STRIPE, quick, paused)), "sdd");
    struct result result = array(PLACEMENT_STRIPE, quick, paused);
    result.latency_ns.max = 2 * NS_PER_S;
    CHECK_TEXT(said("slow-member", result), "none");
}

static void a_load_that_misses_members_is_uneven(void)
{
    CHECK_CONTAINS(said("uneven", array(PLACEMENT_LINEAR, idle, sound)),
                   "100% of the bytes went to 1 of the 4 members of md0 (sdd), so these are not "
                   "the whole volume's figures. It puts its members one after another");
    struct result result = array(PLACEMENT_STRIPE, idle, sound);
    result.job.size = 64 * KIB;
    CHECK_CONTAINS(said("uneven", result), "64 KiB is shorter than one stripe of 256 KiB");
    result = array(PLACEMENT_STRIPE, idle, sound);
    result.job.load.align = 256 * KIB;
    CHECK_CONTAINS(said("uneven", result), "multiples of 256 KiB fall on the same chunks");
    CHECK_CONTAINS(said("uneven", array(PLACEMENT_STRIPED_MIRROR, idle, sound)), "1 of the 4");

    /* Two of RAID 10's four are enough only if they are not legs of one mirror. */
    for (size_t second = 0; second < DISKS - 1; second++) {
        result = array(PLACEMENT_STRIPED_MIRROR, idle, sound);
        volume.slots = DISKS;
        TEXT_COPY(volume.layout, "near=2");
        result.members.items[second].ios = result.ios;
        result.members.items[second].bytes = result.bytes;
        CHECK_CONTAINS(said("uneven", result), second == 2 ? "(sdc, sdd)" : "none");
    }

    CHECK_TEXT(said("uneven", array(PLACEMENT_MIRROR, idle, sound)), "none");
    CHECK_TEXT(said("uneven", array(PLACEMENT_MULTIPATH, idle, sound)), "none");
    CHECK_TEXT(said("uneven", array(PLACEMENT_STRIPED_MIRROR, sound, idle)), "none");
    CHECK_TEXT(said("uneven", array(PLACEMENT_STRIPE, idle, (struct work){9, 0, 1, 1, 0})), "none");
    /* Another program's flood on one member does not mean that the load missed the rest. */
    result = array(PLACEMENT_STRIPE, sound, (struct work){50000, 0, 1, 100, 0});
    result.bytes = (result.ios = DISKS * sound.reads) * 4096;
    CHECK_TEXT(said("uneven", result), "none");
}

static void runs_are_pooled_by_their_counts(void)
{
    struct result total = {0}, first = array(PLACEMENT_STRIPE, sound, halved),
                  second = array(PLACEMENT_STRIPE, sound, (struct work){1500, 0, 10, 60, 0});
    first.seconds = second.seconds = SECONDS;
    result_add_run(&total, &first);
    result_add_run(&total, &second);
    const struct member_figures *last = member_named(&total.members, "sdd");
    if (CHECK(last)) {
        CHECK(last->ios == 2000 && last->bytes == UINT64_C(2000) * 4096);
        CHECK_EQUAL(last->mean_latency_ns, 35 * NS_PER_MS);
        CHECK_NEAR(last->busy_pct, 80, 1e-9);
    }
    TEXT_COPY(second.members.items[0].name, "sdz");
    result_add_run(&total, &second);
    CHECK_EQUAL(total.members.count, 0);
    result_free(&total);
    result_free(&first);
    result_free(&second);
}

static void counters_that_went_back_are_not_known(void)
{
    struct layer_counters before[] = {counters_of(sound), counters_of(halved)};
    struct layer_counters after[] = {counters_of(halved), counters_of(sound)};
    before[0].clock_ns = before[1].clock_ns = 0;
    counters_since(&(counter_list){after, 2}, &(counter_list){before, 2});
    CHECK(after[0].known && after[0].read.ns == NS_PER_MS * 500 * 93 && !after[1].known);
}

int main(void)
{
    RUN(recorded_arrays_name_the_throttled_disk_and_no_other);
    RUN(a_slow_disk_is_named_with_its_evidence);
    RUN(a_longer_wait_with_another_cause_accuses_nobody);
    RUN(another_programs_small_writes_or_trims_make_no_member_slow);
    RUN(one_pause_makes_no_member_slow);
    RUN(a_load_that_misses_members_is_uneven);
    RUN(runs_are_pooled_by_their_counts);
    RUN(counters_that_went_back_are_not_known);
    return check_summary();
}
