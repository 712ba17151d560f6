/* What a power cut left, in each format. */
#ifndef RAWIO_CMD_POWERCUT_SHOW_DURABILITY_VIEW_H
#define RAWIO_CMD_POWERCUT_SHOW_DURABILITY_VIEW_H

#include "report/view.h"

extern const struct view durability_view;

#endif
