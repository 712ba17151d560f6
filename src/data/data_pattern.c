#include "data/data_pattern.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

struct data_pattern data_pattern_of(const char *text)
{
    struct data_pattern pattern = {0};
    for (; text[0] && text[1]; text += 2) {
        uint32_t length = *text == '%' ? PATTERN_OFFSET_BYTES : 1;
        if (pattern.length + length > MOST_PATTERN_BYTES)
            break;
        if (*text == '%')
            pattern.offsets_at[pattern.offset_count++] = (uint16_t)pattern.length;
        else
            pattern.bytes[pattern.length] =
                (unsigned char)strtoul((char[]){text[0], text[1], 0}, NULL, 16);
        pattern.length += length;
    }
    if (pattern.length > 0 && pattern.offset_count == 0)
        pattern.repeated = (uint16_t)round_down(MOST_PATTERN_BYTES, pattern.length);
    for (uint32_t at = pattern.length; at < pattern.repeated; at++)
        pattern.bytes[at] = pattern.bytes[at - pattern.length];
    return pattern;
}

/* Writes whole turns of the pattern, unless `length` ends first. Returns how many bytes. */
static size_t fill_start(unsigned char *to, size_t length, uint64_t start, uint64_t into,
                         const struct data_pattern *pattern)
{
    size_t done = (size_t)min_u64(length, pattern->repeated);
    if (into == 0 && done > 0) {
        memcpy(to, pattern->bytes, done);
        return done;
    }
    unsigned char twice[2 * MOST_PATTERN_BYTES];
    memcpy(twice, pattern->bytes, pattern->length);
    for (uint32_t i = 0; i < pattern->offset_count; i++)
        for (unsigned byte = 0; byte < PATTERN_OFFSET_BYTES; byte++)
            twice[pattern->offsets_at[i] + byte] = (unsigned char)(start >> 8 * byte);
    memcpy(twice + pattern->length, twice, pattern->length);
    done = (size_t)min_u64(length, pattern->length);
    memcpy(to, twice + into % pattern->length, done);
    return done;
}

/* `into` bytes into the record that starts at `start`. */
static void fill_within(unsigned char *to, size_t length, uint64_t start, uint64_t into,
                        const struct data_pattern *pattern)
{
    size_t done = fill_start(to, length, start, into, pattern);
    for (size_t more; (more = (size_t)min_u64(done, length - done)) > 0; done += more)
        memcpy(to + done, to, more);
}

void data_pattern_fill_record(void *buffer, size_t length, uint64_t offset,
                              const struct data_pattern *pattern)
{
    fill_within(buffer, length, offset, 0, pattern);
}

void data_pattern_fill(void *buffer, size_t length, uint64_t offset,
                       const struct data_pattern *pattern)
{
    for (size_t at = 0, part; at < length; at += part) {
        uint64_t into = offset + at - pattern->origin;
        into = pattern->record ? into % pattern->record : into;
        part = (size_t)min_u64(length - at, pattern->record ? pattern->record - into : length);
        fill_within((unsigned char *)buffer + at, part, offset + at - into, into, pattern);
    }
}

bool data_pattern_fills(const struct data_pattern *pattern, const void *sector, uint64_t offset)
{
    unsigned char wanted[DATA_SECTOR + MOST_PATTERN_BYTES];
    data_pattern_fill(wanted, DATA_SECTOR, offset, pattern);
    if (memcmp(sector, wanted, DATA_SECTOR) == 0)
        return true;
    if (pattern->offset_count > 0)
        return false;
    data_pattern_fill_record(wanted, sizeof wanted, 0, pattern);
    for (uint32_t first = 0; first < pattern->length; first++)
        if (memcmp(sector, wanted + first, DATA_SECTOR) == 0)
            return true;
    return false;
}
