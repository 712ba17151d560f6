/* What a search found: the highest arrival rate whose p99 keeps a limit. */
#ifndef RAWIO_CMD_SWEEP_LIMIT_H
#define RAWIO_CMD_SWEEP_LIMIT_H

#include "result/document.h"
#include "result/result_key.h"
#include "result/run_summary.h"

#define MOST_SEARCH_RUNS 12

struct limit {
    enum test test; /* these three are the row's key */
    char load[LOAD_NAME_LIMIT];
    char variant[VARIANT_LIMIT];
    char id[ID_LIMIT];
    uint64_t max_p99_ns;
    bool met;
    double iops; /* of the confirming run, as the next two are; all 0 unless met */
    double kib_per_s;
    uint64_t p99_ns;
    double high_iops; /* the lowest rate that missed; if none did, the speed without a pace */
    bool cpu_bound;
    run_list runs; /* in order; the first has no pace */
    char sentence[800];
};

extern const struct schema limit_schema;

SECTION_ITEMS(struct limit, limit_list, limits_of, limit_section)

struct result_key limit_key(const struct limit *limit);

#endif
