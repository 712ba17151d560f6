/* The rows of --log. */
#ifndef RAWIO_REPORT_INTERVAL_ROWS_H
#define RAWIO_REPORT_INTERVAL_ROWS_H

#include "base/text.h"
#include "result/observer.h"

void interval_csv_header(struct buffer *out);
void interval_csv_row(const struct interval *interval, struct buffer *out);
void interval_json_row(const struct interval *interval, struct buffer *out);

#endif
