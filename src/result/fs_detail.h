/*
 * What a file-system result has beyond a raw one.
 *
 *     test                            rate shown    also known in rawio's own results
 *     putc, getc                      kib_per_s     iops: characters a second
 *     put_block, rewrite, get_block   kib_per_s     iops: chunks a second
 *     seeks                           iops          kib_per_s: of the chunks read
 *     create, stat and delete         iops          kib_per_s: of the contents; 0 for empty files
 *
 * A row read from Bonnie or Bonnie++ has only the rate shown, total_pct and perhaps latency_ns.max.
 * A skipped test has no row. Zero or empty means "not known" throughout.
 */
#ifndef RAWIO_RESULT_FS_DETAIL_H
#define RAWIO_RESULT_FS_DETAIL_H

#include "base/schema.h"
#include "load/job.h"

/* What one character costs: putc() or getc(), or a whole write() or read(). */
enum fs_per_char { FS_PER_CHAR_NONE, FS_PER_CHAR_STDIO, FS_PER_CHAR_SYSCALL };

/* Bonnie++ asks for links with a largest size of -1 or -2. */
enum fs_file_kind { FS_REGULAR_FILES, FS_HARD_LINKS, FS_SYMBOLIC_LINKS };

extern const char *const fs_per_char_names[], *const fs_file_kind_names[];

/* Every row of a run carries the settings of the whole run, so any one gives a table's heading. */
struct fs_detail {
    char program[16]; /* "rawio", "bonnie" or "bonnie++" */
    char version[32]; /* of that program: "1.03e" */
    uint32_t run;     /* from 1: rows with the same id and run make one line of a table */
    bool too_fast;    /* Bonnie++ printed +++++, so the rates are NAN */

    uint64_t file_bytes; /* the big file, over all workers */
    uint32_t chunk_bytes;
    uint64_t seeks;
    uint32_t seekers;
    enum fs_per_char per_char; /* on putc and getc alone */
    uint64_t per_char_bytes;   /* likewise */

    uint64_t files; /* a count, not Bonnie++'s multiples of 1024 */
    enum fs_file_kind file_kind;
    uint64_t file_max_bytes, file_min_bytes;
    uint32_t directories;

    bool direct;     /* Bonnie++'s -D */
    bool synced;     /* Bonnie++'s -b */
    uint32_t passes; /* how often the test ran to become long enough to time */

    /* From --raw: the raw result that this row is held against. */
    double raw_share_pct; /* 100: all of the device's speed; 0: no such result */
    double raw_rate;      /* in the unit of the rate shown */
    char raw_test[8];     /* "SR" */
    char raw_id[128];
};

extern const struct schema fs_detail_schema;

/* Whether the rate to show is iops, not kib_per_s. */
static inline bool fs_test_counts_operations(enum test test)
{
    return test >= TEST_SEEKS;
}

static inline bool fs_test_is_per_char(enum test test)
{
    return test == TEST_PUTC || test == TEST_GETC;
}

static inline bool fs_test_is_small_files(enum test test)
{
    return test >= TEST_SEQ_CREATE;
}

#endif
