/* A disk's SMART readings, side by side. */
#include <math.h>

#include "cmd/accept/show/accept_tables.h"
#include "report/tables/details.h"

struct smart_count {
    const char *name;
    size_t offset;
    enum tone growth;
};

static double count_of(const struct smart *smart, const struct smart_count *count)
{
    const void *member = (const char *)smart + count->offset;
    return smart->available ? *(const double *)member : NAN;
}

static bool is_shown_apart(const struct smart_count *count, const struct smart *smart)
{
    return count->offset == offsetof(struct smart, uncorrectable) &&
           fmax(smart->reported_uncorrectable,
                fmax(smart->offline_uncorrectable, smart->flash_uncorrectable)) >= 0;
}

static void self_test_cell(struct table *table, const struct self_test *test)
{
    table_cell(table, "%s",
               test->outcome == SELF_TEST_NOT_RUN ? "-" : self_test_outcome_names[test->outcome]);
    table_tone(table, test->outcome == SELF_TEST_FAILED ? TONE_BAD : TONE_PLAIN);
}

static void health_cell(struct table *table, const struct smart *smart)
{
    enum smart_health health = smart->available ? smart->health : SMART_UNKNOWN;
    table_cell(table, "%s", health == SMART_UNKNOWN ? "-" : smart_health_names[health]);
    table_tone(table, health == SMART_FAILED ? TONE_BAD : TONE_PLAIN);
}

struct table smart_table(const struct acceptance *disk)
{
    static const struct smart_count counts[] = {
        {"Reallocated sectors", offsetof(struct smart, reallocated), TONE_BAD},
        {"Pending sectors", offsetof(struct smart, pending), TONE_BAD},
        {"Ever pending", offsetof(struct smart, total_pending), TONE_BAD},
        {"Uncorrectable sectors", offsetof(struct smart, uncorrectable), TONE_BAD},
        {"Uncorrectable, reported", offsetof(struct smart, reported_uncorrectable), TONE_BAD},
        {"Uncorrectable, offline", offsetof(struct smart, offline_uncorrectable), TONE_BAD},
        {"Uncorrectable, in flash", offsetof(struct smart, flash_uncorrectable), TONE_BAD},
        {"Media errors", offsetof(struct smart, media_errors), TONE_BAD},
        {"CRC errors (cable)", offsetof(struct smart, crc_errors), TONE_WARN},
        {"Command time-outs", offsetof(struct smart, command_timeouts), TONE_WARN},
        {"Logged errors", offsetof(struct smart, logged_errors), TONE_WARN},
        {"Failed self-tests", offsetof(struct smart, failed_self_tests), TONE_BAD},
        {"Power-on hours", offsetof(struct smart, power_on_hours), TONE_PLAIN},
        {"Hours in the FARM log", offsetof(struct smart, farm_hours), TONE_PLAIN},
        {"Spare (%)", offsetof(struct smart, spare_pct), TONE_PLAIN},
        {"Wear (%)", offsetof(struct smart, wear_pct), TONE_PLAIN},
        {"Temperature (C)", offsetof(struct smart, temperature_c), TONE_PLAIN},
    };
    struct table table = {.layout = "lrrr"};
    if (!disk->smart_before.available && !disk->smart_after.available)
        return table;
    table_headings(&table, "SMART", "Before", "After", "Change", NULL);
    table_cell(&table, "Health");
    health_cell(&table, &disk->smart_before);
    health_cell(&table, &disk->smart_after);
    table_cell(&table, "%s", "");
    if (disk->smart.self_test != SELF_TEST_NONE) {
        table_cell(&table, "Self-test (%s)", self_test_kind_names[disk->smart.self_test]);
        self_test_cell(&table, &disk->smart.self_test_before);
        self_test_cell(&table, &disk->smart.self_test_after);
        table_cell(&table, "%s", "");
    }
    for (const struct smart_count *count = counts; count < counts + COUNT_OF(counts); count++) {
        double before = count_of(&disk->smart_before, count);
        double after = count_of(&disk->smart_after, count), change = after - before;
        if ((isnan(before) && isnan(after)) || is_shown_apart(count, &disk->smart_before))
            continue;
        table_cell(&table, "%s", count->name);
        table_cell(&table, "%s", figure_label(before, UNIT_COUNT).text);
        table_cell(&table, "%s", figure_label(after, UNIT_COUNT).text);
        table_cell(&table, "%s%s", change > 0 ? "+" : "",
                   fabs(change) > 0 ? figure_label(change, UNIT_COUNT).text : "");
        table_tone(&table, change > 0 ? count->growth : TONE_PLAIN);
    }
    return table;
}
