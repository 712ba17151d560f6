/* The part of each profile that turns one target's rows into its answer. */
#ifndef RAWIO_ANALYSIS_PROFILE_ANSWERERS_H
#define RAWIO_ANALYSIS_PROFILE_ANSWERERS_H

#include "load/profile.h"
#include "result/answer.h"
#include "result/result.h"

/* The complete rows of one target, of which there is at least one. */
struct profile_rows {
    const struct result **items;
    size_t count;
    bool all_ran; /* the command was not cut short */
};

typedef void answerer(const struct profile_rows *rows, struct answer *answer);

answerer answer_overview, answer_etcd, answer_journal, answer_oltp, answer_cloud, answer_ssd;

/* NULL if there is none. */
const struct result *profile_row(const struct profile_rows *rows, enum test test, const char *load);

/* "12.3us". */
struct label p99_label(const struct latency *latency);

#endif
