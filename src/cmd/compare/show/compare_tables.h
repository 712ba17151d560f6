/* How comparisons are shown: what text and HTML share, and their columns of CSV. */
#ifndef RAWIO_CMD_COMPARE_SHOW_COMPARE_TABLES_H
#define RAWIO_CMD_COMPARE_SHOW_COMPARE_TABLES_H

#include "cmd/compare/comparison.h"
#include "report/tables/rows.h"
#include "report/view.h"

enum tone comparison_tone(enum comparison_verdict verdict);

/* Whether the two belong in one table. */
bool share_baseline(const struct comparison *a, const struct comparison *b);

/* What the ratios and intervals are. */
struct buffer comparisons_legend(const struct document *document);

extern const struct view compare_view;

/* Its parts. */
text_section text_compare;
html_section html_comparisons;

#endif
