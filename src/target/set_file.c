#include "target/set_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "platform/node.h"
#include "process/process.h"
#include "target/changes.h"
#include "target/guard.h"

static bool check_same(const struct load_file *file, const struct stat *node, struct error *error)
{
    struct stat known = file_identity_node(file->identity);
    return node_same(node, &known) ||
           FAIL(error, ERROR_REFUSED, "%s was replaced while it was being checked", file->path);
}

static bool open_once(const struct load_file *file, struct target_access access, bool overwritten,
                      size_t *given_up, message_list *plan, struct error *error)
{
    struct target target;
    struct stat node;
    access.offset = (struct extent){.bytes = file->range.offset};
    access.size = (struct extent){.bytes = file->range.length};
    access.widen = access.one_of_many = true;
    access.overwrite |= *given_up;
    if (!target_open(&target, file->path, &access, error))
        return false;
    span_list range = {&(struct span){target.offset, target.size}, 1};
    bool ok = (fstat(target.fd, &node) == 0 ||
               FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot look at %s", file->path)) &&
              check_same(file, &node, error) &&
              (!access.write || !guard_reads_first(access.guard, overwritten) ||
               guard_read_first(&target, &access, range, plan, error));
    *given_up |= target.given_up;
    target_close(&target);
    return ok;
}

bool set_file_judge(struct load_file *file, const struct target_access *access, bool overwritten,
                    struct judged_files *judged, message_list *plan, struct error *error)
{
    struct stat node;
    if (file->to_make) {
        file->writable = access->write;
        return true;
    }
    if (stat(file->path, &node) != 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot open %s", file->path);
    if (!file->made)
        file->identity = (struct file_identity){node.st_dev, node.st_ino};
    if (!check_same(file, &node, error))
        return false;
    if (access->write)
        changes_watch(&node);
    bool plain = (file->made || !access->write) && node.st_dev == judged->file_system;
    if (!plain && file->range.length > 0) {
        size_t *passed =
            string_map_at(&judged->ranges, "%jx:%jx:%" PRIx64 ":%" PRIx64 ":%d%d%d",
                          (uintmax_t)node.st_dev, (uintmax_t)node.st_ino, file->range.offset,
                          file->range.length, access->write, access->cached, overwritten);
        if (!*passed && !open_once(file, *access, overwritten, node_entry(&judged->given_up, &node),
                                   plan, error))
            return false;
        *passed = true;
    }
    file->writable = access->write && !access->dry_run && file->range.length > 0;
    return true;
}

static int create(const char *path, int flags, struct file_to_make *file, struct error *error)
{
    struct stat node;
    int fd = open(path, flags | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd >= 0 && fstat(fd, &node) == 0 &&
        (file->length == 0 || ftruncate(fd, (off_t)file->length) == 0)) {
        file->identity = (struct file_identity){node.st_dev, node.st_ino};
        return fd;
    }
    error_set(error, ERROR_REFUSED, errno, "cannot make %s", path);
    if (fd >= 0)
        close(fd);
    return -1;
}

static int open_or_create(const struct load_file *file, int flags, struct error *error)
{
    for (struct file_to_make *to_make = file->to_make; !load_file_exists(file); process_yield()) {
        unsigned unmade = FILE_UNMADE;
        if (!atomic_compare_exchange_strong(&to_make->state, &unmade, FILE_BEING_MADE))
            continue;
        int fd = create(file->path, flags, to_make, error);
        atomic_store(&to_make->state, fd >= 0 ? FILE_MADE : FILE_UNMADE);
        return fd;
    }
    struct stat node = file_identity_node(set_file_identity(file));
    return node_open(file->path, flags, &node, error);
}

int set_file_open(const struct load_file *file, bool cached, enum write_sync write_sync,
                  struct error *error)
{
    if (file->target)
        return target_reopen(file->target, cached, write_sync, error);
    int fd = open_or_create(file, target_open_flags(file->writable, write_sync), error);
    if (fd < 0 || cached || node_go_direct(fd))
        return fd;
    error_set(error, ERROR_REFUSED, errno, "cannot do direct I/O on %s", file->path);
    close(fd);
    return -1;
}

void set_file_note_own_writes(const struct load_file *file)
{
    if (!load_file_exists(file))
        return;
    struct stat node = file_identity_node(set_file_identity(file));
    int fd = node_open(file->path, O_RDONLY, &node, &(struct error){0});
    if (fd < 0)
        return;
    changes_note_own(fd);
    close(fd);
}

void judged_files_free(struct judged_files *judged)
{
    string_map_free(&judged->ranges);
    string_map_free(&judged->given_up);
}
