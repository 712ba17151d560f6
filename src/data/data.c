#include "data/data.h"

#include <string.h>

#include "base/compiler.h"
#include "data/data_kernel.h"

#define VERSION_SHIFT 56
#define WORD sizeof(uint64_t)
#define WORDS (DATA_SECTOR / WORD)
#define SHORT_PURPOSE                                                          \
    4 /* in the label, so that a full sector that lost its end is no short one \
       */
#define GENERATION_MASK ((UINT64_C(1) << DATA_GENERATION_BITS) - 1)

static ALWAYS_INLINE struct data_key key_of(uint64_t run, uint64_t purpose, uint64_t generation)
{
    uint64_t label = (uint64_t)DATA_VERSION << VERSION_SHIFT | purpose << DATA_GENERATION_BITS |
                     (generation & GENERATION_MASK);
    return (struct data_key){run, label, random_scramble(run ^ random_scramble(label))};
}

struct data_key data_key_of(const struct data_stamp *stamp)
{
    return key_of(stamp->run, stamp->purpose, stamp->generation);
}

/* Kernels know these tables by so few bits that random bytes often pass for one. */
static bool could_be_partition_table(const unsigned char *sector)
{
    enum { ATARI_FIRST = 0x1c6, ATARI_ENTRY = 12, SUN_MARK = 508, MBR_MARK = 510 };
    unsigned char powertec_sum = 0x2a;
    for (size_t entry = 0; entry < 4; entry++)
        if (sector[ATARI_FIRST + entry * ATARI_ENTRY] & 1)
            return true;
    for (size_t i = 0; i < DATA_SECTOR - 1; i++)
        powertec_sum = (unsigned char)(powertec_sum + sector[i]);
    return sector[MBR_MARK] == 0x55 || sector[SUN_MARK] == 0xda ||
           sector[DATA_SECTOR - 1] == powertec_sum;
}

/* Sector 0 is made as if for offset 1, 2, ... until it is harmless. No other sector has those. */
static COLD void remake_first_sector(unsigned char *sector, const struct data_key *key)
{
    for (uint64_t offset = 1; offset < DATA_SECTOR && could_be_partition_table(sector); offset++)
        data_kernels()[0]->fill(sector, DATA_SECTOR, offset, key);
}

void data_fill(void *buffer, size_t length, uint64_t offset, const struct data_stamp *stamp)
{
    struct data_key key = data_key_of(stamp);
    data_kernels()[0]->fill(buffer, length, offset, &key);
    if (UNLIKELY(offset == 0) && length > 0)
        remake_first_sector(buffer, &key);
}

void data_fill_short(void *buffer, size_t length, uint64_t offset, const struct data_stamp *stamp)
{
    struct data_key key = key_of(stamp->run, SHORT_PURPOSE, stamp->generation);
    unsigned char *bytes = buffer;
    data_kernels()[0]->fill(bytes, length, offset, &key);
    for (size_t at = 0; at < length; at += DATA_SECTOR)
        memset(bytes + at + DATA_SHORT_BYTES, 0, DATA_SECTOR - DATA_SHORT_BYTES);
}

static COLD bool is_first_sector(const void *sector, const struct data_stamp *stamp)
{
    unsigned char wanted[DATA_SECTOR];
    data_fill(wanted, sizeof wanted, 0, stamp);
    return memcmp(sector, wanted, sizeof wanted) == 0;
}

size_t data_check(const void *buffer, size_t length, uint64_t offset,
                  const struct data_stamp *stamp)
{
    struct data_key key = data_key_of(stamp);
    /* Sector 0 has two right forms, since rawio 1.0 did not remake it. */
    size_t first =
        UNLIKELY(offset == 0) && length > 0 && is_first_sector(buffer, stamp) ? DATA_SECTOR : 0;
    return first + data_kernels()[0]->check((const unsigned char *)buffer + first, length - first,
                                            offset + first, &key);
}

static uint64_t word_at(const void *sector, size_t index)
{
    uint64_t word;
    memcpy(&word, (const unsigned char *)sector + index * sizeof word, sizeof word);
    return little_endian(word);
}

/* One step of a column's generator, and its undoing. */
static uint64_t step_on(uint64_t word)
{
    word ^= word >> DATA_SHIFT_RIGHT;
    return word + (word << DATA_SHIFT_LEFT);
}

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

