/* Create, stat and delete. Each worker has its own files, in a directory of its own. */
#ifndef RAWIO_CMD_FS_SMALL_FILES_H
#define RAWIO_CMD_FS_SMALL_FILES_H

#include "cmd/fs/timed_pass.h"

struct fs_pass fs_small_files_pass(const struct fs_plan *plan, enum test test);

#endif
