/* The main figures of a run that has no row of its own: a round, a probe, a step of a search. */
#ifndef RAWIO_RESULT_RUN_SUMMARY_H
#define RAWIO_RESULT_RUN_SUMMARY_H

#include "base/memory.h"
#include "base/schema.h"
#include "base/units.h"

struct run_summary {
    uint32_t record;    /* the largest */
    uint32_t in_flight; /* workers x depth */
    double rate;        /* asked for; 0: as fast as possible */
    uint64_t ios;
    double iops;
    double merged_iops; /* those of them that the kernel joined to another's request */
    double kib_per_s;
    uint64_t p50_ns, p99_ns;
    bool kept; /* in a search, the limit and the pace */
    bool cpu_bound, throttled, merged;
};

typedef LIST(struct run_summary) run_list;

extern const struct schema run_summary_schema;

struct result;
struct run_summary run_summary_of(const struct result *result);

/* What the device served, which is what a promise of IOPS is about. */
static inline double run_requests_per_s(const struct run_summary *run)
{
    return run->iops - run->merged_iops;
}

struct label iops_label(double iops); /* "1200 IOPS" */

#endif
