/* The pieces of a text report. Each makes outside text safe, and keeps to TEXT_COLUMNS. */
#ifndef RAWIO_REPORT_TEXT_PARAGRAPHS_H
#define RAWIO_REPORT_TEXT_PARAGRAPHS_H

#include "report/report.h"
#include "report/tables/fact_list.h"

#define TEXT_COLUMNS 80
#define TEXT_BAR_MOST 40

/* The columns that the text takes at a terminal, once it is made safe. */
size_t text_width(const char *text);

/* How many of the text's bytes fit in so many columns. */
size_t text_fitting(const char *text, size_t columns);

/* Ends the line, without trailing spaces. */
void text_end_line(struct buffer *out);

/* Adds safe text, in colour if the style has it. */
void text_toned(struct buffer *out, const struct report_style *style, enum tone tone,
                const char *text);

/* A blank line, unless the output is empty or already ends in one. */
void text_gap(struct buffer *out);

/* A gap, then a line in bold. */
void text_heading(struct buffer *out, const struct report_style *style, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Wrapped text, every line indented. */
void text_paragraph(struct buffer *out, size_t indent, const char *format, ...) PRINTF_LIKE(3, 4);

/* A label in its tone, padded to `hang` columns, then wrapped text that hangs there. */
void text_item(struct buffer *out, const struct report_style *style, enum tone tone,
               const char *label, size_t hang, const char *format, ...) PRINTF_LIKE(6, 7);

/* Writes an item for each fact, and frees them. */
void text_facts(fact_list *facts, size_t hang, const struct report_style *style,
                struct buffer *out);

/* These write the table, if it has a row, and free it. The second never shortens anything. */
void text_table(struct table *table, const struct report_style *style, struct buffer *out);
void text_table_in_full(struct table *table, const struct report_style *style, struct buffer *out);

/* For a cell, where style->terminal: a bar of `share` (0 to 1) of `columns`, padded to them. */
struct bar {
    char text[3 * TEXT_BAR_MOST + 1];
};

struct bar text_bar(double share, size_t columns);

#endif
