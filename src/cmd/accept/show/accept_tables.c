#include "cmd/accept/show/accept_tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "report/tables/details.h"

#define US_PER_S (NS_PER_S / NS_PER_US)
#define MOST_SECONDS_LEFT 1e9

static void add_kind(fact_list *facts, const struct acceptance *disk)
{
    static const char *const modes[] = {"full", "quick, by sampling", "read-only surface scan",
                                        "verification of an earlier run's data"};
    struct fact *fact = fact_add(facts, "Kind", "%s", modes[disk->mode]);
    fact->page_only = true;
    if (disk->passes > 1)
        buffer_format(&fact->text, ", %" PRIu32 " passes", disk->passes);
}

static void add_amount(fact_list *facts, const char *label, uint64_t bytes, double kib_per_s)
{
    struct fact *fact = fact_add_size(facts, label, bytes);
    fact->page_only = bytes == 0;
    if (kib_per_s > 0)
        buffer_format(&fact->text, " at %s", speed_label(kib_per_s).text);
}

static void add_extent(fact_list *facts, const struct acceptance *disk)
{
    struct fact *range = fact_add_size(facts, "Range", disk->size_bytes);
    range->page_only = disk->size_bytes >= disk->target.size_bytes;
    if (!range->page_only || disk->offset > 0)
        buffer_format(&range->text, " from offset %" PRIu64, disk->offset);
    add_amount(facts, "Written", disk->bytes_written, disk->write_kib_per_s);
    add_amount(facts, disk->mode == ACCEPT_READ_ONLY ? "Read" : "Verified", disk->bytes_verified,
               disk->read_kib_per_s);
    if (disk->usable_bytes != disk->size_bytes)
        fact_add_size(facts, "Usable", disk->usable_bytes)->page_only = true;
}

static void add_first_fault(fact_list *facts, const struct acceptance *disk)
{
    uint64_t first = UINT64_MAX;
    FOR_EACH (const struct fault, fault, disk->faults)
        first = fault->found_unix_us ? min_u64(first, fault->found_unix_us) : first;
    if (first < UINT64_MAX)
        fact_add(facts, "First fault", "%s", date_label(first / US_PER_S).text);
}

static void add_progress(fact_list *facts, const struct acceptance *disk)
{
    struct label done = figure_label(floor(disk->progress_pct), UNIT_COUNT);
    struct buffer *text = &fact_add(facts, "Progress", "%s%%, ", done.text)->text;
    if (disk->pid)
        buffer_format(text, "running as process %" PRIu32, disk->pid);
    else
        buffer_add(text, "stopped");
    if (disk->seconds_left > 0 && disk->seconds_left < MOST_SECONDS_LEFT)
        buffer_format(text, ", about %s left",
                      duration_label((uint64_t)ceil(disk->seconds_left) * NS_PER_S).text);
}

static void add_real_size(fact_list *facts, struct counterfeit counterfeit)
{
    static const char *const meanings[] = {
        [COUNTERFEIT_WRAP] = "Writes past that size land on lower addresses.",
        [COUNTERFEIT_DISCARD] = "Writes past that size vanish.",
        [COUNTERFEIT_PATCHY] = "Real and lost parts alternate.",
        [COUNTERFEIT_REJECT] = "Writes past that size fail.",
    };
    struct fact *fact = fact_add(facts, "Real size", "%s (%" PRIu64 " bytes). %s",
                                 size_label(counterfeit.real_bytes).text, counterfeit.real_bytes,
                                 meanings[counterfeit.kind]);
    fact->tone = TONE_BAD;
}

void facts_add_acceptance(fact_list *facts, const struct acceptance *disk)
{
    fact_add(facts, "Note", "%s", disk->note);
    add_kind(facts, disk);
    add_extent(facts, disk);
    fact_add(facts, "Time", "%s%s", seconds_label(disk->seconds).text,
             disk->resumed ? ", resumed after an interruption" : "");
    if (disk->worst_ns > 0)
        fact_add(facts, "Worst I/O", "%s", latency_label((double)disk->worst_ns).text);
    add_first_fault(facts, disk);
    if (disk->left_holding != FINISH_KEEP)
        fact_add(facts, "Left", "%s, and checked",
                 disk->left_holding == FINISH_ZERO ? "zeroed" : "trimmed");
    if (!disk->finished)
        add_progress(facts, disk);
    if (disk->counterfeit.kind != COUNTERFEIT_NONE)
        add_real_size(facts, disk->counterfeit);
    if (!disk->smart_before.available && *disk->smart_before.absence)
        fact_add(facts, "SMART", "not read: %s", disk->smart_before.absence);
    if (disk->peak_temperature_c > 0)
        fact_add(facts, "Peak", "%.0f C", disk->peak_temperature_c);
    fact_add(facts, "Bad blocks", "%s", disk->bad_blocks);
}

