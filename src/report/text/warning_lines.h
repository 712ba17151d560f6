/* The results' warnings as text. */
#ifndef RAWIO_REPORT_TEXT_WARNING_LINES_H
#define RAWIO_REPORT_TEXT_WARNING_LINES_H

#include "report/report.h"

/* A line for each cause, gravest first, without what follows from it. If verbose, all in full. */
void text_warnings(const struct document *document, const struct report_style *style,
                   struct buffer *out);

#endif
