/*
 * Records of which a share repeat others, for storage that keeps each block only once. They are
 * rawio's own to the guard. They bear run 0, so no check takes them for data at a wrong address.
 */
#ifndef RAWIO_DATA_DATA_DUPLICATES_H
#define RAWIO_DATA_DATA_DUPLICATES_H

#include "base/random.h"
#include "data/data.h"

/* One writer's. The working set is made of the first new records of each writer in a group. */
struct duplicates {
    double share;             /* from 0 to 1 */
    uint64_t set_records;     /* 0: there is no set, and a duplicate repeats the last new record */
    uint32_t writers, writer; /* how many the group has, and which this is */
    uint64_t group_key, own_key;
    uint64_t record; /* the longest */
    uint64_t made;   /* new records so far */
    struct random random;
};

/* The next record, new or not, with `zeros` as data_fill_record() takes it. Not for offset 0. */
void data_fill_duplicating(void *buffer, size_t length, struct duplicates *duplicates,
                           uint32_t zeros);

#endif
