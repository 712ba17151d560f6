/* For several disks a table of them all; then each disk's verdict and findings, worst first. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "cmd/accept/show/accept_tables.h"
#include "cmd/accept/show/fault_places_view.h"
#include "report/text/sections.h"

#define MOST_REGIONS_SHOWN 10
#define HANG 12

static void write_table(struct table table, const struct report_style *style, struct buffer *out)
{
    text_gap(out);
    text_table(&table, style, out);
}

/* Neighbouring slow regions share a row, which shows their worst figures. */
static struct table slow_table(const struct acceptance *disk, size_t most)
{
    struct table table = {.layout = "lrrrr"};
    const struct region *regions = disk->regions.items;
    table_headings(&table, "Slow region at", "Length", "Write", "Read", "Worst I/O", NULL);
    for (size_t i = 0, rows = 0; i < disk->regions.count && rows < most; i++) {
        uint64_t offset = regions[i].offset, length = 0, worst = 0;
        double write = NAN, read = NAN;
        for (; i < disk->regions.count && regions[i].slow; i++) {
            length += regions[i].length;
            worst = max_u64(worst, max_u64(regions[i].write_max_ns, regions[i].read_max_ns));
            write =
                regions[i].write_kib_per_s > 0 ? fmin(write, regions[i].write_kib_per_s) : write;
            read = regions[i].read_kib_per_s > 0 ? fmin(read, regions[i].read_kib_per_s) : read;
        }
        if (length == 0)
            continue;
        rows++;
        table_cell(&table, "%" PRIu64, offset);
        table_cell(&table, "%s", size_label(length).text);
        table_cell(&table, "%s", speed_label(write).text);
        table_cell(&table, "%s", speed_label(read).text);
        table_cell(&table, "%s", figure_label((double)worst, UNIT_NS).text);
    }
    return table;
}

static void write_disk(const struct acceptance *disk, const struct report_style *style,
                       struct buffer *out)
{
    text_verdict(disk->id, disk->verdict, &disk->reasons, style, out);
    if (*disk->earlier_result)
        text_item(out, style, TONE_STRONG, "Earlier", HANG,
                  "this is an earlier result, of %s; the disk was not tested again",
                  disk->earlier_result);
    fact_list facts = {0};
    facts_add_disk(&facts, &disk->target);
    facts_add_acceptance(&facts, disk);
    text_facts(&facts, HANG, style, out);
    FOR_EACH (const struct warning, warning, disk->warnings)
        text_item(out, style, TONE_WARN, "Warning", HANG, "%s: %s", warning->code,
                  warning->message);
    FOR_EACH (const struct remark, incident, disk->incidents)
        text_item(out, style, TONE_WARN, "Incident", HANG, "%s", incident->message);
    text_gap(out);
    text_faults(&disk->target, &disk->faults, style, out);
    text_fault_places(disk, style, out);
    if (disk->rewritten.count > 0) {
        text_heading(out, style, "Wrong after an interruption, and right once rewritten");
        text_faults(&disk->target, &disk->rewritten, style, out);
    }
    if (disk->weak_sectors.count > 0) {
        text_heading(out, style, "Weak sectors");
        text_faults(&disk->target, &disk->weak_sectors, style, out);
    }
    if (disk->weak_sectors.count > 0 || style->verbose)
        write_table(read_latency_table(disk), style, out);
    write_table(slow_table(disk, style->verbose ? SIZE_MAX : MOST_REGIONS_SHOWN), style, out);
    write_table(smart_table(disk), style, out);
    if (style->verbose)
        write_table(step_table(disk), style, out);
}

/* Each on one line however long, so that it can be pasted. */
static void write_resume_commands(const struct document *document, const struct report_style *style,
                                  struct buffer *out)
{
    FOR_EACH (const struct acceptance, disk, acceptances_of(document))
        if (is_first_with_command(document, disk)) {
            text_heading(out, style, "To go on");
            text_toned(out, style, TONE_PLAIN, disk->resume_command);
            text_end_line(out);
        }
    FOR_EACH (const struct acceptance, disk, acceptances_of(document))
        if (disk->needs_consent)
            text_item(out, style, TONE_WARN, "Consent", HANG, "%s " CONSENT_ADVICE, disk->id);
}

static bool have_same_blind_spots(const struct acceptance *a, const struct acceptance *b)
{
    bool same = a->blind_spots.count == b->blind_spots.count;
    for (size_t i = 0; same && i < a->blind_spots.count; i++)
        same = text_equal(a->blind_spots.items[i].message, b->blind_spots.items[i].message);
    return same;
}

void text_accept(const struct document *document, const struct report_style *style,
                 struct buffer *out)
{
    disk_row_list rows = disks_worst_first(document);
    bool alike = true;
    FOR_EACH (const struct disk_row, row, rows)
        alike &= have_same_blind_spots(row->disk, rows.items[0].disk);
    if (rows.count > 1) {
        char heading[160];
        struct table table = summary_table(&rows, false);
        summary_heading(document, heading, sizeof heading);
        text_heading(out, style, "%s", heading);
        if (*summary_note(document))
            text_item(out, style, TONE_STRONG, "Note", HANG, "%s", summary_note(document));
        text_gap(out);
        text_table_in_full(&table, style, out);
        table = identity_table(&rows);
        text_gap(out);
        text_table_in_full(&table, style, out);
        write_resume_commands(document, style, out);
    }
    for (size_t i = 0; i < rows.count; i++) {
        write_disk(rows.items[i].disk, style, out);
        if (!alike || i + 1 == rows.count)
            text_blind_spots(&rows.items[i].disk->blind_spots, style, out);
    }
    if (rows.count == 1)
        write_resume_commands(document, style, out);
    free(rows.items);
    while (acceptances_of(document).count > 0 && out->length > 1 &&
           out->data[out->length - 2] == '\n')
        out->data[--out->length] = '\0';
}
