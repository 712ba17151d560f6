/* Ranges of a target that went wrong, kept in order with neighbours merged. */
#ifndef RAWIO_RESULT_FAULTS_H
#define RAWIO_RESULT_FAULTS_H

#include "base/memory.h"
#include "base/schema.h"
#include "base/span.h"
#include "data/data.h"
#include "load/io.h"

#define FAULTS_MOST 8192

enum fault_kind {
    FAULT_READ_ERROR,
    FAULT_WRITE_ERROR,
    FAULT_CORRUPT,
    FAULT_MISPLACED,
    FAULT_STALE,
    FAULT_SLOW,
    FAULT_UNTRIED, /* passed over, inside a band of errors or on a disk that was given up */
    FAULT_KINDS
};

struct file_name {
    struct buffer path;
};

/* Neighbouring logical sectors that went wrong in the same way. */
struct fault {
    enum fault_kind kind;
    uint64_t offset;
    uint64_t length;
    uint64_t bits;       /* corrupt: how many are wrong, in the whole range */
    uint64_t source;     /* misplaced: the address whose data the first sector holds */
    uint64_t latency_ns; /* slow: the worst */
    bool after_break;    /* it was flushed before a break in the run, and wrong after it */
    uint64_t found_unix_us;
    char error[48];     /* of a read or write error, in words */
    uint32_t status;    /* the device's own, where it gave one */
    struct buffer file; /* only in the finished result of a load that has several */

    /* Only in a finished acceptance, whose lists have placed_fault_schema. */
    bool unreached; /* untried, since the run was given up before it came there */
    char partition[40];
    LIST(struct file_name) files;
};

/* As a document holds them. */
typedef LIST(struct fault) fault_list;

/* As they are found. One that is added to lies in room for FAULTS_MOST, as in shared memory. */
typedef ARRAY(struct fault) fault_array;

/* A list's items, to be read. */
#define FAULTS_OF(list) (&(const fault_array){(list).items, (list).count})

extern const char *const fault_kind_names[];
extern const struct schema fault_schema, placed_fault_schema;

/* Only the members that own no memory, for faults that are copied by assignment. */
extern const struct schema fault_row_schema;

/* Whether it marks a place as bad. An I/O that was slow may lie anywhere the next time. */
static inline bool fault_is_damage(const struct fault *fault)
{
    return fault->kind != FAULT_SLOW && !fault->unreached;
}

static inline uint64_t fault_end(const struct fault *fault)
{
    return fault->offset + fault->length;
}

/* What is listed already keeps its kind. Returns the bytes for which there was no room. */
uint64_t faults_add(fault_array *faults, struct fault fault);

/* The same for each of `more`. */
uint64_t faults_merge(fault_list *faults, const fault_array *more);

/* How many bytes of a range are in the list. */
uint64_t faults_within(const fault_array *faults, uint64_t offset, uint64_t length);

static inline uint64_t faults_bytes(const fault_array *faults)
{
    return faults_within(faults, 0, UINT64_MAX);
}

/* Faults that touch are one range, whatever their kinds. */
size_t faults_ranges(const fault_array *faults);

/* The fault that covers this byte, or NULL. */
const struct fault *faults_at(const fault_array *faults, uint64_t offset);

/* A read or write error in the span, with the evidence of the I/O that showed it. */
struct fault fault_from_io(const struct io *failure, struct span span);

/* All 0x00 or all 0xff. */
bool sector_is_blank(const unsigned char *sector);

/* Says what is wrong with a logical block that is not what was written with this stamp. */
struct fault fault_classify(const unsigned char *block, uint32_t length, uint64_t offset,
                            const struct data_stamp *stamp);

#endif
