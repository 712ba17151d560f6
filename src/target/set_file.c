#include "target/set_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "platform/node.h"
#include "target/guard.h"

static struct stat node_of(struct file_identity identity)
{
    return (struct stat){.st_mode = S_IFREG, .st_dev = identity.device, .st_ino = identity.inode};
}

static bool check_same(const struct load_file *file, const struct stat *node, struct error *error)
{
    struct stat known = node_of(file->identity);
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
    if (stat(file->path, &node) != 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot open %s", file->path);
    if (!file->made)
        file->identity = (struct file_identity){node.st_dev, node.st_ino};
    if (!check_same(file, &node, error))
        return false;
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

int set_file_open(const struct load_file *file, bool cached, enum write_sync write_sync,
                  struct error *error)
{
    if (file->target)
        return target_reopen(file->target, cached, write_sync, error);
    struct stat node = node_of(file->identity);
    int fd = node_open(file->path, target_open_flags(file->writable, write_sync), &node, error);
    if (fd < 0 || cached || node_go_direct(fd))
        return fd;
    error_set(error, ERROR_REFUSED, errno, "cannot do direct I/O on %s", file->path);
    close(fd);
    return -1;
}

void judged_files_free(struct judged_files *judged)
{
    string_map_free(&judged->ranges);
    string_map_free(&judged->given_up);
}
