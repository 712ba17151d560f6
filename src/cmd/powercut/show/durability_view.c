#include "cmd/powercut/show/durability_view.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "cmd/powercut/durability.h"
#include "report/html/html.h"
#include "report/text/sections.h"

static struct fact *add_writes(fact_list *facts, const char *label, uint64_t count)
{
    return fact_add(facts, label, "%" PRIu64 " write%s", count, count == 1 ? "" : "s");
}

static void add_run(fact_list *facts, const struct durability *disk)
{
    fact_add(facts, "Run", "started %s, on %s from offset %" PRIu64, disk->run_started,
             size_label(disk->size_bytes).text, disk->offset);
    fact_add(facts, "Load", "%" PRIu32 " worker%s, records of %s, %s", disk->workers,
             disk->workers == 1 ? "" : "s", size_label(disk->record_bytes).text,
             disk->dsync ? "each written with --dsync" : "a flush after each");
    struct fact *fact = add_writes(facts, "Acknowledged", disk->acknowledged);
    if (disk->checked)
        buffer_format(&fact->text, ", %" PRIu64 " of them with a receipt", disk->receipts);
    if (disk->damaged_receipt_bytes > 0)
        buffer_format(&fact->text, "; %s of the receipts is damaged",
                      size_label(disk->damaged_receipt_bytes).text);
}

static void add_losses(fact_list *facts, const struct durability *disk)
{
    struct fact *fact = add_writes(facts, "Lost", disk->lost);
    if (disk->lost > 0)
        buffer_format(&fact->text, ", all among the last %" PRIu64, disk->oldest_lost_writes);
    if (isfinite(disk->oldest_lost_seconds))
        buffer_format(&fact->text, "; the oldest was acknowledged %.3f s before the last receipt",
                      disk->oldest_lost_seconds);
    fact = add_writes(facts, "Torn", disk->torn);
    if (disk->torn > 0 && disk->untorn_bytes > 0)
        buffer_format(&fact->text, "; the largest unit that was never torn is %s",
                      size_label(disk->untorn_bytes).text);
    else if (disk->torn > 0)
        buffer_format(&fact->text, "; even a sector of 512 bytes was torn");
}

static void add_findings(fact_list *facts, const struct durability *disk)
{
    if (disk->size_bytes > 0)
        add_run(facts, disk);
    if (!disk->checked)
        return;
    add_losses(facts, disk);
    if (disk->garbled_bytes > 0)
        fact_add(facts, "Garbled",
                 "%s is neither old nor new, under writes that were not yet acknowledged",
                 size_label(disk->garbled_bytes).text);
    fact_add(facts, "At rest", "%s, of which %s is damaged", size_label(disk->at_rest_bytes).text,
             disk->at_rest_damaged_bytes ? size_label(disk->at_rest_damaged_bytes).text : "none");
    if (disk->unlisted_bytes > 0)
        fact_add(facts, "Not listed", "%s more is faulty, in too many places to list",
                 size_label(disk->unlisted_bytes).text);
}

#define HANG 14

static void text_durability(const struct document *document, const struct report_style *style,
                            struct buffer *out)
{
    FOR_EACH (const struct durability, disk, durabilities_of(document)) {
        fact_list facts = {0};
        facts_add_disk(&facts, &disk->target);
        add_findings(&facts, disk);
        text_verdict(disk->id, disk->verdict, &disk->reasons, style, out);
        text_facts(&facts, HANG, style, out);
        FOR_EACH (const struct warning, warning, disk->warnings)
            text_item(out, style, TONE_WARN, "Warning", HANG, "%s: %s", warning->code,
                      warning->message);
        if (disk->faults.count > 0)
            text_gap(out);
        text_faults(&disk->target, &disk->faults, style, out);
        text_blind_spots(&disk->blind_spots, style, out);
    }
}

static void html_durability(const struct document *document, struct buffer *out)
{
    FOR_EACH (const struct durability, disk, durabilities_of(document)) {
        fact_list facts = {0};
        add_findings(&facts, disk);
        html(out, "<section class=disk><h2>%s <small>%s</small></h2>\n", disk->id,
             disk->target.model);
        html_verdict(out, disk->verdict, "", &disk->reasons, &disk->blind_spots);
        FOR_EACH (const struct warning, warning, disk->warnings)
            html_callout(out, TONE_WARN, warning->code, warning->message);
        html(out, "<div class=figures><div><h3>The disk</h3>");
        html_identity(out, &disk->target);
        html(out, "</div><div><h3>The power cut</h3>");
        html_facts(out, &facts);
        html(out, "</div></div>\n");
        html_faults(out, &disk->target, "Faults", &disk->faults);
        html(out, "</section>\n");
    }
}

static void durability_cells(struct csv *csv, const struct durability *disk)
{
    csv_member_cells(
        csv, "", &durability_schema, disk,
        "id verdict acknowledged lost checked receipts oldest_lost_writes "
        "oldest_lost_seconds torn untorn_bytes garbled_bytes at_rest_bytes "
        "at_rest_damaged_bytes run_started offset size_bytes record_bytes workers dsync");
    csv_reasons_cell(csv, &disk->reasons);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only csv_member_cells() allows null */
    csv_fault_cells(csv, &disk->faults, disk->unlisted_bytes);
    csv_identity_cells(csv, &disk->target);
    csv_run_cells(csv, &csv->document->host);
    csv_member_cells(csv, "", &durability_schema, disk, "damaged_receipt_bytes");
    csv_warnings_cell(csv, &disk->warnings);
}

static size_t line_count(const struct document *document)
{
    return durabilities_of(document).count;
}

static void line_cells(struct csv *csv, const size_t *index)
{
    durability_cells(csv, index ? &durabilities_of(csv->document).items[*index]
                                : &(struct durability){0});
}

const struct view durability_view = {
    .command = "powercut",
    .title = "Power-cut test",
    .section = &durability_section,
    .text = text_durability,
    .in_text = POSITION_LAST,
    .html = html_durability,
    .line_count = line_count,
    .line_cells = line_cells,
    .prefix = "cut_",
};
