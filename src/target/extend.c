#include "target/extend.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/arith.h"
#include "platform/files/safe_path.h"
#include "platform/node.h"
#include "platform/platform.h"
#include "platform/volume.h"
#include "target/changes.h"

/* The nearest directory on the way to it that is there, or NULL. It needs free(). */
static char *nearest_directory(const char *path)
{
    char ancestor[PATH_LIMIT], *real = NULL;
    TEXT_COPY(ancestor, path);
    for (char *slash; !real && (slash = strrchr(ancestor, '/'));) {
        *slash = '\0';
        real = realpath(*ancestor ? ancestor : "/", NULL);
    }
    return real ? real : realpath(".", NULL);
}

struct room_for_file target_room_for(const char *path)
{
    struct room_for_file room = {0};
    struct volume_room volume;
    struct statvfs whole;
    char *directory = nearest_directory(path);
    int fd = open(access(path, F_OK) == 0 || !directory ? path : directory,
                  O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && volume_room(fd, &volume) && fstatvfs(fd, &whole) == 0)
        room = (struct room_for_file){
            volume.bytes, min_u64((uint64_t)whole.f_blocks * whole.f_frsize, volume.largest_file)};
    if (fd >= 0)
        close(fd);
    free(directory);
    return room;
}

bool target_check_new_name(const char *path, struct error *error)
{
    char *real = nearest_directory(path);
    struct stat node, devices;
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

static int open_way(const char *path, directory_list *made, struct error *error)
{
    if (!target_check_new_name(path, error))
        return -1;
    make_directories(path, made);
    int directory_fd = safe_path_open_parent(path, error);
    if (directory_fd < 0) {
        error->class = ERROR_REFUSED;
        error_prefix(error, "cannot make %s: ", path);
    }
    return directory_fd;
}

bool target_make_way(const char *path, directory_list *made, dev_t *file_system,
                     struct error *error)
{
    struct stat node = {0};
    int directory_fd = open_way(path, made, error);
    if (directory_fd < 0)
        return false;
    bool ok = fstat(directory_fd, &node) == 0 ||
              FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot make %s", path);
    *file_system = node.st_dev;
    close(directory_fd);
    return ok;
}

static bool create(struct target *target, const char *path, directory_list *made,
                   struct error *error)
{
    *target = (struct target){.fd = -1, .guard_fd = -1, .claim_fd = -1};
    int directory_fd = open_way(path, made, error);
    if (directory_fd < 0)
        return false;
    target->fd = create_in(directory_fd, path, error);
    close(directory_fd);
    return target->fd >= 0;
}

/* Returns an errno. The room is asked for first, since a reservation would take all there is. */
static int lengthen(int fd, uint64_t size, bool reserve, bool may_fill_up, struct extension *done)
{
    struct volume_room room;
    struct stat node;
    if (fstat(fd, &node) != 0 || !volume_room(fd, &room))
        return errno;
    done->identity = (struct file_identity){node.st_dev, node.st_ino};
    done->old_size = (uint64_t)node.st_size;
    done->size = max_u64(size, done->old_size);
    if (!done->made)
        changes_look(&node);
    if (size <= (uint64_t)node.st_size)
        return 0;
    uint64_t more = size - (uint64_t)node.st_size;
    if (more > room.bytes && (reserve || !may_fill_up))
        return ENOSPC;
    if (size > room.largest_file)
        return EFBIG;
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
    struct extension done = {.made = true};
    int code = lengthen(fd, size, true, false, &done);
    changes_note_own(fd);
    *identity = done.identity;
    close(fd);
    return check_sized(code, path, size, error);
}

static bool take_back(int fd, const char *path, const struct extension *done)
{
    return (done->made ? unlink(path) : ftruncate(fd, (off_t)done->old_size)) == 0;
}

bool target_extend_file(const char *path, uint64_t size, bool reserve,
                        const struct target_access *access, directory_list *made,
                        struct extension *done, struct error *error)
{
    struct target target;
    struct stat node;
    *done = (struct extension){.made = stat(path, &node) != 0, .old_size = UINT64_MAX};
    if (!(done->made ? create(&target, path, made, error)
                     : closed_file_open(&target, path, access, error)))
        return false;
    int code = lengthen(target.fd, size, reserve, access->may_fill_up, done);
    if (code == 0)
        changes_note_own(target.fd);
    if (code == 0 && done->made) {
        node = file_identity_node(done->identity);
        consent_add_made(access->script, &node);
    }
    if (code != 0 && (done->made || done->old_size < size) && !take_back(target.fd, path, done))
        code = errno;
    target_close(&target);
    return check_sized(code, path, size, error);
}

static bool has_its_size(int fd, const struct extension *done)
{
    struct stat node;
    return fstat(fd, &node) == 0 && (uint64_t)node.st_size == done->size;
}

bool target_remove_file(const char *path, struct file_identity identity,
                        const struct target_access *access, struct string_map *open_nodes,
                        struct error *error)
{
    struct stat node, known = file_identity_node(identity);
    if (stat(path, &node) != 0)
        return errno == ENOENT || FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot remove %s", path);
    if (!node_same(&node, &known))
        return FAIL(error, ERROR_FAILED, "%s stays, since another file has taken its name", path);
    int fd = closed_file_guard_again(path, identity, access, open_nodes, error);
    if (fd < 0)
        return error->code == ENOENT;
    bool ok = unlink(path) == 0 || errno == ENOENT ||
              FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot remove %s", path);
    close(fd);
    return ok;
}

/* Even rawio's data stays, if another run wrote it. */
static bool check_untouched(int fd, const char *path, struct error *error)
{
    struct stat node;
    enum change change = fstat(fd, &node) == 0 ? changes_look(&node).ever : CHANGE_POSSIBLE;
    return change == CHANGE_NONE ||
           FAIL(error, ERROR_REFUSED, "%s stays as it is, since it %s been written", path,
                change == CHANGE_SEEN ? "has" : "may have");
}

bool target_undo_extension(const char *path, const struct extension *done,
                           const struct target_access *access, struct string_map *open_nodes,
                           struct error *error)
{
    if (!done->made && done->old_size == done->size)
        return true;
    int fd = closed_file_lock(path, done->identity, access, open_nodes, error);
    if (fd < 0)
        return error->code == ENOENT;
    bool ok = check_untouched(fd, path, error) &&
              (take_back(fd, path, done) || FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot %s %s",
                                                       done->made ? "remove" : "shorten", path));
    close(fd);
    return ok;
}

bool target_drop_unwritten_end(const char *path, const struct extension *done,
                               const struct target_access *access, struct error *error)
{
    uint64_t start, end = done->old_size;
    int fd = closed_file_lock(path, done->identity, access, NULL, error), code;
    if (fd < 0)
        return false;
    do
        code = node_next_extent(fd, &start, &end);
    while (code == 0);
    /* Where holes cannot be found, it keeps its length. */
    bool ok = code != ENXIO || end >= done->size || !has_its_size(fd, done) ||
              ftruncate(fd, (off_t)end) == 0 ||
              FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot shorten %s", path);
    close(fd);
    return ok;
}
