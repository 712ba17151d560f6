#include "cmd/accept/show/fault_places_view.h"

#include <inttypes.h>

#include "report/html/html.h"
#include "report/text/paragraphs.h"

#define TITLE "What the faults hit"
#define TEXT_ROWS 20
#define PAGE_ROWS 1200

/* A row for each file, and for a fault that has only a partition. Counts those beyond `most`. */
static struct table places_table(const struct acceptance *disk, size_t most, size_t *more)
{
    struct table table = {.layout = "lrlt"};
    size_t rows = 0;
    table_headings(&table, "Fault", "Byte offset", "Partition", "File", NULL);
    for (int with_files = 1; with_files >= 0; with_files--)
        FOR_EACH (const struct fault, fault, disk->faults) {
            size_t count =
                with_files ? fault->files.count : !fault->files.count && *fault->partition;
            for (size_t i = 0; i < count; i++) {
                if (rows++ >= most)
                    continue;
                table_cell(&table, "%s", fault_kind_names[fault->kind]);
                table_cell(&table, "%" PRIu64, fault->offset);
                table_cell(&table, "%s", *fault->partition ? fault->partition : "-");
                table_cell(&table, "%s",
                           with_files ? buffer_text(&fault->files.items[i].path) : "-");
            }
        }
    *more = rows > most ? rows - most : 0;
    return table;
}

void text_fault_places(const struct acceptance *disk, const struct report_style *style,
                       struct buffer *out)
{
    size_t more;
    struct table table = places_table(disk, style->verbose ? SIZE_MAX : TEXT_ROWS, &more);
    if (table_has_rows(&table) || disk->hit.count > 0)
        text_heading(out, style, TITLE);
    text_table_in_full(&table, style, out);
    if (more > 0)
        text_paragraph(out, 0, "and %zu more; -v lists them all", more);
    FOR_EACH (const struct remark, remark, disk->hit)
        text_item(out, style, TONE_PLAIN, "-", 2, "%s", remark->message);
}

void html_fault_places(struct buffer *out, const struct acceptance *disk)
{
    size_t more;
    struct table table = places_table(disk, PAGE_ROWS, &more);
    if (table_has_rows(&table) || disk->hit.count > 0)
        html(out, "<h3>" TITLE "</h3>");
    if (table_has_rows(&table))
        html_table(out, &table);
    table_free(&table);
    if (more > 0)
        html(out, "<p class=lead>%zu more are in the JSON result.</p>\n", more);
    FOR_EACH (const struct remark, remark, disk->hit)
        html(out, "<p>%s</p>\n", remark->message);
}
