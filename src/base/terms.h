/*
 * What a message calls an option, or how it advises a change of one. A command that speaks another
 * program's language gives its own words before it runs.
 */
#ifndef RAWIO_BASE_TERMS_H
#define RAWIO_BASE_TERMS_H

enum term {
    TERM_ALIGN,
    TERM_CACHED,
    TERM_CGROUP,
    TERM_COMPRESSIBLE,
    TERM_COUNT,
    TERM_CPUS,
    TERM_DEPTH,
    TERM_DSYNC,
    TERM_ENGINE,
    TERM_GUARD,
    TERM_IO_PRIORITY,
    TERM_MAX_RATE,
    TERM_OFFSET,
    TERM_OUTPUT,
    TERM_OVERWRITE,
    TERM_POLL,
    TERM_PRIORITY_SHARES,
    TERM_RATE,
    TERM_READ_ONLY,
    TERM_RECORD,
    TERM_SIZE,
    TERM_SYNC,
    TERM_TIME,
    TERM_VERIFY,
    TERM_WARMUP,
    TERM_WORKERS,
    /* Advice, where the two programs need different sentences. */
    TERM_GO_DIRECT,
    TERM_OTHER_ENGINE,
    TERM_ALIGN_RECORDS,
    TERM_PREFILL,
    TERM_LESS_VERIFY_MEMORY,
    /* Clauses, which are empty for a program that lacks the option. */
    TERM_OR_RAISE_STALL,
    TERM_OR_STEADY,
    TERM_OR_RAISE_VERIFY_MEMORY,
    TERMS
};

extern const char *const own_terms[TERMS];

const char *term(enum term which);

/* The table must outlast every message. Workers that are started later inherit it. */
void terms_choose(const char *const terms[TERMS]);

#endif
