#include "cmd/info/show/info_view.h"

#include <inttypes.h>

#include "base/units.h"
#include "cmd/info/show/stack_tree.h"
#include "report/html/html.h"
#include "report/text/sections.h"

#define FACT_COLUMNS 14

static const char *or_dash(const char *text)
{
    return text[0] ? text : "-";
}

static void write_list(const struct document *document, const struct report_style *style,
                       struct buffer *out)
{
    struct table table = {.layout = "lrrlll"};
    table_headings(&table, "Disk", "Size", "Sector", "Model", "Serial", "In use", NULL);
    FOR_EACH (const struct target_facts, disk, document->targets) {
        table_cell(&table, "%s", disk->path);
        table_cell(&table, "%s", disk->size_bytes ? size_label(disk->size_bytes).text : "-");
        if (disk->logical_block)
            table_cell(&table, "%" PRIu32, disk->logical_block);
        else
            table_cell(&table, "-");
        table_cell(&table, "%s", or_dash(disk->model));
        table_cell(&table, "%s", or_dash(disk->serial));
        table_cell(&table, "%s", disk->in_use[0] ? "yes" : "-");
        table_tone(&table, disk->in_use[0] ? TONE_WARN : TONE_PLAIN);
    }
    /* A serial that was cut would be no use to --overwrite. */
    text_table_in_full(&table, style, out);
    text_gap(out);
    FOR_EACH (const struct target_facts, disk, document->targets) {
        if (disk->in_use[0])
            text_paragraph(out, 0, "%s: %s", disk->path, disk->in_use);
        if (disk->array[0])
            text_paragraph(out, 0, "%s: %s", disk->path, disk->array);
        if (disk->format[0])
            text_paragraph(out, 0, "%s: %s", disk->path, disk->format);
    }
    text_gap(out);
    text_paragraph(out, 0, "No disk was opened. rawio info DISK also shows what one holds.");
}

static void write_target(const struct target_facts *target, const struct report_style *style,
                         struct buffer *out)
{
    fact_list facts = {0};
    facts_add_target(&facts, target);
    FOR_EACH (struct fact, fact, facts)
        fact->tone = TONE_FAINT;
    text_heading(out, style, "%s", target->path);
    text_facts(&facts, FACT_COLUMNS, style, out);
    text_stack_tree(target->stack, style, out);
}

static void text_info(const struct document *document, const struct report_style *style,
                      struct buffer *out)
{
    if (!text_equal(document->command, "info"))
        return;
    if (document->targets.count == 0) {
        if (document->complete)
            text_paragraph(out, 0, "No disks were found.");
    } else if (document->targets.items[0].unopened) {
        write_list(document, style, out);
    } else {
        FOR_EACH (const struct target_facts, facts, document->targets)
            write_target(facts, style, out);
    }
}

static void html_info(const struct document *document, struct buffer *out)
{
    FOR_EACH (const struct target_facts, target, document->targets) {
        html(out, "<section class=target><h2>%s <small>%s</small></h2>", target->path,
             target_kind_names[target->kind]);
        html_identity(out, target);
        html_stack_tree(target->stack, out);
        html(out, "</section>\n");
    }
}

static void target_cells(struct csv *csv, const struct target_facts *target)
{
    csv_member_cells(
        csv, "", &target_facts_schema, target,
        "path stable_path kind size_bytes logical_block physical_block max_transfer "
        "read_only rotational model serial firmware wwid write_cache zoned file_system "
        "memory contents in_use");
}

static size_t line_count(const struct document *document)
{
    return document->targets.count;
}

static void line_cells(struct csv *csv, const size_t *index)
{
    target_cells(csv, index ? &csv->document->targets.items[*index] : &(struct target_facts){0});
}

const struct view info_view = {
    .command = "info",
    .title = "Disk information",
    .text = text_info,
    .html = html_info,
    .line_count = line_count,
    .line_cells = line_cells,
    .prefix = "info_",
};
