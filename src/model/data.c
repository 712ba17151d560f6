#include "model/data.h"

#include <string.h>

#include "model/data_kernel.h"

#define VERSION_SHIFT 56
#define GENERATION_MASK ((UINT64_C(1) << DATA_GENERATION_BITS) - 1)

struct data_key data_key_of(const struct data_stamp *stamp)
{
    uint64_t label = (uint64_t)DATA_VERSION << VERSION_SHIFT |
                     (uint64_t)stamp->purpose << DATA_GENERATION_BITS |
                     (stamp->generation & GENERATION_MASK);
    return (struct data_key){stamp->run, label,
                             random_scramble(stamp->run ^ random_scramble(label))};
}

void data_fill(void *buffer, size_t length, uint64_t offset, const struct data_stamp *stamp)
{
    struct data_key key = data_key_of(stamp);
    data_kernels()[0]->fill(buffer, length, offset, &key);
}

size_t data_check(const void *buffer, size_t length, uint64_t offset,
                  const struct data_stamp *stamp)
{
    struct data_key key = data_key_of(stamp);
    return data_kernels()[0]->check(buffer, length, offset, &key);
}

static uint64_t word_at(const void *sector, size_t index)
{
    uint64_t word;
    memcpy(&word, (const unsigned char *)sector + index * sizeof word, sizeof word);
    return little_endian(word);
}

/* Undoes one step of a column's generator. */
static uint64_t step_back(uint64_t word)
{
    word -= word << DATA_SHIFT_LEFT;
    word += word << 2 * DATA_SHIFT_LEFT;
    return word ^ word >> DATA_SHIFT_RIGHT ^ word >> 2 * DATA_SHIFT_RIGHT;
}

/* The second row holds no field, so stepping it back gives what masks the first. */
static uint64_t field_at(const void *sector, size_t column)
{
    return word_at(sector, column) ^ step_back(word_at(sector, DATA_COLUMNS + column));
}

bool data_identify(const void *sector, uint64_t *offset, struct data_stamp *stamp)
{
    uint64_t label = field_at(sector, DATA_LABEL_COLUMN);
    uint8_t purpose = (uint8_t)(label >> DATA_GENERATION_BITS);
    if (label >> VERSION_SHIFT != DATA_VERSION || purpose > DATA_FILE_SYSTEM)
        return false;
    *offset = field_at(sector, DATA_OFFSET_COLUMN);
    *stamp = (struct data_stamp){field_at(sector, DATA_RUN_COLUMN), label & GENERATION_MASK,
                                 (enum data_purpose)purpose};
    return data_check(sector, DATA_SECTOR, *offset, stamp) == DATA_SECTOR;
}

unsigned data_wrong_bits(const void *sector, uint64_t offset, const struct data_stamp *stamp)
{
    unsigned char wanted[DATA_SECTOR];
    unsigned bits = 0;
    data_fill(wanted, sizeof wanted, offset, stamp);
    for (size_t i = 0; i < DATA_SECTOR / sizeof(uint64_t); i++)
        bits += (unsigned)__builtin_popcountll(word_at(sector, i) ^ word_at(wanted, i));
    return bits;
}

void data_spoil(void *buffer, size_t length)
{
    for (size_t at = 0; at < length; at += DATA_SECTOR)
        memset((unsigned char *)buffer + at, 0x5a, sizeof(uint64_t));
}
