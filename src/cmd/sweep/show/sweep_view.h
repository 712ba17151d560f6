/* How a sweep's points and knees are shown, and the limit that a search found. */
#ifndef RAWIO_CMD_SWEEP_SHOW_SWEEP_VIEW_H
#define RAWIO_CMD_SWEEP_SHOW_SWEEP_VIEW_H

#include "cmd/sweep/knee.h"
#include "report/view.h"

extern const struct view sweep_view, limit_view;

/* The parts of sweep_view. */
text_section text_sweep;
void html_sweep(struct buffer *out, const struct document *document, const row_list *rows);

/* What the table leaves out of the jobs. There must be a row. */
struct buffer sweep_job(const row_list *rows);

/* For a row of a joined load, the point that it ran beside. Otherwise empty. */
struct label sweep_company(const struct document *document, const struct result *row);

#endif
