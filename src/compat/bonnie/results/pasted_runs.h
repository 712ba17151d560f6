/* Runs of Bonnie and Bonnie++ as they were pasted, and the fields that tables and CSV share. */
#ifndef RAWIO_COMPAT_BONNIE_RESULTS_PASTED_RUNS_H
#define RAWIO_COMPAT_BONNIE_RESULTS_PASTED_RUNS_H

#include "import/paste.h"

/* A run has two halves, each a table of six tests: on one big file, and on many small ones. */
enum bonnie_half { HALF_BIG, HALF_SMALL };
#define HALF_TESTS ((size_t)6)

struct pasted_test {
    bool ran;
    bool too_fast;
    struct figure rate, cpu;
    uint64_t latency_ns;
};

struct pasted_run {
    char name[ID_LIMIT];
    struct fs_detail settings;
    struct pasted_test tests[2 * HALF_TESTS]; /* from TEST_PUTC on */
    size_t line;
    size_t table;         /* counted from 1; 0 for a line of CSV */
    bool of_small_files;  /* that table is */
    const char *unusable; /* why it cannot be used, unless a line of CSV says the same */
    bool dropped;
};

#define MAY_BE_WRAPPED "a figure may go on in the next line; join them, or add a blank line"

typedef LIST(struct pasted_run) pasted_runs;

void pasted_runs_add(pasted_runs *runs, const struct pasted_run *run, struct paste *paste);

bool bonnie_is_pluses(const char *text);

/* A rate and its %CPU. The rate may have Bonnie++ 2's k, m or g. */
bool bonnie_parse_test(const char *rate, const char *cpu, bool whole, struct pasted_test *test);

/* size[:chunk[:seekers:seeks]]; a bare size counts in `unit`, and is refused if that is 0. */
bool bonnie_parse_size(const char *text, uint64_t unit, struct fs_detail *settings);

/* files[:max[:min]][/directories] */
bool bonnie_parse_files(const char *text, struct fs_detail *settings);

void bonnie_set_version(struct fs_detail *settings, const char *version);

#endif
