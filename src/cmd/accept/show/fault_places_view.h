/* What a disk's faults hit, as text and HTML. */
#ifndef RAWIO_CMD_ACCEPT_SHOW_FAULT_PLACES_VIEW_H
#define RAWIO_CMD_ACCEPT_SHOW_FAULT_PLACES_VIEW_H

#include "cmd/accept/acceptance.h"
#include "report/report.h"

void text_fault_places(const struct acceptance *disk, const struct report_style *style,
                       struct buffer *out);
void html_fault_places(struct buffer *out, const struct acceptance *disk);

#endif
