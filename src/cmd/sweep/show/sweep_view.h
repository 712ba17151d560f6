/* How a sweep's points and knees are shown, and the limit that a search found. */
#ifndef RAWIO_CMD_SWEEP_SHOW_SWEEP_VIEW_H
#define RAWIO_CMD_SWEEP_SHOW_SWEEP_VIEW_H

#include "report/view.h"

extern const struct view sweep_view, limit_view;

#endif
