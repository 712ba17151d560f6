/* The part that each rank has in a sum. */
#ifndef RAWIO_CMD_REPORT_SHOW_SUM_VIEW_H
#define RAWIO_CMD_REPORT_SHOW_SUM_VIEW_H

#include "report/view.h"

extern const struct view sum_view;

#endif
