/* The parts of acceptance that need no disk: fault lists, layouts, smartctl, regions, commands. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/units.h"
#include "check.h"
#include "cmd/accept/judge/speeds.h"
#include "cmd/accept/smart/smartctl.h"
#include "process/command.h"
#include "scan/layout.h"

#define SECTORS 200

static struct fault room[FAULTS_MOST];

static void faults_agree_with_a_map(void)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct random random = random_stream(seed, 0);
        fault_array faults = {room, 0};
        unsigned map[SECTORS] = {0}, marked = 0;
        for (int i = 0; i < 40; i++) {
            uint64_t first = random_below(&random, SECTORS - 8),
                     count = 1 + random_below(&random, 8);
            enum fault_kind kind = random_below(&random, 2) ? FAULT_STALE : FAULT_READ_ERROR;
            faults_add(&faults, (struct fault){.kind = kind, .offset = first, .length = count});
            for (uint64_t at = first; at < first + count; at++) {
                marked += !map[at];
                map[at] = map[at] ? map[at] : 1 + (unsigned)kind;
            }
        }
        CHECK_EQUAL(faults_bytes(&faults), marked);
        FOR_EACH (const struct fault, fault, faults) {
            for (uint64_t at = fault->offset; at < fault_end(fault); at++)
                CHECK_EQUAL(map[at], 1 + fault->kind);
            CHECK(map[fault_end(fault)] != 1 + (unsigned)fault->kind);
        }
    }
}

static void a_full_list_still_merges(void)
{
    fault_array faults = {room, 0};
    for (uint64_t i = 0; i < FAULTS_MOST; i++)
        CHECK_EQUAL(faults_add(&faults, (struct fault){.offset = 2 * i, .length = 1}), 0);
    CHECK_EQUAL(faults_add(&faults, (struct fault){.offset = MIB, .length = 7}), 7);
    CHECK_EQUAL(faults_add(&faults, (struct fault){.offset = 1, .length = 1}), 0);
    CHECK_EQUAL(faults.count, FAULTS_MOST - 1);
}

static void a_shuffle_visits_every_piece_once(void)
{
    for (uint64_t count = 1; count <= SECTORS; count++) {
        struct layout layout = layout_shuffled((struct span){GIB, count * 8 - 3}, 8, count);
        bool seen[SECTORS] = {0};
        uint64_t bytes = 0;
        for (uint64_t i = 0; i < layout.count; i++) {
            struct span piece = layout_piece(&layout, i);
            uint64_t slot = (piece.offset - GIB) / 8;
            if (!CHECK(slot < count && !seen[slot]))
                return;
            seen[slot] = true;
            bytes += piece.length;
        }
        CHECK_EQUAL(bytes, count * 8 - 3);
    }
}

static struct smart parse(const char *text)
{
    struct smartctl_answer answer = smartctl_parse(text, strlen(text));
    buffer_free(&answer.output);
    return answer.reading;
}

static void smartctl_is_read(void)
{
    struct smart ata =
        parse("{\"model_family\": \"Samsung based SSDs\", \"ata_smart_attributes\": {\"table\": ["
              "{\"id\": 5, \"raw\": {\"value\": 131075, \"string\": \"3 (0 2)\"}},"
              "{\"id\": 177, \"name\": \"Wear_Leveling_Count\", \"value\": 91},"
              "{\"id\": 198, \"name\": \"Host_Reads_GiB\", \"raw\": {\"value\": 700}}]}}");
    CHECK(ata.available && ata.reallocated == 3 && ata.wear_pct == 9 && isnan(ata.uncorrectable));
    struct smart scsi = parse("{\"scsi_grown_defect_list\": 4, \"scsi_error_counter_log\": {"
                              "\"read\": {\"total_uncorrected_errors\": 1},"
                              "\"write\": {\"total_uncorrected_errors\": 2}}}");
    CHECK(scsi.reallocated == 4 && scsi.uncorrectable == 3);
    CHECK_CONTAINS(
        parse("{\"smartctl\": {\"messages\": [{\"string\": \"Unknown USB bridge\"}]}}").absence,
        "Unknown USB bridge");
    CHECK_CONTAINS(parse("smartctl 6.6: UNRECOGNIZED OPTION: j").absence, "7 or later");
    CHECK(!parse("{\"smart_status\": {\"passed\": \"no\"}, \"temperature\": []}").available);
}

static size_t slow_regions(struct transfer transfers[MOST_REGIONS])
{
    struct accept_state state = {.range = {0, MOST_REGIONS * GIB},
                                 .write_regions = {transfers, MOST_REGIONS},
                                 .read_regions = {transfers, MOST_REGIONS}};
    struct acceptance acceptance = {0};
    size_t slow = 0;
    speeds_describe(&state, &acceptance);
    FOR_EACH (const struct region, region, acceptance.regions)
        slow += region->slow;
    schema_free(&acceptance_schema, &acceptance);
    return slow;
}

static void a_slope_is_not_slow_but_a_dip_is(void)
{
    struct transfer transfers[MOST_REGIONS];
    for (uint64_t i = 0; i < MOST_REGIONS; i++)
        transfers[i] = (struct transfer){GIB, 1024 * NS_PER_S / (270 - i * 160 / MOST_REGIONS), 1};
    CHECK_EQUAL(slow_regions(transfers), 0);
    transfers[3].ns = transfers[3].ns * 9 / 4;
    CHECK_EQUAL(slow_regions(transfers), 1);
    for (size_t i = 60; i < 90; i++)
        transfers[i].ns *= 4;
    CHECK_EQUAL(slow_regions(transfers), 31);
}

static void commands_have_limits(void)
{
    struct buffer output = {0};
    struct error error = {0};
    CHECK(
        command_capture((const char *[]){"echo", "$HOME;", NULL}, 60 * NS_PER_S, &output, &error));
    CHECK_TEXT(buffer_text(&output), "$HOME;\n");
    uint64_t start = clock_now();
    CHECK(!command_capture((const char *[]){"sleep", "60", NULL}, NS_PER_MS, &output, &error));
    CHECK_CONTAINS(error.message, "did not answer");
    CHECK(clock_now() - start < 30 * NS_PER_S);
    CHECK(!command_capture((const char *[]){"yes", NULL}, 60 * NS_PER_S, &output, &error));
    CHECK_CONTAINS(error.message, "printed more than");
    CHECK(!command_capture((const char *[]){"rawio-no-such", NULL}, NS_PER_S, &output, &error));
    CHECK_CONTAINS(error.message, "not installed");
    buffer_free(&output);
}

int main(void)
{
    RUN(faults_agree_with_a_map);
    RUN(a_full_list_still_merges);
    RUN(a_shuffle_visits_every_piece_once);
    RUN(smartctl_is_read);
    RUN(a_slope_is_not_slow_but_a_dip_is);
    RUN(commands_have_limits);
    return check_summary();
}
