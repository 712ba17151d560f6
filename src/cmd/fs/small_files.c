#include "cmd/fs/small_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/permutation.h"
#include "cmd/fs/fs_context.h"
#include "cmd/fs/names.h"
#include "platform/files/private_dir.h"

#define FIRST_ORDER_STREAM 5 /* a seed's order of files depends on it, so it stays as it is */

/* What is done to each file: false after a failure; *bytes is how much it read. */
typedef bool file_action(struct fs_context *fs, int directory, const char *path, uint64_t *bytes);

static struct file_set own_files(const struct fs_context *fs)
{
    return file_set_of(fs->plan, fs->pass->test, fs->worker->index);
}

static struct label own_directory_name(const struct fs_context *fs)
{
    struct label name;
    TEXT_FORMAT(name.text, "%u", fs->worker->index);
    return name;
}

static int open_directory(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool enter_own_directory(struct fs_context *fs)
{
    fs->fd = open_directory(fs->run->small_files, own_directory_name(fs).text);
    return fs->fd >= 0 || fs_fail(fs, "open its directory");
}

static bool flush_volume(struct fs_context *fs)
{
    fs_begin(fs, IO_FLUSH, 0);
    return fs->stopping || volume_flush(fs->run->small_files) ||
           fs_fail(fs, "flush the file system");
}

static bool close_file(struct fs_context *fs, int fd, const char *path, bool ok)
{
    return (close(fd) == 0 || !ok || fs_fail(fs, "close %s", path)) && ok;
}

/* Under Bonnie++'s -b, after every change. */
static bool flush_directory(struct fs_context *fs, const struct file_set *set, uint32_t number)
{
    if (!set->load->synced)
        return true;
    if (set->load->directories == 1)
        return fs_flush(fs, fs->fd);
    struct label name = file_set_directory(set, number);
    int fd = open_directory(fs->fd, name.text);
    return fd >= 0 ? close_file(fs, fd, name.text, fs_flush(fs, fd))
                   : fs_fail(fs, "open the directory %s", name.text);
}

static bool prepare_create(struct fs_context *fs)
{
    struct file_set set = own_files(fs);
    if (mkdirat(fs->run->small_files, own_directory_name(fs).text, 0700) != 0)
        return fs_fail(fs, "make a directory");
    if (!enter_own_directory(fs))
        return false;
    for (uint32_t i = 0;
         set.load->directories > 1 && i < set.load->directories && fs_may_prepare(fs); i++)
        if (mkdirat(fs->fd, file_set_directory(&set, i).text, 0700) != 0)
            return fs_fail(fs, "make a directory");
    /* The timed flush is to find only this test's work. */
    return fs->plan->mode != FS_AS_RAWIO || flush_volume(fs);
}

static bool move_contents(struct fs_context *fs, enum fs_call how, int fd, uint64_t size)
{
    uint64_t chunk = fs->plan->small_chunk_bytes;
    for (uint64_t at = 0; at < size; at += chunk) {
        size_t length = (size_t)min_u64(chunk, size - at);
        if (how == WRITE_NEXT)
            fs_fresh_data(fs, length);
        fs_begin(fs, how == WRITE_NEXT ? IO_WRITE : IO_READ, at);
        if (!fs_transfer(fs, how, fd, fs->buffer, length, at))
            return false;
    }
    return true;
}

static bool create_file(struct fs_context *fs, const struct small_file *file)
{
    int fd = openat(fs->fd, file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fs_fail(fs, "create %s", file->path);
    return close_file(fs, fd, file->path,
                      move_contents(fs, WRITE_NEXT, fd, file->size) &&
                          (!fs->plan->load.synced || fs_flush(fs, fd)));
}

static bool create_link(struct fs_context *fs, const struct small_file *file,
                        const struct small_file *original)
{
    int status = fs->plan->load.file_kind == FS_HARD_LINKS
                     ? linkat(fs->fd, original->path, fs->fd, file->path, 0)
                     : symlinkat(original->path + original->name_at, fs->fd, file->path);
    return status == 0 || fs_fail(fs, "make the link %s", file->path);
}

/* Links lead to the first file of their directory. */
static bool create_all(struct fs_context *fs)
{
    struct file_set set = own_files(fs);
    struct small_file file, original = {.directory = UINT32_MAX};
    for (uint64_t i = 0; i < set.count && !fs->stopping; i++) {
        file_set_get(&set, i, &file);
        bool link = set.load->file_kind != FS_REGULAR_FILES && file.directory == original.directory;
        if (!link)
            original = file;
        uint64_t began = fs_begin_next(fs, IO_OTHER, 0);
        if (!(link ? create_link(fs, &file, &original) : create_file(fs, &file)) ||
            !flush_directory(fs, &set, file.directory))
            return false;
        fs_count(fs, began, file.size);
    }
    return flush_volume(fs);
}

static int open_to_read(struct fs_context *fs, int directory, const char *path)
{
    int fd = openat(directory, path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        fs_fail(fs, "open %s", path);
    return fd;
}

static bool prepare_stat(struct fs_context *fs)
{
    struct file_set set = own_files(fs);
    struct small_file file;
    if (!enter_own_directory(fs))
        return false;
    if (fs->plan->mode != FS_AS_RAWIO || set.load->file_max_bytes == 0)
        return true;
    for (uint64_t i = 0; i < set.count && fs_may_prepare(fs); i++) {
        file_set_get(&set, i, &file);
        int fd = open_to_read(fs, fs->fd, file.path);
        if (fd < 0)
            return false;
        fs_clear_cache(fs, fd, file.size);
        close(fd);
    }
    return true;
}

static bool stat_file(struct fs_context *fs, int directory, const char *path, uint64_t *bytes)
{
    struct stat status;
    if (fstatat(directory, path, &status, 0) != 0)
        return fs_fail(fs, "stat %s", path);
    *bytes = (uint64_t)status.st_size;
    if (*bytes == 0)
        return true;
    int fd = open_to_read(fs, directory, path);
    return fd >= 0 && close_file(fs, fd, path, move_contents(fs, READ_NEXT, fd, *bytes));
}

static bool delete_file(struct fs_context *fs, int directory, const char *path, uint64_t *bytes)
{
    *bytes = 0;
    return unlinkat(directory, path, 0) == 0 || fs_fail(fs, "delete %s", path);
}

static bool visit_listed(struct fs_context *fs, DIR *listing, uint64_t count, file_action *action)
{
    bool deletes = action == delete_file, flushes = deletes && fs->plan->load.synced;
    for (uint64_t done = 0, bytes = 0; done < count && !fs->stopping; done++) {
        uint64_t began = fs_begin_next(fs, IO_OTHER, 0);
        const char *name = listing_next(listing);
        /* Some file systems pass over entries when others are deleted. */
        if (!name && errno == 0 && deletes) {
            rewinddir(listing);
            name = listing_next(listing);
        }
        if (!name)
            return fs_fail(fs, "list more than %" PRIu64 " of %" PRIu64 " files", done, count);
        if (!action(fs, dirfd(listing), name, &bytes) || (flushes && !fs_flush(fs, dirfd(listing))))
            return false;
        fs_count(fs, began, bytes);
    }
    return true;
}

static bool visit_in_order(struct fs_context *fs, file_action *action)
{
    struct file_set set = own_files(fs);
    bool ok = true;
    for (uint32_t i = 0; ok && i < set.load->directories && !fs->stopping; i++) {
        fs_begin(fs, IO_OTHER, 0);
        DIR *listing = listing_open(fs->fd, file_set_directory(&set, i).text);
        if (!listing)
            return fs_fail(fs, "list a directory");
        ok = visit_listed(fs, listing, file_set_first(&set, i + 1) - file_set_first(&set, i),
                          action);
        closedir(listing);
    }
    return ok;
}

static bool visit_at_random(struct fs_context *fs, file_action *action)
{
    struct file_set set = own_files(fs);
    struct small_file file;
    uint64_t order = random_stream(~set.key, 2 * fs->pass->number + FIRST_ORDER_STREAM +
                                                 fs->pass->test - TEST_PUTC)
                         .state;
    for (uint64_t i = 0, bytes = 0; i < set.count && !fs->stopping; i++) {
        file_set_get(&set, shuffled(i, set.count, order), &file);
        uint64_t began = fs_begin_next(fs, IO_OTHER, 0);
        if (!action(fs, fs->fd, file.path, &bytes) ||
            (action == delete_file && !flush_directory(fs, &set, file.directory)))
            return false;
        fs_count(fs, began, bytes);
    }
    return true;
}

static bool visit(struct fs_context *fs, file_action *action)
{
    return fs->pass->test >= TEST_RAN_CREATE ? visit_at_random(fs, action)
                                             : visit_in_order(fs, action);
}

static bool stat_all(struct fs_context *fs)
{
    return visit(fs, stat_file);
}

static bool remove_directory(struct fs_context *fs, int parent, const char *name)
{
    fs_begin(fs, IO_OTHER, 0);
    return fs->stopping || unlinkat(parent, name, AT_REMOVEDIR) == 0 ||
           fs_fail(fs, "remove the directory %s", name);
}

static bool delete_all(struct fs_context *fs)
{
    struct file_set set = own_files(fs);
    if (!visit(fs, delete_file))
        return false;
    for (uint32_t i = 0; set.load->directories > 1 && i < set.load->directories; i++)
        if (!remove_directory(fs, fs->fd, file_set_directory(&set, i).text))
            return false;
    /* A directory's blocks are freed only once it is closed. */
    struct label directory = own_directory_name(fs);
    return close_file(fs, fs->fd, directory.text, true) &&
           remove_directory(fs, fs->run->small_files, directory.text) && flush_volume(fs);
}

struct fs_pass fs_small_files_pass(const struct fs_plan *plan, enum test test)
{
    static const struct fs_pass steps[] = {
        {.prepare = prepare_create, .work = create_all},
        {.prepare = prepare_stat, .work = stat_all},
        {.prepare = enter_own_directory, .work = delete_all},
    };
    struct fs_pass pass = steps[(test - TEST_SEQ_CREATE) % COUNT_OF(steps)];
    pass.test = test;
    pass.workers = plan->workers;
    pass.ios = plan->load.files;
    return pass;
}
