/* Whether a file-system test's figure is the cache's. */
#ifndef RAWIO_CMD_FS_JUDGE_FS_CACHE_H
#define RAWIO_CMD_FS_JUDGE_FS_CACHE_H

#include "result/result.h"

/* What was in the page cache as the reading began. */
struct fs_cache_state {
    uint64_t examined_bytes, cached_bytes;
    bool unknown;
};

struct fs_evidence {
    bool cache_dropped; /* before each read, as only rawio's own tests do */
    bool flush_timed;   /* Bonnie times none */
    bool hung;          /* so the counts may not be whole */
    struct fs_cache_state cache;
    bool counted;              /* the kernel's counters could be read */
    struct disk_counters disk; /* how far they moved */
};

void fs_warn_cached(const struct fs_evidence *evidence, struct result *result);

#endif
