/* What makes two results the same row, on whatever target, host or day they were measured. */
#ifndef RAWIO_RESULT_RESULT_KEY_H
#define RAWIO_RESULT_RESULT_KEY_H

#include "base/units.h"
#include "result/result.h"

#define VARIANT_LIMIT 96

struct result_key {
    enum test test;
    char load[LOAD_NAME_LIMIT];
    char variant[VARIANT_LIMIT]; /* a mix's shares, "70% reads", or "stdio"; usually empty */
    bool total;
};

struct label mix_label(struct mix mix); /* "70% reads" */

struct result_key result_key(const struct result *result);

/* In a sweep, the variant ends with the point: "70% reads, -c 4k -p 8 -q 1". */
struct result_key result_point_key(const struct result *result);

/* Below, at or above 0, as for qsort(). */
int result_key_order(struct result_key a, struct result_key b);

static inline bool result_keys_equal(struct result_key a, struct result_key b)
{
    return result_key_order(a, b) == 0;
}

struct result_title {
    char text[LOAD_NAME_LIMIT + VARIANT_LIMIT + 32];
};

/* "RR", "MX (70% reads)", "MX (oltp, 70% reads, total)". */
struct result_title result_key_title(struct result_key key);

/* Whether a serial shows that the two are one disk. One that several disks bear shows nothing. */
bool targets_share_disk(const struct target_facts *a, const struct target_facts *b);

/* Likewise, and the same part of it. */
bool targets_share_volume(const struct target_facts *a, const struct target_facts *b);

/* Whether the two are of one phase of one run. Every run numbers its phases alike. */
bool results_ran_together(const struct result *a, const struct result *b);

#endif
