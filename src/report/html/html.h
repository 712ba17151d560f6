/* The pieces of the HTML page. */
#ifndef RAWIO_REPORT_HTML_HTML_H
#define RAWIO_REPORT_HTML_HTML_H

#include "report/tables/details.h"
#include "report/tables/fact_list.h"
#include "report/view.h"

/*
 * Adds markup. Every %s is escaped, so outside text cannot get in as markup. The only other
 * conversions are %zu, %f (a coordinate, always finite) and %%.
 */
void html(struct buffer *out, const char *markup, ...) PRINTF_LIKE(2, 3);

/* The CSS class. */
const char *html_tone(enum tone tone);

/* A labelled paragraph with a coloured edge. */
void html_callout(struct buffer *out, enum tone tone, const char *label, const char *text);

/* These write what they are given, and free it. */
void html_table(struct buffer *out, struct table *table);
void html_facts(struct buffer *out, fact_list *facts);
void html_table_section(struct buffer *out, const char *heading, struct table *table);
void html_details(struct buffer *out, detail_list *details, const row_list *all);

/* All that is to be said of these rows beside their figures: warnings, cliffs, promises. */
void html_cautions(struct buffer *out, const row_list *rows);
void html_jobs(struct buffer *out, const row_list *rows);
void html_members(struct buffer *out, const row_list *rows);

/* Small tags for whatever casts doubt on the row. */
void html_flags(struct buffer *out, const struct result *row);

void html_test_heading(struct buffer *out, const struct result *row);

/* The parts of the page. Each adds nothing if the document has nothing for it. */
html_section html_page, html_answers, html_results;

/* Whether html_page() wrote it of a run that failed and found nothing. */
bool html_lacks_results(const char *page);

void html_identity(struct buffer *out, const struct target_facts *target);
void html_verdict(struct buffer *out, enum verdict verdict, const char *meaning,
                  const remark_list *reasons, const remark_list *blind_spots);
void html_verify_faults(const struct document *document, struct buffer *out);
void html_faults(struct buffer *out, const struct target_facts *target, const char *title,
                 const fault_list *faults);
void html_style(struct buffer *out);

#endif
