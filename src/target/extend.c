#include "target/extend.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/files/safe_path.h"
#include "platform/platform.h"
#include "platform/volume.h"
#include "target/guard.h"

bool target_check_new_name(const char *path, struct error *error)
{
    char ancestor[PATH_LIMIT], *real = NULL;
    struct stat node, devices;
    TEXT_COPY(ancestor, path);
    for (char *slash; !real && (slash = strrchr(ancestor, '/'));) {
        *slash = '\0';
        real = realpath(*ancestor ? ancestor : "/", NULL);
    }
    real = real ? real : realpath(".", NULL);
    /* Another file system that is mounted there, such as /dev/shm, is for files. */
    bool among_devices =
        real && (text_equal(real, "/dev") || text_starts_with(real, "/dev/")) &&
        (stat(real, &node) != 0 || stat("/dev", &devices) != 0 || node.st_dev == devices.st_dev);
    free(real);
    return !among_devices ||
           FAIL(error, ERROR_REFUSED,
                "there is no device %s, and rawio makes no file under /dev; 'rawio info' lists the "
                "disks",
                path);
}

static bool open_guarded(struct target *target, const char *path, const struct target_access *asked,
                         struct error *error)
{
    struct target_access access = *asked;
    struct stat node;
    access.write = access.cached = true;
    access.any_size = true;
    access.offset = access.size = (struct extent){0};
    if (stat(path, &node) != 0 || !S_ISREG(node.st_mode))
        return FAIL(error, ERROR_REFUSED, "%s is no longer a regular file", path);
    return target_open(target, path, &access, error);
}

bool target_guard_file(const char *path, const struct target_access *access, bool removes,
                       message_list *plan, struct error *error)
{
    struct target target;
    if (!open_guarded(&target, path, access, error))
        return false;
    span_list all = {&(struct span){0, target.facts.size_bytes}, 1};
    bool ok = !guard_reads_first(access->guard, removes) ||
              guard_read_first(&target, access, all, plan, error);
    target_close(&target);
    return ok;
}

/* A failure here shows when the file's directory is opened. */
static void make_directories(const char *path, directory_list *made)
{
    char directory[PATH_LIMIT];
    TEXT_COPY(directory, path);
    for (char *slash = directory; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(directory, F_OK) != 0 && mkdir(directory, 0700) == 0)
            buffer_add(LIST_ADD(*made), directory);
        *slash = '/';
    }
}

static int create_in(int directory_fd, const char *path, struct error *error)
{
    int fd =
        openat(directory_fd, text_base_name(path), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        error_set(error, ERROR_REFUSED, errno, "cannot make %s", path);
    return fd;
}

static bool create(struct target *target, const char *path, directory_list *made,
                   struct error *error)
{
    *target = (struct target){.fd = -1, .guard_fd = -1, .claim_fd = -1};
    if (!target_check_new_name(path, error))
        return false;
    make_directories(path, made);
    int directory_fd = safe_path_open_parent(path, error);
    if (directory_fd < 0) {
        error->class = ERROR_REFUSED;
        error_prefix(error, "cannot make %s: ", path);
        return false;
    }
    target->fd = create_in(directory_fd, path, error);
    close(directory_fd);
    return target->fd >= 0;
}

/* Returns an errno. The room is asked for first, since a reservation would take all there is. */
static int lengthen(int fd, uint64_t size, bool reserve, struct file_identity *identity)
{
    struct volume_room room;
    struct stat node;
    if (fstat(fd, &node) != 0 || !volume_room(fd, &room))
        return errno;
    *identity = (struct file_identity){node.st_dev, node.st_ino};
    if (size <= (uint64_t)node.st_size)
        return 0;
    uint64_t more = size - (uint64_t)node.st_size;
    if (more > room.bytes || size > room.largest_file)
        return more > room.bytes ? ENOSPC : EFBIG;
    int code = reserve ? platform_reserve(fd, (uint64_t)node.st_size, more) : 0;
    if (code != 0 && code != EOPNOTSUPP)
        return code;
    return ftruncate(fd, (off_t)size) == 0 ? 0 : errno;
}

static bool check_sized(int code, const char *path, uint64_t size, struct error *error)
{
    return code == 0 || FAIL_ERRNO(error, ERROR_REFUSED, code, "cannot give %s a size of %s", path,
                                   size_label(size).text);
}

bool target_make_file(int directory_fd, const char *path, uint64_t size,
                      struct file_identity *identity, struct error *error)
{
    int fd = create_in(directory_fd, path, error);
    if (fd < 0)
        return false;
    int code = lengthen(fd, size, true, identity);
    close(fd);
    return check_sized(code, path, size, error);
}

bool target_extend_file(const char *path, uint64_t size, bool reserve,
                        const struct target_access *access, directory_list *made,
                        struct file_identity *identity, struct error *error)
{
    struct target target;
    struct stat node;
    bool missing = stat(path, &node) != 0;
    if (!(missing ? create(&target, path, made, error)
                  : open_guarded(&target, path, access, error)))
        return false;
    int code = lengthen(target.fd, size, reserve, identity);
    if (code != 0 && (missing ? unlink(path) : ftruncate(target.fd, node.st_size)) != 0)
        code = errno;
    target_close(&target);
    return check_sized(code, path, size, error);
}