static void pass_speed_cell(struct table *table, double kib_per_s)
{
    table_cell(table, "%s", speed_label(kib_per_s > 0 ? kib_per_s : NAN).text);
}

static size_t severity(const struct acceptance *disk)
{
    size_t rank = disk->verdict == VERDICT_FAIL ? 2 : disk->verdict == VERDICT_INCOMPLETE;
    return rank << 16 | disk->warnings.count;
}

static int worst_first(const void *a, const void *b)
{
    const struct acceptance *first = ((const struct disk_row *)a)->disk;
    const struct acceptance *second = ((const struct disk_row *)b)->disk;
    if (severity(first) != severity(second))
        return severity(first) > severity(second) ? -1 : 1;
    return (first > second) - (first < second);
}

disk_row_list disks_worst_first(const struct document *document)
{
    disk_row_list rows = {0};
    FOR_EACH (const struct acceptance, disk, acceptances_of(document))
        LIST_ADD(rows)->disk = disk;
    if (rows.count > 1)
        qsort(rows.items, rows.count, sizeof *rows.items, worst_first);
    return rows;
}

/* Runs on one node whose disks show no serial may or may not be of one disk. */
static void count_disks(const struct document *document, char *text, size_t size)
{
    size_t runs = acceptances_of(document).count, disks = 0;
    bool known = true;
    FOR_EACH (const struct acceptance, run, acceptances_of(document)) {
        bool seen = false;
        for (const struct acceptance *other = acceptances_of(document).items; other < run;
             other++) {
            const struct target_facts *a = &other->target, *b = &run->target;
            seen |= targets_share_disk(a, b);
            known &= targets_share_disk(a, b) || !*a->path || !text_equal(a->path, b->path) ||
                     !text_equal(a->serial, b->serial);
        }
        disks += !seen;
    }
    text_format(text, size, "%zu %s", runs, known && disks == runs ? "disks" : "runs");
    if (known && disks < runs)
        text_append(text, size, " on %zu disk%s", disks, disks == 1 ? "" : "s");
}

void summary_heading(const struct document *document, char *text, size_t size)
{
    static const enum verdict order[] = {VERDICT_FAIL, VERDICT_INCOMPLETE, VERDICT_NO_FAULT_FOUND,
                                         VERDICT_PASS};
    const char *separator = ":";
    count_disks(document, text, size);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        size_t count = 0, warned = 0;
        FOR_EACH (const struct acceptance, disk, acceptances_of(document)) {
            count += disk->verdict == order[i];
            warned += disk->verdict == order[i] && disk->warnings.count > 0;
        }
        if (count == 0)
            continue;
        text_append(text, size, "%s %zu %s", separator, count, verdict_names[order[i]]);
        if (warned > 0 && verdict_tone(order[i]) == TONE_GOOD)
            text_append(text, size, " (%zu with warnings)", warned);
        separator = ",";
    }
}

const char *summary_note(const struct document *document)
{
    acceptance_list disks = acceptances_of(document);
    FOR_EACH (const struct acceptance, disk, disks)
        if (!text_equal(disk->note, disks.items[0].note))
            return "";
    return disks.count > 0 ? disks.items[0].note : "";
}

static void warnings_cell(struct table *table, const struct acceptance *disk, bool wide)
{
    struct buffer text = {0};
    for (size_t i = 0; i < disk->warnings.count && (wide || i == 0); i++)
        buffer_format(&text, "%s%s", i > 0 ? ", " : "", disk->warnings.items[i].code);
    if (!wide && disk->warnings.count > 1)
        buffer_format(&text, " +%zu", disk->warnings.count - 1);
    if (*disk->earlier_result || disk->pid)
        buffer_format(&text, "%s(%s)", text.length ? " " : "", disk->pid ? "running" : "earlier");
    table_cell(table, "%s", text.length ? text.data : "-");
    table_tone(table, disk->warnings.count > 0 ? TONE_WARN : TONE_FAINT);
    buffer_free(&text);
}

static void verdict_cells(struct table *table, const struct acceptance *disk)
{
    bool doubtful = verdict_tone(disk->verdict) == TONE_GOOD && disk->warnings.count > 0;
    table_cell(table, "%s", disk->id);
    table_cell(table, "%s", verdict_names[disk->verdict]);
    table_tone(table, doubtful ? TONE_WARN : verdict_tone(disk->verdict));
}