/* A short sector's purpose is that of a benchmark. */
static struct data_stamp stamp_of(uint64_t run, uint64_t label)
{
    uint8_t purpose = (uint8_t)(label >> DATA_GENERATION_BITS);
    return (struct data_stamp){run, label & GENERATION_MASK,
                               purpose > DATA_POWERCUT ? DATA_BENCHMARK
                                                       : (enum data_purpose)purpose};
}

/* With no second row, the masks are regrown from the first word. */
static bool identify_short(const void *sector, uint64_t *offset, struct data_stamp *stamp)
{
    unsigned char made[DATA_SECTOR];
    data_regrow(made, sector, 0);
    uint64_t said = word_at(sector, DATA_OFFSET_COLUMN) ^ word_at(made, DATA_OFFSET_COLUMN);
    struct data_stamp found =
        stamp_of(word_at(sector, DATA_RUN_COLUMN) ^ word_at(made, DATA_RUN_COLUMN),
                 word_at(sector, DATA_LABEL_COLUMN) ^ word_at(made, DATA_LABEL_COLUMN));
    data_fill_short(made, sizeof made, said, &found);
    if (memcmp(sector, made, sizeof made) != 0)
        return false;
    *offset = said;
    *stamp = found;
    return true;
}

bool data_identify(const void *sector, uint64_t *offset, struct data_stamp *stamp)
{
    if (word_at(sector, DATA_COLUMNS) == 0 && word_at(sector, 0) != 0)
        return identify_short(sector, offset, stamp);
    uint64_t label = field_at(sector, DATA_LABEL_COLUMN);
    uint8_t purpose = (uint8_t)(label >> DATA_GENERATION_BITS);
    if (label >> VERSION_SHIFT != DATA_VERSION || purpose > DATA_POWERCUT)
        return false;
    *offset = round_down(field_at(sector, DATA_OFFSET_COLUMN), DATA_SECTOR);
    *stamp = stamp_of(field_at(sector, DATA_RUN_COLUMN), label);
    return data_check(sector, DATA_SECTOR, *offset, stamp) == DATA_SECTOR;
}

unsigned data_bits_apart(const void *sector, const void *other)
{
    unsigned bits = 0;
    for (size_t i = 0; i < WORDS; i++)
        bits += (unsigned)__builtin_popcountll(word_at(sector, i) ^ word_at(other, i));
    return bits;
}

unsigned data_wrong_bits(const void *sector, uint64_t offset, const struct data_stamp *stamp)
{
    unsigned char wanted[DATA_SECTOR];
    struct data_key key = data_key_of(stamp);
    data_kernels()[0]->fill(wanted, sizeof wanted, offset, &key);
    unsigned bits = data_bits_apart(sector, wanted);
    if (offset != 0)
        return bits;
    remake_first_sector(wanted, &key);
    return (unsigned)min_u64(bits, data_bits_apart(sector, wanted));
}

/* Every column starts from the same seed, so one word that holds no field gives all the rest. */
void data_regrow(void *sector, const void *remnant, size_t word)
{
    uint64_t seed = word_at(remnant, word);
    for (size_t steps = word / DATA_COLUMNS + 2; steps > 0; steps--)
        seed = step_back(seed);
    seed ^= data_column_salts[word % DATA_COLUMNS];
    for (size_t column = 0; column < DATA_COLUMNS; column++) {
        uint64_t state = step_on(data_column_salts[column] ^ seed);
        for (size_t at = column; at < DATA_SECTOR / sizeof state; at += DATA_COLUMNS) {
            state = step_on(state);
            uint64_t stored = little_endian(state);
            memcpy((unsigned char *)sector + at * sizeof stored, &stored, sizeof stored);
        }
    }
}

/* Words that agree outside one column, which can do so by itself: one of zeros regrows as zeros. */
static bool words_agree(const void *sector, const void *made, size_t but_for_column)
{
    for (size_t i = 0; i < WORDS; i++)
        if (i % DATA_COLUMNS != but_for_column && word_at(sector, i) == word_at(made, i) &&
            word_at(made, i) != 0)
            return true;
    return false;
}

