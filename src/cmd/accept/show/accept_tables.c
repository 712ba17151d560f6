#include "cmd/accept/show/accept_tables.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "report/tables/details.h"

#define US_PER_S (NS_PER_S / NS_PER_US)
#define MOST_SECONDS_LEFT 1e9

const char *counterfeit_meaning(enum counterfeit_kind kind)
{
    static const char *const meanings[] = {
        [COUNTERFEIT_NONE] = "",
        [COUNTERFEIT_WRAP] = "Writes past that size land on lower addresses.",
        [COUNTERFEIT_DISCARD] = "Writes past that size vanish.",
        [COUNTERFEIT_PATCHY] = "Real and lost parts alternate.",
    };
    return meanings[kind];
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

struct table summary_table(const disk_row_list *rows, bool wide)
{
    struct table table = {.layout = "ilirrrrl"};
    table_headings(&table, "ID", "Verdict", "Serial", "Size", "Write", "Read", "Faults", "Warnings",
                   NULL);
    if (wide) {
        table_column(&table, 'r', "Worst I/O");
        table_column(&table, 't', "Why");
    }
    FOR_EACH (const struct disk_row, row, *rows) {
        const struct acceptance *disk = row->disk;
        bool doubtful = verdict_tone(disk->verdict) == TONE_GOOD && disk->warnings.count > 0;
        table_cell(&table, "%s", disk->id);
        table_cell(&table, "%s", verdict_names[disk->verdict]);
        table_tone(&table, doubtful ? TONE_WARN : verdict_tone(disk->verdict));
        table_cell(&table, "%s", *disk->target.serial ? disk->target.serial : "-");
        table_cell(&table, "%s", size_label(disk->size_bytes).text);
        pass_speed_cell(&table, disk->write_kib_per_s);
        pass_speed_cell(&table, disk->read_kib_per_s);
        table_cell(&table, "%zu%s", disk->faults.count, disk->unlisted_bytes > 0 ? "+" : "");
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

const char *finish_meaning(enum finish finish)
{
    return finish == FINISH_ZERO   ? "zeroed, and checked"
           : finish == FINISH_TRIM ? "trimmed, and checked"
                                   : "";
}

void describe_liveness(const struct acceptance *disk, char *text, size_t size)
{
    if (!disk->pid)
        text_copy(text, size, "stopped");
    else
        text_format(text, size, "running as process %" PRIu32, disk->pid);
    if (disk->seconds_left > 0 && disk->seconds_left < MOST_SECONDS_LEFT)
        text_append(text, size, ", about %s left",
                    duration_label((uint64_t)ceil(disk->seconds_left) * NS_PER_S).text);
}

struct label first_fault_label(const struct acceptance *disk)
{
    uint64_t first = UINT64_MAX;
    FOR_EACH (const struct fault, fault, disk->faults)
        first = fault->found_unix_us ? min_u64(first, fault->found_unix_us) : first;
    return first == UINT64_MAX ? (struct label){""} : date_label(first / US_PER_S);
}

bool is_first_with_command(const struct document *document, const struct acceptance *disk)
{
    const struct acceptance *first = acceptances_of(document).items;
    while (!text_equal(first->resume_command, disk->resume_command))
        first++;
    return first == disk && *disk->resume_command;
}

struct table phase_table(const struct acceptance *disk)
{
    struct table table = {.layout = "trrrl"};
    table_headings(&table, "Phase", "Moved", "Time", "Speed", "", NULL);
    FOR_EACH (const struct accept_phase, phase, disk->phases) {
        if (phase->pass > 0 && disk->passes > 1)
            table_cell(&table, "%s %" PRIu32, phase->name, phase->pass);
        else
            table_cell(&table, "%s", phase->name);
        table_cell(&table, "%s", size_label(phase->bytes).text);
        table_cell(&table, "%s", seconds_label(phase->seconds).text);
        pass_speed_cell(&table, (double)phase->bytes / 1024 / phase->seconds);
        table_cell(&table, "%s", phase->complete ? "" : "unfinished");
        table_tone(&table, TONE_WARN);
    }
    return table;
}
