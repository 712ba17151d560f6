/* What `rawio info` shows: a table of the machine's disks, or all that is known of each target. */
#ifndef RAWIO_CMD_INFO_SHOW_INFO_VIEW_H
#define RAWIO_CMD_INFO_SHOW_INFO_VIEW_H

#include "report/view.h"

extern const struct view info_view;

#endif
