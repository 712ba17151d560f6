/*
 * What rawio writes. Each 512 bytes are a function of their offset and a stamp, and say which, so
 * nothing compresses and a sector can be judged with no stored copy. docs/formats.md has the
 * layout.
 */
#ifndef RAWIO_DATA_DATA_H
#define RAWIO_DATA_DATA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DATA_SECTOR 512
#define DATA_VERSION 1
#define DATA_GENERATION_BITS 48
#define DATA_SHORT_BYTES 64 /* what a short sector has before its zeros */

/* In a benchmark's generation: no load was going to verify this write. */
#define DATA_UNVERIFIED (UINT64_C(1) << 36)

enum data_purpose { DATA_BENCHMARK, DATA_ACCEPTANCE, DATA_FILE_SYSTEM, DATA_POWERCUT };

struct data_stamp {
    uint64_t run;
    uint64_t generation;
    enum data_purpose purpose;
};

/* Offsets and lengths are multiples of DATA_SECTOR. Buffers need no alignment. */
void data_fill(void *buffer, size_t length, uint64_t offset, const struct data_stamp *stamp);

/* A benchmark's sectors that compress well and still bear their stamp. Not for offset 0. */
void data_fill_short(void *buffer, size_t length, uint64_t offset, const struct data_stamp *stamp);

/* Run 0 is that of parts of sectors. */
static inline bool data_is_for_verifying(const struct data_stamp *stamp)
{
    return stamp->purpose == DATA_BENCHMARK && stamp->run != 0 &&
           !(stamp->generation & DATA_UNVERIFIED);
}

/* How many bytes precede the first sector that differs from data_fill()'s; `length` if none does.
 */
size_t data_check(const void *buffer, size_t length, uint64_t offset,
                  const struct data_stamp *stamp);

/*
 * Whether the sector, full or short, is rawio's and intact in every bit, and if so what it says of
 * itself. A full one whose first bytes alone are intact gives false, but still sets both.
 */
bool data_identify(const void *sector, uint64_t *offset, struct data_stamp *stamp);

unsigned data_bits_apart(const void *sector, const void *other);

/* How many bits of the sector differ from data_fill()'s. */
unsigned data_wrong_bits(const void *sector, uint64_t offset, const struct data_stamp *stamp);

/* Makes the sector that had this 64-bit word of `remnant`, but for its fields, bytes 8 to 31. */
void data_regrow(void *sector, const void *remnant, size_t word);

/*
 * Makes the sector that a run wrote at this offset, if what remains of it proves that there was
 * one. `likely` is a stamp to try, as that of a neighbour.
 */
bool data_restore(void *original, const void *remnant, uint64_t offset,
                  const struct data_stamp *likely);

/* Whether a power cut left the start of a powercut sector over a blank one or one of rawio's. */
bool data_is_torn(const void *sector);

/* Before a read that will be checked: makes every sector neither blank nor rawio's. */
void data_spoil(void *buffer, size_t length);

#endif
