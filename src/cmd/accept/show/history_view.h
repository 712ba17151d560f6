/* How disks' histories are shown, as text, HTML and CSV. */
#ifndef RAWIO_CMD_ACCEPT_SHOW_HISTORY_VIEW_H
#define RAWIO_CMD_ACCEPT_SHOW_HISTORY_VIEW_H

#include "cmd/accept/history.h"
#include "report/view.h"

extern const struct view history_view;

void html_history_charts(struct buffer *out, const struct history *history);

/* Whether a table or a chart of the counter would say anything. */
bool counter_is_shown(const struct counter *counter, const struct history *history);

#endif
