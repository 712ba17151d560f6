#include "cmd/fs/big_file.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/permutation.h"
#include "cmd/fs/fs_context.h"
#include "platform/page_cache.h"

#define SEEKS_PER_WRITE 10

static uint64_t cell_count(const struct fs_plan *plan)
{
    return plan->load.file_bytes / fs_plan_cell(plan);
}

/* How much of one worker's file the test goes through. */
static uint64_t extent(const struct fs_plan *plan, enum test test, unsigned file)
{
    uint64_t whole = fs_plan_share(plan, cell_count(plan), file) * fs_plan_cell(plan);
    if (!fs_test_is_per_char(test) || plan->load.per_char_bytes == plan->load.file_bytes)
        return whole;
    return min_u64(whole, fs_plan_share(plan, plan->load.per_char_bytes, file));
}

static uint64_t own_extent(const struct fs_context *fs)
{
    return extent(fs->plan, fs->pass->test, fs->worker->index);
}

static bool only_reads(enum test test)
{
    return test == TEST_GETC || test == TEST_GET_BLOCK;
}

static bool make_empty(struct fs_context *fs, int fd)
{
    if (ftruncate(fd, 0) != 0)
        return fs_fail(fs, "empty the file");
    /* Freeing the last test's blocks is not this one's work. */
    return fs->plan->mode != FS_AS_RAWIO || fs_flush(fs, fd);
}

static bool prepare_file(struct fs_context *fs, unsigned file)
{
    const struct fs_plan *plan = fs->plan;
    enum test test = fs->pass->test;
    int fd = fs->run->big_files[file];
    bool direct = plan->load.direct && !fs_test_is_per_char(test);
    if (plan->load.direct && !page_cache_bypass(fd, direct))
        return fs_fail(fs, "use direct I/O");
    if (test == TEST_PUTC || test == TEST_PUT_BLOCK)
        return make_empty(fs, fd);
    if (plan->mode == FS_AS_RAWIO && test == TEST_SEEKS && !page_cache_read_ahead(fd, false))
        return fs_fail(fs, "turn read-ahead off");
    if (!direct)
        fs_clear_cache(fs, fd, extent(plan, test, file));
    return true;
}

static bool prepare_in_order(struct fs_context *fs)
{
    fs->fd = fs->run->big_files[fs->worker->index];
    return prepare_file(fs, fs->worker->index) &&
           (lseek(fs->fd, 0, SEEK_SET) == 0 || fs_fail(fs, "seek to the start"));
}

static bool prepare_stream(struct fs_context *fs)
{
    if (!prepare_in_order(fs))
        return false;
    fs->stream = fdopen(fs->fd, only_reads(fs->pass->test) ? "r" : "w");
    return fs->stream || fs_fail(fs, "open a stream");
}

static bool prepare_seeks(struct fs_context *fs)
{
    for (unsigned file = fs->worker->index; file < fs->plan->workers && fs_may_prepare(fs);
         file += fs->pass->workers)
        if (!prepare_file(fs, file))
            return false;
    return true;
}

/* The flush that ends a test, and is timed with it. Bonnie++ makes one after reading too. */
static bool end_test(struct fs_context *fs, int fd)
{
    enum fs_mode mode = fs->plan->mode;
    if (fs->stopping || mode == FS_AS_BONNIE || (mode == FS_AS_RAWIO && only_reads(fs->pass->test)))
        return true;
    return fs_flush(fs, fd);
}

/* The buffer in calls of `step` bytes: a chunk, or one character. */
static ALWAYS_INLINE bool move_by_calls(struct fs_context *fs, bool reads, size_t step)
{
    uint64_t size = own_extent(fs);
    size_t chunk = fs->plan->load.chunk_bytes;
    for (uint64_t at = 0; at < size && !fs->stopping; at += step) {
        size_t within = (size_t)at & (chunk - 1);
        if (!reads && within == 0) {
            fs_fresh_data(fs, chunk);
            fs->now = stopwatch_read(&fs->watch);
        }
        uint64_t began = fs_begin_next(fs, reads ? IO_READ : IO_WRITE, at);
        if (!fs_transfer(fs, reads ? READ_NEXT : WRITE_NEXT, fs->fd, fs->buffer + within, step, at))
            return false;
        fs_count(fs, began, step);
    }
    return end_test(fs, fs->fd);
}

static bool move_chunks(struct fs_context *fs)
{
    size_t chunk = fs->plan->load.chunk_bytes;
    return only_reads(fs->pass->test) ? move_by_calls(fs, true, chunk)
                                      : move_by_calls(fs, false, chunk);
}

static bool move_bytes(struct fs_context *fs)
{
    return only_reads(fs->pass->test) ? move_by_calls(fs, true, 1) : move_by_calls(fs, false, 1);
}

static bool put_characters(FILE *stream, const char *data, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (putc(data[i], stream) == EOF)
            return false;
    return true;
}

static bool get_characters(FILE *stream, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (getc(stream) == EOF)
            return false;
    return true;
}

