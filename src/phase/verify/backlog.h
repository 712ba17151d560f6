/* The writes that a worker has finished, and will itself read back while its load runs. */
#ifndef RAWIO_PHASE_VERIFY_BACKLOG_H
#define RAWIO_PHASE_VERIFY_BACKLOG_H

#include "base/memory.h"
#include "load/job.h"

struct backlog {
    struct backlog_write {
        uint64_t offset;
        uint32_t length, file;
    } * writes; /* a circle, oldest first; NULL if the job keeps none */
    size_t room, first, count;
    size_t every;
    size_t due; /* so many are to be read before any other I/O starts */
};

/* The writes in flight when it falls due still join it. One for a pass never does by itself. */
static inline struct backlog backlog_of(const struct job *job, uint64_t pass)
{
    bool for_pass = job->load.verify_each_pass;
    struct backlog backlog = {.every = for_pass ? SIZE_MAX : job->load.verify_backlog,
                              .room = (for_pass ? (size_t)pass : job->load.verify_backlog) +
                                      job->load.depth};
    if (backlog.every > 0)
        backlog.writes = memory_zeroed(backlog.room, sizeof *backlog.writes);
    return backlog;
}

static inline void backlog_add(struct backlog *backlog, const struct io *io)
{
    backlog->writes[(backlog->first + backlog->count++) % backlog->room] =
        (struct backlog_write){io->offset, io->length, io->file};
    if (backlog->count - backlog->due >= backlog->every)
        backlog->due = backlog->count;
}

/* Puts a pass's writes in order, less those that another covers. It has some, and `first` is 0. */
void backlog_sort(struct backlog *backlog);

/* Makes the I/O a read of the oldest, which stays until backlog_remove(). */
static inline void backlog_read(const struct backlog *backlog, struct io *io)
{
    const struct backlog_write *oldest = &backlog->writes[backlog->first];
    io->op = IO_READ;
    io->offset = oldest->offset;
    io->length = oldest->length;
    io->file = oldest->file;
}

static inline void backlog_remove(struct backlog *backlog)
{
    backlog->first = (backlog->first + 1) % backlog->room;
    backlog->count--;
    backlog->due--;
}

#endif
