#include "target/reader.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/text.h"
#include "base/units.h"
#include "data/data.h"
#include "platform/lock.h"
#include "platform/platform.h"
#include "target/signature.h"

#define VOLUME_STARTS 256 /* one at each MiB */
#define OLD_FIRST_SECTOR 63

static bool is_excused(const struct reader *reader, uint64_t offset, const unsigned char *sector)
{
    const struct target_access *access = reader->access;
    return access->excuses && access->excuses(access->excuses_context, offset, sector);
}

/* Gives the first foreign sector. Blanks the others, since rawio's could spell any signature. */
static uint64_t first_foreign(const struct reader *reader, unsigned char *bytes, struct span span)
{
    uint64_t first = UINT64_MAX;
    for (uint64_t at = 0; at < span.length; at += DATA_SECTOR) {
        struct contents one = {0};
        bool foreign =
            !contents_add(&one, bytes + at, (struct span){span.offset + at, DATA_SECTOR});
        if (foreign && !is_excused(reader, span.offset + at, bytes + at)) {
            first = min_u64(first, span.offset + at);
            continue;
        }
        contents_merge(reader->found, foreign ? &(struct contents){.own = true} : &one);
        memset(bytes + at, 0, DATA_SECTOR);
    }
    return first;
}

/* Returns an errno. A last sector that is not whole is padded with the blank that it lies on. */
static int read_span(const struct reader *reader, unsigned char *bytes, struct span span)
{
    size_t length = (size_t)span.length, asked = (size_t)round_up(length, reader->step);
    worker_begin_call(reader->worker, IO_READ, span.offset);
    ssize_t got = pread(reader->target->guard_fd, bytes, asked, (off_t)span.offset);
    int code = got < 0 ? errno : (size_t)got < length ? EIO : 0;
    worker_end_call(reader->worker);
    if (code != 0) {
        memset(bytes, 0, asked);
        return code;
    }
    bool erased = (bytes[round_down(length - 1, DATA_SECTOR)] & bytes[length - 1]) == 0xff;
    memset(bytes + length, erased ? 0xff : 0, asked - length);
    return 0;
}

/* Halves what cannot be read while any of it is excused, to see what lies beside a bad sector. */
static void read_or_note(const struct reader *reader, unsigned char *bytes, struct span span)
{
    int code = read_span(reader, bytes, span);
    uint64_t excused = 0, half = round_down(round_up(span.length, reader->step) / 2, reader->step);
    for (uint64_t at = 0; code != 0 && at < span.length; at += DATA_SECTOR)
        excused += is_excused(reader, span.offset + at, NULL) ? DATA_SECTOR : 0;
    if (code == 0 || reader->found->unreadable || worker_stopping(reader->worker))
        return;
    if (excused > 0 && half > 0) {
        read_or_note(reader, bytes, (struct span){span.offset, half});
        read_or_note(reader, bytes + half, (struct span){span.offset + half, span.length - half});
    } else if (excused < span.length) {
        reader->found->unreadable = true;
        reader->found->unreadable_at = span.offset;
        reader->found->code = code;
    }
}

bool reader_examine(const struct reader *reader, unsigned char *bytes, struct span span)
{
    const struct target_access *access = reader->access;
    uint64_t foreign_at;
    unsigned tries = 0;
    /* A sector that another rank is writing may be read half old and half new. */
    do {
        struct contents all = {0};
        read_or_note(reader, bytes, span);
        if (contents_add(&all, bytes, span))
            contents_merge(reader->found, &all);
        foreign_at = all.foreign ? first_foreign(reader, bytes, span) : UINT64_MAX;
    } while (foreign_at != UINT64_MAX && !reader->found->foreign &&
             (access->slices > 0 || lock_shows_other_rank(reader->target->guard_fd)) &&
             usage_retry(&tries));
    if (foreign_at != UINT64_MAX && !reader->found->foreign) {
        reader->found->foreign = true;
        reader->found->foreign_at = foreign_at;
    }
    if (reader->found->foreign || reader->found->unreadable)
        reader->shared->settled = true;
    return foreign_at != UINT64_MAX;
}

uint64_t reader_piece(const struct target *target)
{
    return round_up(min_u64(SIGNATURE_REACH, max_u64(1, target->facts.size_bytes)),
                    target->facts.logical_block);
}

bool reader_has_one_piece(const struct target *target)
{
    return target->facts.size_bytes <= reader_piece(target);
}

uint64_t reader_tail_offset(const struct target *target)
{
    uint64_t size = target->facts.size_bytes;
    return round_down(size - min_u64(size, reader_piece(target)), target->facts.logical_block);
}

static void note_name(const struct reader *reader, const char *name, uint64_t offset)
{
    if (!name || reader->found->name[0])
        return;
    TEXT_COPY(reader->found->name, name);
    reader->found->name_at = offset;
    reader->shared->named = true;
}

void reader_examine_ends(const struct reader *reader)
{
    uint64_t size = reader->target->facts.size_bytes, tail_at = reader_tail_offset(reader->target);
    unsigned char *head = reader->bytes, *tail = reader_has_one_piece(reader->target)
                                                     ? head
                                                     : head + reader_piece(reader->target);
    struct disk_ends ends = {size, head, tail, (size_t)min_u64(size, reader_piece(reader->target)),
                             (size_t)(size - tail_at)};
    if (!reader_examine(reader, head, (struct span){0, ends.head_length}))
        ends.head_length = 0;
    if (tail == head ? ends.head_length == 0
                     : !reader_examine(reader, tail, (struct span){tail_at, ends.tail_length}))
        ends.tail = NULL;
    if (!reader->found->foreign)
        return;
    note_name(reader, signature_name(&ends), 0);
    for (size_t sector = DATA_SECTOR; sector <= 4 * KIB; sector *= 8) {
        size_t at = OLD_FIRST_SECTOR * sector;
        if (at < ends.head_length)
            note_name(reader, signature_name_within(head + at, ends.head_length - at), at);
    }
}

void reader_examine_volume_starts(const struct reader *reader)
{
    uint64_t size = reader->target->facts.size_bytes;
    while (!reader->shared->named && !reader->found->unreadable &&
           !worker_stopping(reader->worker)) {
        uint64_t start = (atomic_fetch_add(&reader->shared->volume_starts, 1) + UINT64_C(1)) * MIB;
        if (start > VOLUME_STARTS * MIB || start >= size)
            return;
        uint64_t from = round_down(start, reader->step);
        uint64_t end = min_u64(round_up(start + SIGNATURE_START_REACH, reader->step), size);
        if (reader_examine(reader, reader->bytes, (struct span){from, end - from}))
            note_name(reader,
                      signature_name_within(reader->bytes + (start - from), (size_t)(end - start)),
                      start);
    }
}

bool reader_goes_on(const struct reader *reader)
{
    return !reader->shared->settled && !worker_stopping(reader->worker);
}
