/* File-system runs side by side, rawio's own and those read from Bonnie and Bonnie++. */
#ifndef RAWIO_CMD_FS_SHOW_FS_VIEW_H
#define RAWIO_CMD_FS_SHOW_FS_VIEW_H

#include "report/view.h"

extern const struct view fs_view;

#endif
