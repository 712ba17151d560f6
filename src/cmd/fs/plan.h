/* What one run of the file-system tests is to do. */
#ifndef RAWIO_CMD_FS_PLAN_H
#define RAWIO_CMD_FS_PLAN_H

#include "base/units.h"
#include "result/fs_detail.h"

#define FS_CHUNK 8192
#define FS_LEAST_CHUNK 256
#define FS_SEEKS 8192
#define FS_SEEKERS 5
#define FS_FILES 16384
#define FS_SYSCALL_BYTES (3 * MIB)
#define FS_TIMEABLE_NS (500 * NS_PER_MS)
#define FS_MOST_FILE_BYTES (UINT64_C(1) << 56)

enum fs_mode {
    FS_AS_RAWIO,    /* reads find nothing cached, and quick tests are repeated */
    FS_AS_BONNIEPP, /* every test once, ended by a flush; the cache is left alone */
    FS_AS_BONNIE    /* likewise with no flush, and the rewrite before the block write */
};

struct fs_plan {
    enum fs_mode mode;
    struct fs_detail load; /* no file_bytes, per_char_bytes or files: those tests are skipped */
    uint32_t workers;
    uint32_t small_chunk_bytes;
    uint64_t seed;
    uint64_t least_ns; /* a test is repeated until it has been timed for so long */
    uint64_t stall_ns, flush_stall_ns;
};

/* Bonnie++'s defaults, but for the big file's size and the per-character tests. */
struct fs_plan fs_plan_default(enum fs_mode mode);

#define FS_FIELD_LIMIT 64

/* Splits at colons into `most` fields; those not given are empty. ERROR_USAGE if there are more. */
bool fs_split_fields(const char *text, char fields[][FS_FIELD_LIMIT], size_t most,
                     struct error *error);

/* A power of two, from FS_LEAST_CHUNK to `most`. */
bool fs_check_chunk(uint64_t bytes, uint64_t most, struct error *error);

/* Reads NUM[:MAX[:MIN[:DIRS[:CHUNK]]]], where NUM counts so many files at a time. */
bool fs_plan_parse_files(struct fs_plan *plan, const char *text, uint64_t unit,
                         struct error *error);

/* Rounds the sizes to whole cells, and fails with ERROR_USAGE if the work cannot be shared out. */
bool fs_plan_settle(struct fs_plan *plan, struct error *error);

/* The big file's unit: a chunk, or a page if that is more. No two cells share a cached page. */
uint64_t fs_plan_cell(const struct fs_plan *plan);

/* A worker's part of `total`. */
static inline uint64_t fs_plan_share(const struct fs_plan *plan, uint64_t total, unsigned worker)
{
    return total / plan->workers + (worker < total % plan->workers);
}

#endif
