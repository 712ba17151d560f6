/* The six tests on the big file, of which each worker has its own part as a file. */
#ifndef RAWIO_CMD_FS_BIG_FILE_H
#define RAWIO_CMD_FS_BIG_FILE_H

#include "cmd/fs/timed_pass.h"

/* The next pass of a test, after earlier ones that made `ios_done` operations. */
struct fs_pass fs_big_file_pass(const struct fs_plan *plan, enum test test, uint64_t ios_done);

#endif
