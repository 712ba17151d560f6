/* What the tests' bodies work with: a clock, fresh data, and calls that are watched and checked. */
#ifndef RAWIO_CMD_FS_FS_CONTEXT_H
#define RAWIO_CMD_FS_FS_CONTEXT_H

#include <stdio.h>

#include "base/clock.h"
#include "cmd/fs/timed_pass.h"
#include "data/data.h"
#include "engine/sync.h"

/* In shared memory, with one writer. The times are clock_now()'s. */
struct fs_slot {
    _Alignas(CACHE_LINE) struct fs_work work;
    uint64_t began, last_completion, ended;
};

struct fs_context {
    const struct fs_run *run;
    const struct fs_plan *plan;
    const struct fs_pass *pass;
    struct worker *worker;
    struct fs_slot *slot;
    atomic_ullong *next_seek; /* shared by the worker pool; starts at 0 */
    enum io_op op;
    struct error *error;
    bool stopping; /* once set, the body should return true */
    char *buffer;  /* holds a chunk */
    int fd;        /* the worker's own big file, or directory */
    FILE *stream;

    struct stopwatch watch;
    struct series_point charted; /* the work that the timeline has */
    uint64_t latest, next_tick;  /* when the last operation ended, and when upkeep is due */
    uint64_t now;                /* the clock as it was last read */
    struct data_stamp stamp;
    uint64_t data_offset;
};

/* Runs the pass's two steps in a forked worker, whose members down to `error` are set. */
bool fs_work_run(struct fs_context *fs);

/* As fs_begin(), straight after another operation: one reading ends that and starts this. */
static inline uint64_t fs_begin_next(struct fs_context *fs, enum io_op op, uint64_t offset)
{
    struct io *io_slot = fs->worker->io_slots;
    io_slot->op = op;
    io_slot->offset = offset;
    return io_slot->started = fs->now;
}

/* Tells the parent what to call it if the next calls hang, and returns the time. */
static inline uint64_t fs_begin(struct fs_context *fs, enum io_op op, uint64_t offset)
{
    fs->now = stopwatch_read(&fs->watch);
    return fs_begin_next(fs, op, offset);
}

void fs_tick(struct fs_context *fs, uint64_t now);

/* Counts an operation that fs_begin() began. */
static inline void fs_count(struct fs_context *fs, uint64_t began, uint64_t bytes)
{
    uint64_t now = fs->now = stopwatch_read(&fs->watch);
    if (UNLIKELY(now >= fs->next_tick))
        fs_tick(fs, now);
    fs->latest = now;
    io_stats_count(&fs->slot->work.io, fs->op, 1, bytes, elapsed_between(began, now));
}

/* For a step before the clock starts: has it watched, and says whether to go on. */
bool fs_may_prepare(struct fs_context *fs);

/* Fills the start of the buffer with data that was never written before. */
void fs_fresh_data(struct fs_context *fs, size_t length);

/* Fails with errno's text: "block write in /mnt: cannot " and then the format's. Returns false. */
bool fs_fail(struct fs_context *fs, const char *format, ...) PRINTF_LIKE(2, 3) COLD;

enum fs_call { READ_NEXT, WRITE_NEXT, READ_AT, WRITE_AT };

/* Returns what was moved, or -errno. */
static ALWAYS_INLINE int32_t fs_transfer_once(enum fs_call how, int fd, char *data, size_t length,
                                              uint64_t offset)
{
    enum io_op op = how == READ_NEXT || how == READ_AT ? IO_READ : IO_WRITE;
    return how == READ_AT || how == WRITE_AT ? sync_transfer(fd, op, data, (uint32_t)length, offset)
                                             : sync_transfer_next(fd, op, data, (uint32_t)length);
}

/* After a first call that gave `moved`, and not all. */
bool fs_finish_transfer(struct fs_context *fs, enum fs_call how, int fd, char *data, size_t length,
                        uint64_t offset, int32_t moved) COLD;

/* Moves all of `length` bytes. READ_NEXT and WRITE_NEXT use the offset only for a message. */
static ALWAYS_INLINE bool fs_transfer(struct fs_context *fs, enum fs_call how, int fd, char *data,
                                      size_t length, uint64_t offset)
{
    int32_t moved = fs_transfer_once(how, fd, data, length, offset);
    return !UNLIKELY(moved != (int32_t)length) ||
           fs_finish_transfer(fs, how, fd, data, length, offset, moved);
}

bool fs_flush(struct fs_context *fs, int fd);

/* Before reading: drops the file's pages if the plan says so, and notes what is cached still. */
void fs_clear_cache(struct fs_context *fs, int fd, uint64_t length);

#endif
