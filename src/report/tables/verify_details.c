#include "report/tables/verify_details.h"

#include <inttypes.h>

static enum tone say_outcome(const struct result *row, struct buffer *out)
{
    const struct verification *verify = &row->verify;
    uint64_t faulty = verify->unlisted_bytes;
    FOR_EACH (const struct fault, fault, row->faults)
        faulty += fault->length;
    if (faulty > 0)
        buffer_format(out, "faults in %s%s. ", size_label(faulty).text,
                      verify->unlisted_bytes > 0 ? ", too many to list them all" : "");
    if (!verify->complete)
        buffer_format(out, "%s was written was not all read back. ", faulty ? "What" : "what");
    if (faulty > 0 || !verify->complete)
        return faulty > 0 ? TONE_BAD : TONE_WARN;
    if (verify->checked_bytes > 0 || verify->read_back.bytes > 0) {
        buffer_add(out, "no fault found. ");
        return verify->foreign_bytes > 0 ? TONE_WARN : TONE_GOOD;
    }
    buffer_add(out, row->of[IO_WRITE].bytes > 0 ? "its writes were read back with a later load's. "
                                                : "nothing could be checked. ");
    return row->of[IO_WRITE].bytes > 0 ? TONE_STRONG : TONE_WARN;
}

static void say_reads(const struct result *row, struct buffer *out)
{
    const struct verification *verify = &row->verify;
    if (verify->checked_bytes > 0)
        buffer_format(out, "%s of its reads were checked. ",
                      size_label(verify->checked_bytes).text);
    if (verify->unchecked_bytes > 0)
        buffer_format(out, "%s were read where nothing was known to be written. ",
                      size_label(verify->unchecked_bytes).text);
    if (verify->foreign_bytes > 0)
        buffer_format(out, "Of those, %s hold other data, first at byte %" PRIu64 ". ",
                      size_label(verify->foreign_bytes).text, verify->foreign_offset);
}

enum tone say_verified(const struct result *row, struct buffer *out)
{
    if (!result_is_verified(row))
        return TONE_PLAIN;
    enum tone tone = say_outcome(row, out);
    say_reads(row, out);
    if (row->verify.delayed_ios > 0)
        buffer_format(out, "%" PRIu64 " of its %" PRIu64 " I/Os waited for one that they overlap. ",
                      row->verify.delayed_ios, row->ios);
    buffer_add(out, "The CPU figures include the verifying.");
    return tone;
}

enum tone say_read_back(const struct result *row, struct buffer *out)
{
    const struct read_back *done = &row->verify.read_back;
    if (done->bytes > 0)
        buffer_format(out, "%s in %s (%s), after all loads and in no other figure.%s",
                      size_label(done->bytes).text, seconds_label(done->seconds).text,
                      speed_label((double)done->bytes / 1024 / done->seconds).text,
                      done->cached ? " The page cache may have answered: this target takes no "
                                     "direct I/O."
                                   : "");
    return done->cached ? TONE_WARN : TONE_STRONG;
}

struct faults_title faults_title(const struct result *row)
{
    struct faults_title title;
    TEXT_FORMAT(title.text, "Faults found by %s %s%s%s", test_names[row->test], row->id,
                row->load[0] ? " " : "", row->load);
    return title;
}