static bool restore_by_stamp(void *original, const void *remnant, uint64_t offset,
                             const struct data_stamp *stamp)
{
    if (stamp->run == 0)
        return false;
    data_fill(original, DATA_SECTOR, offset, stamp);
    if (words_agree(remnant, original, DATA_COLUMNS))
        return true;
    data_fill_short(original, DATA_SECTOR, offset, stamp);
    return words_agree(remnant, original, DATA_COLUMNS);
}

/* `body` is regrown, and so shows the fields. One wrong bit among them is found by trying each. */
static bool restore_by_body(void *original, const void *remnant, uint64_t offset, const void *body)
{
    uint64_t run = word_at(remnant, DATA_RUN_COLUMN) ^ word_at(body, DATA_RUN_COLUMN);
    uint64_t label = word_at(remnant, DATA_LABEL_COLUMN) ^ word_at(body, DATA_LABEL_COLUMN);
    uint64_t said = word_at(remnant, DATA_OFFSET_COLUMN) ^ word_at(body, DATA_OFFSET_COLUMN);
    struct data_stamp stamp = stamp_of(run, label);
    if (restore_by_stamp(original, remnant, offset, &stamp))
        return true;
    if (round_down(said, DATA_SECTOR) != offset || run == 0)
        return false;
    for (uint64_t bit = 1; bit != 0; bit <<= 1) {
        struct data_stamp tried[] = {stamp_of(run ^ bit, label), stamp_of(run, label ^ bit)};
        if (restore_by_stamp(original, remnant, offset, &tried[0]) ||
            restore_by_stamp(original, remnant, offset, &tried[1]))
            return true;
    }
    /* The stamp is lost, so the fields stay as they are. Only a later row shows it was full. */
    unsigned char *bytes = memcpy(original, body, DATA_SECTOR);
    memcpy(bytes + WORD, (const unsigned char *)remnant + WORD, DATA_LABEL_COLUMN * WORD);
    for (size_t i = DATA_COLUMNS; i < WORDS; i++)
        if (word_at(remnant, i) == word_at(body, i))
            return true;
    return false;
}

bool data_restore(void *original, const void *remnant, uint64_t offset,
                  const struct data_stamp *likely)
{
    static const unsigned char tried_words[] = {0, 4, 7, 18, 32, 46, 60};
    unsigned char body[DATA_SECTOR];
    if (restore_by_stamp(original, remnant, offset, likely))
        return true;
    for (size_t i = 0; i < sizeof tried_words; i++) {
        data_regrow(body, remnant, tried_words[i]);
        if (words_agree(remnant, body, tried_words[i] % DATA_COLUMNS) &&
            restore_by_body(original, remnant, offset, body))
            return true;
    }
    return false;
}

bool data_is_torn(const void *sector)
{
    /* The fields take two rows to read, and the rest takes one word to regrow and one to check. */
    enum { LEAST_HEAD = 2 * DATA_COLUMNS * WORD, LEAST_TAIL = 2 * WORD };
    const unsigned char *bytes = sector;
    unsigned char made[DATA_SECTOR];
    struct data_stamp stamp = {0};
    uint64_t offset = 0;
    if (data_identify(sector, &offset, &stamp) || stamp.purpose != DATA_POWERCUT)
        return false;
    data_fill(made, sizeof made, offset, &stamp);
    size_t head = 0;
    while (head < DATA_SECTOR && bytes[head] == made[head])
        head++;
    if (head < LEAST_HEAD || head > DATA_SECTOR - LEAST_TAIL)
        return false;
    uint64_t last = word_at(sector, WORDS - 1);
    if (last == 0 || last == UINT64_MAX)
        memset(made, (unsigned char)last, sizeof made);
    else
        data_regrow(made, sector, WORDS - 1);
    return memcmp(bytes + head, made + head, DATA_SECTOR - head) == 0;
}

void data_spoil(void *buffer, size_t length)
{
    /* Not one byte repeated, which a user's pattern may well be. */
    static const unsigned char mark[] = {0x5a, 0x5a, 0xc3, 0x5a, 0x17, 0x5a, 0x5a, 0xe9};
    for (size_t at = 0; at < length; at += DATA_SECTOR)
        memcpy((unsigned char *)buffer + at, mark, sizeof mark);
}
