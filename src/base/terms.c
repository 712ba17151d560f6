#include "base/terms.h"

const char *const own_terms[TERMS] = {
    [TERM_ALIGN] = "--align",
    [TERM_CACHED] = "--cached",
    [TERM_CGROUP] = "--cgroup",
    [TERM_COMPRESSIBLE] = "--compressible",
    [TERM_COUNT] = "-n",
    [TERM_CPUS] = "--cpus",
    [TERM_DEPTH] = "-q",
    [TERM_DSYNC] = "--dsync",
    [TERM_ENGINE] = "--engine",
    [TERM_GUARD] = "--guard",
    [TERM_IO_PRIORITY] = "--io-priority",
    [TERM_MAX_RATE] = "--max-rate",
    [TERM_OFFSET] = "--offset",
    [TERM_OUTPUT] = "-o",
    [TERM_OVERWRITE] = "--overwrite",
    [TERM_POLL] = "--poll",
    [TERM_PRIORITY_SHARES] = "priority_shares",
    [TERM_RATE] = "--rate",
    [TERM_READ_ONLY] = "--read-only",
    [TERM_RECORD] = "-c",
    [TERM_SIZE] = "-s",
    [TERM_SYNC] = "--sync",
    [TERM_TIME] = "-t",
    [TERM_VERIFY] = "--verify",
    [TERM_WARMUP] = "--warmup",
    [TERM_WORKERS] = "-p",
    [TERM_GO_DIRECT] = "leave out --cached",
    [TERM_OTHER_ENGINE] = "leave out --engine",
    [TERM_ALIGN_RECORDS] = "--align record",
    [TERM_PREFILL] = "--prefill",
    [TERM_LESS_VERIFY_MEMORY] = "lower --verify-memory",
    [TERM_OR_RAISE_STALL] = ", or raise --stall if the device is only slow",
    [TERM_OR_STEADY] = " or --steady",
    [TERM_OR_RAISE_VERIFY_MEMORY] = ", or raise --verify-memory",
};

static const char *const *chosen = own_terms;

const char *term(enum term which)
{
    return chosen[which];
}

void terms_choose(const char *const terms[TERMS])
{
    chosen = terms;
}
