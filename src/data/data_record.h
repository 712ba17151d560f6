/*
 * rawio's data for records of any shape. What covers only a part of a sector bears one fixed stamp,
 * so that a sector which several records share can still be told from a user's.
 */
#ifndef RAWIO_DATA_DATA_RECORD_H
#define RAWIO_DATA_DATA_RECORD_H

#include "data/data.h"

#define DATA_ALL_ZEROS 65536

static inline uint32_t data_zeros(double compressible_pct)
{
    return (uint32_t)(compressible_pct / 100 * DATA_ALL_ZEROS);
}

/*
 * Any offset and length. Of the whole sectors, `zeros` in DATA_ALL_ZEROS are left zero, evenly
 * spread and chosen by their offsets. With none, whole sectors are those of data_fill(). Under a
 * stamp that is for verifying, short sectors supply the zeros, as far as they can.
 */
void data_fill_record(void *buffer, size_t length, uint64_t offset, const struct data_stamp *stamp,
                      uint32_t zeros);

/*
 * Makes the pattern in the buffer the compressible part of a record. With no `zeros` the buffer
 * stays as it is; else all but that share of it becomes data_fill_record()'s.
 */
void data_add_to_pattern(void *buffer, size_t length, uint64_t offset, struct data_stamp stamp,
                         uint32_t zeros);

enum data_parts {
    DATA_PARTS_NONE, /* the sector holds something else */
    DATA_PARTS_FEW,  /* only a few bytes at an end are a part's, which could match by chance */
    DATA_PARTS_CERTAIN
};

/* Whether the sector is parts of records, laid over a blank sector or one of rawio's. */
enum data_parts data_identify_parts(const void *sector, uint64_t offset);

/*
 * Whether writes of less than a sector explain why it is not the `original` that was written there:
 * parts of records, a trim that reaches its start or end, or a partition table.
 */
bool data_differs_by_writes(const void *sector, const void *original, uint64_t offset);

#endif
