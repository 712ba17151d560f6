/* A document in any output format. Nothing here prints or touches a file. */
#ifndef RAWIO_REPORT_REPORT_H
#define RAWIO_REPORT_REPORT_H

#include "result/document.h"
#include "result/metric.h"

enum format { FORMAT_TEXT, FORMAT_CLASSIC, FORMAT_JSON, FORMAT_CSV, FORMAT_HTML };

struct report_style {
    bool terminal; /* small bars may be drawn */
    bool colour;
    bool verbose;
    const struct metric_list *columns; /* of the text table; NULL for the usual ones */
    bool standalone; /* for a file: text also carries the errors, notes and warnings */
};

void report_write(const struct document *document, enum format format,
                  const struct report_style *style, struct buffer *out);

/* For standard error: the notes and the warnings. */
void report_warnings(const struct document *document, const struct report_style *style,
                     struct buffer *out);

/* Whether the text is what report_write() gives for a run that found nothing. False if in doubt. */
bool report_lacks_results(const struct buffer *text, enum format format);

#endif
