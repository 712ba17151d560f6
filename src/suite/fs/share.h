/* How much of a raw device's speed its file system delivers. */
#ifndef RAWIO_SUITE_FS_SHARE_H
#define RAWIO_SUITE_FS_SHARE_H

#include "model/document.h"
#include "suite/fs/site.h"

/* The fastest whole result of each test on one device; NULL where there is none. */
struct fs_baseline {
    const struct result *of[TEST_PUTC];
};

/* Picks the site's device among the raw results. Fails with ERROR_USAGE rather than guess. */
bool fs_baseline_find(struct fs_baseline *baseline, const struct document *raw,
                      const struct fs_site *site, struct error *error);

/* Notes what would make a share misleading. */
void fs_baseline_note(const struct fs_baseline *baseline, const struct fs_site *site,
                      message_list *notes);

void fs_baseline_apply(const struct fs_baseline *baseline, struct result *result);

#endif
