/* The parts of a text report. Each adds nothing if the document has nothing for it. */
#ifndef RAWIO_REPORT_TEXT_SECTIONS_H
#define RAWIO_REPORT_TEXT_SECTIONS_H

#include "report/tables/details.h"
#include "report/tables/row_tables.h"
#include "report/text/paragraphs.h"
#include "report/view.h"

#define LABEL_COLUMNS 9

text_section text_answers, text_results, text_verbose, text_classic;

/* A gap and the table, if it has a row. Frees it. */
void text_next_table(struct table table, const struct report_style *style, struct buffer *out);

/* Writes the details, naming their rows among `all`, and frees them. */
void text_details(detail_list *details, const row_list *all, const struct report_style *style,
                  struct buffer *out);

/* The parts that every judgement of a disk has. */
void text_verdict(const char *id, enum verdict verdict, const remark_list *reasons,
                  const struct report_style *style, struct buffer *out);
void text_verify_faults(const struct document *document, const struct report_style *style,
                        struct buffer *out);
void text_faults(const struct target_facts *target, const fault_list *faults,
                 const struct report_style *style, struct buffer *out);
void text_blind_spots(const remark_list *spots, const struct report_style *style,
                      struct buffer *out);

#endif
