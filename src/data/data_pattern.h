/* Bytes of the user's choosing, repeated. They bear no stamp, so only who knows them can judge
 * them. */
#ifndef RAWIO_DATA_DATA_PATTERN_H
#define RAWIO_DATA_DATA_PATTERN_H

#include "data/data.h"

#define MOST_PATTERN_BYTES DATA_SECTOR
#define PATTERN_OFFSET_BYTES 8

/* Two hexadecimal digits for each byte; and "%o" for the record's offset, in little-endian order.
 */
typedef char pattern_text[2 * MOST_PATTERN_BYTES + 1];

/* It has no padding, so that two can be compared whole. */
struct data_pattern {
    uint64_t origin, record; /* it starts afresh with each such record; never, if `record` is 0 */
    uint32_t length;         /* 0: there is none */
    uint16_t offset_count;
    uint16_t repeated; /* `bytes` has it over and over, for so many; 0 if it holds an offset */
    uint16_t offsets_at[MOST_PATTERN_BYTES / PATTERN_OFFSET_BYTES];
    unsigned char bytes[MOST_PATTERN_BYTES];
};

/* With an origin and a record of 0. */
struct data_pattern data_pattern_of(const char *text);

/* One record, which starts at `offset`, whatever the pattern's own origin. */
void data_pattern_fill_record(void *buffer, size_t length, uint64_t offset,
                              const struct data_pattern *pattern);

/* Any stretch of a range that such records cover. */
void data_pattern_fill(void *buffer, size_t length, uint64_t offset,
                       const struct data_pattern *pattern);

/* Whether the sector holds the pattern, from any of its bytes on, and nothing else. */
bool data_pattern_fills(const struct data_pattern *pattern, const void *sector, uint64_t offset);

#endif
