/* How comparisons are shown, as text, HTML and CSV. */
#ifndef RAWIO_CMD_COMPARE_SHOW_COMPARE_VIEW_H
#define RAWIO_CMD_COMPARE_SHOW_COMPARE_VIEW_H

#include "report/view.h"

extern const struct view compare_view;

#endif