/* A latency is that of a chunk of characters: reading the clock costs more than one of them. */
static bool move_by_stdio(struct fs_context *fs)
{
    bool reads = only_reads(fs->pass->test);
    uint64_t size = own_extent(fs), chunk = fs->plan->load.chunk_bytes;
    for (uint64_t at = 0; at < size && !fs->stopping; at += chunk) {
        size_t count = (size_t)min_u64(chunk, size - at);
        if (!reads)
            fs_fresh_data(fs, count);
        uint64_t began = fs_begin(fs, reads ? IO_READ : IO_WRITE, at);
        errno = 0;
        if (reads ? !get_characters(fs->stream, count)
                  : !put_characters(fs->stream, fs->buffer, count))
            return fs_fail(fs, "%s near offset %" PRIu64, reads ? "read" : "write", at);
        fs_count(fs, began, count);
    }
    if (!reads && fflush(fs->stream) != 0)
        return fs_fail(fs, "write the end of the file");
    return end_test(fs, fs->fd);
}

static bool rewrite(struct fs_context *fs)
{
    uint64_t size = own_extent(fs);
    size_t chunk = fs->plan->load.chunk_bytes;
    for (uint64_t at = 0; at < size && !fs->stopping; at += chunk) {
        uint64_t began = fs_begin_next(fs, IO_READ, at);
        if (!fs_transfer(fs, READ_NEXT, fs->fd, fs->buffer, chunk, at))
            return false;
        fs_fresh_data(fs, chunk);
        fs->worker->io_slots->op = IO_WRITE;
        if (lseek(fs->fd, -(off_t)chunk, SEEK_CUR) < 0)
            return fs_fail(fs, "seek back to offset %" PRIu64, at);
        if (!fs_transfer(fs, WRITE_NEXT, fs->fd, fs->buffer, chunk, at))
            return false;
        fs_count(fs, began, chunk);
    }
    return end_test(fs, fs->fd);
}

/* The originals may come to a cell twice, and find it cached. One pass of ours never does. */
static uint64_t cell_of_seek(const struct fs_context *fs, uint64_t cells, uint64_t seek)
{
    const struct fs_plan *plan = fs->plan;
    struct random random = random_stream(plan->seed, fs->pass->number);
    if (plan->mode == FS_AS_RAWIO)
        return shuffled(seek, cells, random.state);
    random = random_stream(random.state, seek);
    return random_below(&random, cells);
}

static bool seek_once(struct fs_context *fs, int fd, uint64_t offset, bool write_back)
{
    size_t chunk = fs->plan->load.chunk_bytes;
    uint64_t began = fs_begin(fs, IO_READ, offset);
    if (!fs_transfer(fs, READ_AT, fd, fs->buffer, chunk, offset))
        return false;
    if (write_back) {
        fs_fresh_data(fs, chunk);
        fs->worker->io_slots->op = IO_WRITE;
        if (!fs_transfer(fs, WRITE_AT, fd, fs->buffer, chunk, offset) ||
            (fs->plan->load.synced && !fs_flush(fs, fd)))
            return false;
    }
    fs_count(fs, began, chunk);
    return true;
}

/* The seekers share the descriptors, and so cannot use their positions. */
static bool seek(struct fs_context *fs)
{
    const struct fs_plan *plan = fs->plan;
    const int *files = fs->run->big_files;
    uint64_t cells = cell_count(plan), cell_bytes = fs_plan_cell(plan), seek;
    bool to_flush[MOST_WORKERS] = {false};
    to_flush[fs->worker->index % plan->workers] = true;
    while (!fs->stopping && (seek = atomic_fetch_add(fs->next_seek, 1)) < fs->pass->ios) {
        uint64_t cell = cell_of_seek(fs, cells, seek), file = cell % plan->workers;
        bool write_back = (fs->pass->first_io + seek) % SEEKS_PER_WRITE == 0;
        to_flush[file] |= write_back;
        if (!seek_once(fs, files[file], cell / plan->workers * cell_bytes, write_back))
            return false;
    }
    for (unsigned file = 0; file < plan->workers; file++)
        if (to_flush[file] && !end_test(fs, files[file]))
            return false;
    return true;
}

static struct fs_pass seek_pass(const struct fs_plan *plan, uint64_t ios_done)
{
    uint64_t left = plan->load.seeks - ios_done % plan->load.seeks;
    return (struct fs_pass){
        .test = TEST_SEEKS,
        .workers = plan->load.seekers,
        .ios = plan->mode == FS_AS_RAWIO ? min_u64(left, cell_count(plan)) : left,
        .prepare = prepare_seeks,
        .work = seek,
    };
}

struct fs_pass fs_big_file_pass(const struct fs_plan *plan, enum test test, uint64_t ios_done)
{
    if (test == TEST_SEEKS)
        return seek_pass(plan, ios_done);
    struct fs_pass pass = {
        .test = test,
        .workers = plan->workers,
        .ios = plan->load.file_bytes / plan->load.chunk_bytes,
        .prepare = prepare_in_order,
        .work = test == TEST_REWRITE ? rewrite : move_chunks,
    };
    if (fs_test_is_per_char(test)) {
        bool stdio = plan->load.per_char == FS_PER_CHAR_STDIO;
        pass.ios = plan->load.per_char_bytes;
        pass.prepare = stdio ? prepare_stream : prepare_in_order;
        pass.work = stdio ? move_by_stdio : move_bytes;
    }
    return pass;
}
