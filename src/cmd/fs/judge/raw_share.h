/* How much of a raw device's speed its file system delivers. */
#ifndef RAWIO_CMD_FS_JUDGE_RAW_SHARE_H
#define RAWIO_CMD_FS_JUDGE_RAW_SHARE_H

#include "result/document.h"

/* The fastest whole result of each test on one device; NULL where there is none. */
struct fs_baseline {
    const struct result *of[TEST_PUTC];
};

/* Picks the target's device among the raw results. Fails with ERROR_USAGE rather than guess. */
bool fs_baseline_find(struct fs_baseline *baseline, const struct document *raw,
                      const struct target_facts *target, const char *target_id,
                      struct error *error);

/* Notes what would make a share misleading. */
void fs_baseline_note(const struct fs_baseline *baseline, const struct target_facts *target,
                      message_list *notes);

void fs_baseline_apply(const struct fs_baseline *baseline, struct result *result);

#endif
