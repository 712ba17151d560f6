/* A test's totals as a result, with the reasons to doubt it. */
#ifndef RAWIO_CMD_FS_FS_RESULT_H
#define RAWIO_CMD_FS_FS_RESULT_H

#include "cmd/fs/timed_pass.h"
#include "result/result.h"

void fs_result(struct fs_run *run, enum test test, struct result *result);

#endif
