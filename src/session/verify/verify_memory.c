/* The memory in which --verify remembers a session's writes. */
#include <string.h>

#include "base/terms.h"
#include "platform/host.h"
#include "process/process.h"
#include "session/session.h"

static unsigned block_shift(const struct session_target *tested)
{
    return (unsigned)__builtin_ctzll(tested->verify.write_edges | MOST_RECORD);
}

static uint64_t files_bytes(const struct session_target *tested)
{
    return tested->files_open * sizeof(struct verified_file);
}

static uint64_t most_needed(const struct session *session)
{
    uint64_t bytes = 0;
    FOR_EACH (const struct session_target, tested, session->targets)
        if (tested->verify.asked)
            bytes += CACHE_LINE + files_bytes(tested) +
                     tested->files_open *
                         history_most_bytes(session_written_span(tested), block_shift(tested));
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

static bool open_files(struct history_pool *pool, struct session_target *tested)
{
    struct verified_file *files = history_pool_take(pool, files_bytes(tested));
    for (unsigned i = 0; files && i < tested->files_open; i++) {
        if (!history_init(&files[i].history, pool, session_written_span(tested),
                          block_shift(tested)))
            return false;
        memcpy(files[i].history.zeros, tested->verify.zeros, sizeof tested->verify.zeros);
    }
    tested->verify.files = files;
    return files != NULL;
}

static void plan(const struct session *session, uint64_t size)
{
    FOR_EACH (const struct session_target, tested, session->targets)
        if (tested->verify.asked && tested->verify.write_edges)
            message_add(&session->document->plan,
                        "%s: would at the end read back all that was written, and take at most %s "
                        "of memory in all to remember it.",
                        tested->id, size_label(size).text);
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
    FOR_EACH (struct session_target, tested, session->targets)
        if (tested->verify.asked && !open_files(pool, tested))
            return FAIL(
                error, ERROR_USAGE,
                "%s of memory is too little to verify writes of %s over %s of %s; lower %s%s",
                size_label(size).text, size_label(UINT64_C(1) << block_shift(tested)).text,
                size_label(session_written_span(tested).length).text, tested->path, term(TERM_SIZE),
                term(TERM_OR_RAISE_VERIFY_MEMORY));
    if (session->request->dry_run)
        plan(session, size);
    return true;
}
