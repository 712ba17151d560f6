#include "cmd/fs/fs_context.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/random.h"
#include "platform/page_cache.h"

static void publish(struct fs_context *fs)
{
    struct fs_slot *slot = fs->slot;
    struct series_point done = fs_work_done(&slot->work, fs->pass->test);
    if (done.ios == fs->charted.ios)
        return;
    slot->last_completion = max_u64(fs->latest, slot->began);
    timeline_add(&slot->work.timeline, slot->last_completion - fs->worker->start,
                 (struct series_point){done.ios - fs->charted.ios, done.bytes - fs->charted.bytes});
    fs->charted = done;
}

void fs_tick(struct fs_context *fs, uint64_t now)
{
    uint64_t start = fs->worker->start, since = elapsed_between(start, now);
    publish(fs);
    worker_account(fs->worker);
    stopwatch_adjust(&fs->watch);
    fs->next_tick = start + round_up(since + 1, SERIES_FIRST_INTERVAL_NS);
    fs->stopping = worker_stopping(fs->worker);
    fs->now = stopwatch_read(&fs->watch);
}

static bool work(struct fs_context *fs)
{
    worker_end_call(fs->worker);
    if (!worker_start(fs->worker))
        return true;
    stopwatch_start(&fs->watch);
    fs->next_tick = fs->worker->start + SERIES_FIRST_INTERVAL_NS;
    fs->slot->began = clock_now();
    fs->now = stopwatch_read(&fs->watch);
    bool ok = fs->pass->work(fs);
    fs->slot->ended = clock_now();
    worker_finish(fs->worker);
    publish(fs);
    return ok;
}

bool fs_work_run(struct fs_context *fs)
{
    const struct fs_plan *plan = fs->plan;
    uint64_t size = max_u64(plan->load.chunk_bytes, plan->small_chunk_bytes);
    fs->stamp = (struct data_stamp){.run = random_fresh(), .purpose = DATA_FILE_SYSTEM};
    fs->buffer = process_map_buffers((size_t)round_up(size, DATA_SECTOR), fs->error);
    bool ok = fs->buffer && (!fs_may_prepare(fs) || (fs->pass->prepare(fs) && work(fs)));
    worker_end_call(fs->worker);
    return ok;
}

bool fs_may_prepare(struct fs_context *fs)
{
    worker_begin_call(fs->worker, IO_FLUSH, 0);
    return !worker_stopping(fs->worker);
}

void fs_fresh_data(struct fs_context *fs, size_t length)
{
    size_t whole = (size_t)round_up(length, DATA_SECTOR);
    data_fill(fs->buffer, whole, fs->data_offset, &fs->stamp);
    fs->data_offset += whole;
}

bool fs_fail(struct fs_context *fs, const char *format, ...)
{
    int code = errno;
    char action[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    error_set(fs->error, ERROR_FAILED, code, "%s in %s: cannot %s", test_title(fs->pass->test),
              fs->run->target->path, action);
    if (code == ENOSPC || code == EDQUOT || code == EFBIG || code == EMLINK)
        error_append(fs->error, "; ask for %s",
                     fs_test_is_small_files(fs->pass->test) ? "fewer or smaller files"
                                                            : "a smaller file with -s");
    return false;
}

bool fs_finish_transfer(struct fs_context *fs, enum fs_call how, int fd, char *data, size_t length,
                        uint64_t offset, int32_t moved)
{
    size_t done = 0;
    while (moved > 0 || moved == -EINTR) {
        done += moved > 0 ? (size_t)moved : 0;
        if (done == length)
            return true;
        moved = fs_transfer_once(how, fd, data + done, length - done, offset + done);
    }
    errno = -moved;
    return fs_fail(fs, "%s at offset %" PRIu64 "%s",
                   how == READ_NEXT || how == READ_AT ? "read" : "write", offset + done,
                   moved == 0 ? ": the file ends there" : "");
}

bool fs_flush(struct fs_context *fs, int fd)
{
    fs_begin(fs, IO_FLUSH, 0);
    return fsync(fd) == 0 || fs_fail(fs, "flush what was written");
}

void fs_clear_cache(struct fs_context *fs, int fd, uint64_t length)
{
    struct fs_cache_state *cache = &fs->slot->work.cache;
    uint64_t cached;
    bool known = fs->plan->mode == FS_AS_RAWIO ? page_cache_drop(fd, length, &cached)
                                               : page_cache_count(fd, length, &cached);
    cache->unknown |= !known;
    cache->examined_bytes += length;
    cache->cached_bytes += cached;
}
