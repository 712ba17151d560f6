/* The memory in which --verify remembers a session's writes. */
#include <string.h>

#include "base/terms.h"
#include "platform/host.h"
#include "process/process.h"
#include "session/session.h"

static unsigned block_shift(const struct subject *subject)
{
    return (unsigned)__builtin_ctzll(subject->verify.write_edges | MOST_RECORD);
}

static uint64_t files_bytes(const struct subject *subject)
{
    return subject->files_open * sizeof(struct verified_file);
}

static uint64_t most_needed(const struct session *session)
{
    uint64_t bytes = 0;
    FOR_EACH (const struct subject, subject, session->subjects)
        if (subject->verify.asked)
            bytes += CACHE_LINE + files_bytes(subject) +
                     subject->files_open *
                         history_most_bytes(subject_written_span(subject), block_shift(subject));
    return bytes;
}

static bool choose_size(const struct session *session, uint64_t *size, struct error *error)
{
    uint64_t asked = session->request->verify_memory;
    uint64_t available = min_u64(host_available_memory(), SIZE_MAX / 2);
    *size = min_u64(*size, asked ? asked : min_u64(DEFAULT_VERIFY_MEMORY, available / 2));
    return *size <= available ||
           FAIL(error, ERROR_USAGE, "%s could need %s, but %s of memory is available; %s",
                term(TERM_VERIFY), size_label(*size).text, size_label(available).text,
                term(TERM_LESS_VERIFY_MEMORY));
}

static bool open_files(struct history_pool *pool, struct subject *subject)
{
    struct verified_file *files = history_pool_take(pool, files_bytes(subject));
    for (unsigned i = 0; files && i < subject->files_open; i++) {
        if (!history_init(&files[i].history, pool, subject_written_span(subject),
                          block_shift(subject)))
            return false;
        memcpy(files[i].history.zeros, subject->verify.zeros, sizeof subject->verify.zeros);
    }
    subject->verify.files = files;
    return files != NULL;
}

static void plan(const struct session *session, uint64_t size)
{
    FOR_EACH (const struct subject, subject, session->subjects)
        if (subject->verify.asked && subject->verify.write_edges)
            message_add(&session->document->plan,
                        "%s: would at the end read back all that was written, and take at most %s "
                        "of memory in all to remember it.",
                        subject->id, size_label(size).text);
}

bool verify_open(struct session *session, struct error *error)
{
    uint64_t size = most_needed(session);
    if (size == 0)
        return !session->request->verify_memory ||
               FAIL(error, ERROR_USAGE, "--verify-memory needs a load with --verify");
    if (!choose_size(session, &size, error))
        return false;
    struct history_pool *pool = session->verify.pool = process_map_shared((size_t)size, error);
    if (!pool)
        return false;
    history_pool_init(pool, size);
    FOR_EACH (struct subject, subject, session->subjects)
        if (subject->verify.asked && !open_files(pool, subject))
            return FAIL(
                error, ERROR_USAGE,
                "%s of memory is too little to verify writes of %s over %s of %s; lower %s%s",
                size_label(size).text, size_label(UINT64_C(1) << block_shift(subject)).text,
                size_label(subject_written_span(subject).length).text, subject->path,
                term(TERM_SIZE), term(TERM_OR_RAISE_VERIFY_MEMORY));
    if (session->request->dry_run)
        plan(session, size);
    return true;
}
