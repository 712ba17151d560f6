/* How a command's findings are shown. The writers know these, and no command. */
#ifndef RAWIO_REPORT_VIEW_H
#define RAWIO_REPORT_VIEW_H

#include "report/csv.h"
#include "report/report.h"
#include "report/tables/rows.h"

typedef void text_section(const struct document *document, const struct report_style *style,
                          struct buffer *out);
typedef void html_section(const struct document *document, struct buffer *out);

/* Where its part stands, with respect to the table of results. */
enum position {
    POSITION_FIRST,
    POSITION_ABOVE_ROWS,
    POSITION_AMONG_ROWS,
    POSITION_BELOW_ROWS,
    POSITION_LAST
};

/* Any member may be left out. A function adds nothing if the document has nothing for it. */
struct view {
    const char *command, *title;   /* of the page, in that command's documents */
    const struct section *section; /* the list that it shows */
    text_section *text;
    html_section *html;
    enum position in_text, in_page;
    bool in_classic;    /* --format classic has its text too */
    bool leads;         /* its items stand for the results, and the notes come after them */
    bool has_intervals; /* of its own, which the spread of the rows' repeats would bury */

    /* Rows of one test and ID that differ in their load are points, which one view draws. */
    bool (*has_points)(const struct document *document);
    text_section *text_points;
    void (*html_points)(struct buffer *out, const struct document *document, const row_list *rows);

    /* CSV: more columns for a result, and lines of its own. A null index: headings or blanks. */
    void (*result_cells)(struct csv *csv, const struct result *result, enum csv_stretch stretch);
    size_t (*line_count)(const struct document *document);
    void (*line_cells)(struct csv *csv, const size_t *index);
    const char *prefix; /* of those lines' headings, where others come first */
};

extern const struct view *views[]; /* NULL-ended */

#define FOR_EACH_VIEW(view) \
    for (const struct view *view, **view##_at = views; (view = *view##_at); view##_at++)

/* Before any document is made or read. Also registers its section. */
void view_register(const struct view *view);

/* That command's first view; it may be empty. */
const struct view *view_of_command(const char *command);

static inline bool view_has_items(const struct view *view, const struct document *document)
{
    return view->section && document_items(document, view->section).count > 0;
}

/* The view that shows the document's rows as points; NULL for the usual table. */
const struct view *view_of_points(const struct document *document);

#endif
