#include "phase/verify/read_check.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/units.h"
#include "data/data_record.h"

#define COMPARED_AT_ONCE 4096

/* What one write left. */
struct expected {
    struct data_stamp stamp;
    uint32_t zeros;
};

void fault_log_init(struct fault_log *log)
{
    log->faults.items = log->room;
}

void fault_log_add(struct fault_log *log, struct fault fault)
{
    fault.found_unix_us = clock_unix_ns() / NS_PER_US;
    spin_lock_take(&log->lock);
    log->unlisted_bytes += faults_add(&log->faults, fault);
    spin_lock_release(&log->lock);
}

/* As data_check(), for data with zeros. */
static size_t right_bytes(const unsigned char *data, size_t length, uint64_t offset,
                          const struct expected *expected)
{
    if (expected->zeros == 0)
        return data_check(data, length, offset, &expected->stamp);
    unsigned char wanted[COMPARED_AT_ONCE];
    for (size_t at = 0; at < length; at += sizeof wanted) {
        size_t part = (size_t)min_u64(sizeof wanted, length - at), right = 0;
        data_fill_record(wanted, part, offset + at, &expected->stamp, expected->zeros);
        if (memcmp(data + at, wanted, part) == 0)
            continue;
        while (memcmp(data + at + right, wanted + right, DATA_SECTOR) == 0)
            right += DATA_SECTOR;
        return at + right;
    }
    return length;
}

/*
 * fault_classify() knows no short sectors. So what should be one, unless it is blank or whole data
 * of another write, is given the stamp's full data with as many bits wrong.
 */
static void lengthen(unsigned char *sector, uint64_t offset, const struct expected *expected)
{
    unsigned char wanted[DATA_SECTOR], full[DATA_SECTOR];
    struct data_stamp found;
    uint64_t source;
    data_fill_record(wanted, sizeof wanted, offset, &expected->stamp, expected->zeros);
    if (memcmp(sector, wanted, sizeof wanted) != 0 &&
        (sector_is_blank(sector) || data_identify(sector, &source, &found)))
        return;
    data_fill(full, sizeof full, offset, &expected->stamp);
    for (size_t i = 0; i < sizeof wanted; i++)
        sector[i] ^= wanted[i] ^ full[i];
}

static COLD void list_block(const struct read_check *check, const unsigned char *data,
                            uint64_t offset, const struct expected *expected)
{
    unsigned char *block = memcpy(memory_zeroed(1, check->block), data, check->block);
    for (uint32_t at = 0; expected->zeros && at < check->block; at += DATA_SECTOR)
        lengthen(block + at, offset + at, expected);
    fault_log_add(check->log, fault_classify(block, check->block, offset, &expected->stamp));
    free(block);
}

static void check_written(struct read_check *check, const unsigned char *data,
                          struct history_extent extent)
{
    struct expected expected = {history_stamp(check->history, extent.version),
                                history_zeros(check->history, extent.version)};
    for (size_t at = 0; at < extent.length; at += check->block) {
        at += right_bytes(data + at, extent.length - at, extent.offset + at, &expected);
        if (at == extent.length)
            break;
        at -= at % check->block;
        list_block(check, data + at, extent.offset + at, &expected);
    }
    check->counts->checked_bytes += extent.length;
}

void read_check_extent(struct read_check *check, const unsigned char *data,
                       struct history_extent extent)
{
    if (extent.version != VERSION_UNWRITTEN)
        check_written(check, data, extent);
    else if (check->earlier_data != EARLIER_IGNORED)
        read_check_earlier_data(check, data, (struct span){extent.offset, extent.length});
    else
        check->counts->unchecked_bytes += extent.length;
}