static void identity_cells(struct table *table, const struct acceptance *disk, bool whole)
{
    if (whole)
        table_cell(table, "%s", *disk->target.model ? disk->target.model : "-");
    table_cell(table, "%s", *disk->target.serial ? disk->target.serial : "-");
    if (whole)
        table_cell(table, "%s", figure_label(smart_hours(&disk->smart_before), UNIT_COUNT).text);
}

struct table identity_table(const disk_row_list *rows)
{
    struct table table = {.layout = "illlr"};
    bool known = false;
    table_headings(&table, "ID", "Verdict", "Model", "Serial", "Hours", NULL);
    FOR_EACH (const struct disk_row, row, *rows)
        known |= *row->disk->target.model || !isnan(smart_hours(&row->disk->smart_before));
    for (size_t i = 0; known && i < rows->count; i++) {
        verdict_cells(&table, rows->items[i].disk);
        identity_cells(&table, rows->items[i].disk, true);
    }
    return table;
}

struct table summary_table(const disk_row_list *rows, bool wide)
{
    struct table table = {0};
    table_column(&table, 'i', "ID");
    table_column(&table, 'l', "Verdict");
    if (wide)
        table_column(&table, 'l', "Model");
    table_column(&table, 'l', "Serial");
    if (wide)
        table_column(&table, 'r', "Hours");
    for (const char *const *figure = (const char *const[]){"Size", "Write", "Read", "Faults", NULL};
         *figure; figure++)
        table_column(&table, 'r', *figure);
    table_column(&table, 'l', "Warnings");
    if (wide) {
        table_column(&table, 'r', "Worst I/O");
        table_column(&table, 't', "Why");
    }
    FOR_EACH (const struct disk_row, row, *rows) {
        const struct acceptance *disk = row->disk;
        verdict_cells(&table, disk);
        identity_cells(&table, disk, wide);
        table_cell(&table, "%s", size_label(disk->size_bytes).text);
        pass_speed_cell(&table, disk->write_kib_per_s);
        pass_speed_cell(&table, disk->read_kib_per_s);
        table_cell(&table, "%zu%s", faults_ranges(FAULTS_OF(disk->faults)),
                   disk->unlisted_bytes > 0 ? "+" : "");
        warnings_cell(&table, disk, wide);
        if (!wide)
            continue;
        table_cell(&table, "%s", disk->worst_ns ? latency_label((double)disk->worst_ns).text : "-");
        const char *why = disk->reasons.count > 0 ? disk->reasons.items[0].message : "";
        table_cell(&table, "%.*s", (int)strcspn(why, ":"), why);
    }
    return table;
}

struct table read_latency_table(const struct acceptance *disk)
{
    struct table table = {.layout = "lr"};
    const struct latency_class *classes = disk->read_latency.items;
    table_headings(&table, "Read latency", "Reads", NULL);
    for (size_t i = 0; i < disk->read_latency.count; i++) {
        if (classes[i].reads == 0)
            continue;
        if (i + 1 < disk->read_latency.count)
            table_cell(&table, "under %s", duration_label(classes[i + 1].from_ns).text);
        else
            table_cell(&table, "%s or more", duration_label(classes[i].from_ns).text);
        table_cell(&table, "%" PRIu64, classes[i].reads);
    }
    return table;
}

bool is_first_with_command(const struct document *document, const struct acceptance *disk)
{
    const struct acceptance *first = acceptances_of(document).items;
    while (!text_equal(first->resume_command, disk->resume_command))
        first++;
    return first == disk && *disk->resume_command;
}

struct table step_table(const struct acceptance *disk)
{
    struct table table = {.layout = "trrrl"};
    table_headings(&table, "Phase", "Moved", "Time", "Speed", "", NULL);
    FOR_EACH (const struct accept_step, taken, disk->steps) {
        if (taken->pass > 0 && disk->passes > 1)
            table_cell(&table, "%s %" PRIu32, taken->name, taken->pass);
        else
            table_cell(&table, "%s", taken->name);
        table_cell(&table, "%s", size_label(taken->bytes).text);
        table_cell(&table, "%s", seconds_label(taken->seconds).text);
        pass_speed_cell(&table, (double)taken->bytes / 1024 / taken->seconds);
        table_cell(&table, "%s", taken->complete ? "" : "unfinished");
        table_tone(&table, TONE_WARN);
    }
    return table;
}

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
