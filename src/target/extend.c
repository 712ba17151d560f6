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
#include "platform/lock.h"
#include "platform/node.h"
#include "platform/platform.h"
#include "platform/volume.h"
#include "target/guard.h"
#include "target/set_file.h"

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
    struct extension done = {0};
    int code = lengthen(fd, size, true, false, &done);
    *identity = done.identity;
    close(fd);
    return check_sized(code, path, size, error);
}

/* File times are coarse. Set back, this one is changed by any write, however soon that comes. */
static int note_time(int fd, struct extension *done)
{
    struct stat node;
    if (fstat(fd, &node) != 0)
        return errno;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, node.st_mtim};
    if (times[1].tv_nsec-- == 0)
        times[1] = (struct timespec){node.st_mtim.tv_sec - 1, 999999999};
    done->size = (uint64_t)node.st_size;
    done->modified = node.st_mtim;
    if (futimens(fd, times) != 0)
        return 0;
    if (fstat(fd, &node) != 0)
        return errno;
    /* The file system may round it down. A later one is that of a write since. */
    bool later = node.st_mtim.tv_sec != times[1].tv_sec ? node.st_mtim.tv_sec > times[1].tv_sec
                                                        : node.st_mtim.tv_nsec > times[1].tv_nsec;
    done->modified = later ? times[1] : node.st_mtim;
    return 0;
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
                     : open_guarded(&target, path, access, error)))
        return false;
    int code = lengthen(target.fd, size, reserve, access->may_fill_up, done);
    code = code ? code : note_time(target.fd, done);
    if (code == 0 && done->made) {
        node = file_identity_node(done->identity);
        consent_add_made(access->script, &node);
    }
    if (code != 0 && (done->made || done->old_size < size) && !take_back(target.fd, path, done))
        code = errno;
    target_close(&target);
    return check_sized(code, path, size, error);
}

/* Opens the very file, and locks it against other runs. -1 if anybody else is using it. */
static int open_alone(const char *path, struct file_identity identity, struct error *error)
{
    struct stat node = file_identity_node(identity);
    struct usage usage;
    unsigned tries = 0;
    int fd = node_open(path, O_RDONLY, &node, error);
    if (fd < 0)
        return -1;
    do {
        usage = (struct usage){.spares_callers = true, .trusts_lease = true};
        platform_find_user(&node, fd, USAGE_ALL, &usage);
    } while (usage.transient && usage_retry(&tries));
    close(fd);
    if (usage_is_free(&usage)) {
        if ((fd = node_open(path, O_RDWR, &node, error)) < 0)
            return -1;
        lock_range(fd, true, 0, 0, &usage);
        if (usage_is_free(&usage))
            return fd;
        close(fd);
    }
    error_set(error, ERROR_REFUSED, 0, "%s stays as it is, since it %s in use (%s)", path,
              usage.user[0] ? "is" : "may be", usage.user[0] ? usage.user : usage.doubt);
    return -1;
}

/* Returns an errno. */
static int look_at(const char *path, struct file_identity identity, struct stat *node)
{
    struct stat known = file_identity_node(identity);
    return stat(path, node) != 0 ? errno : node_same(node, &known) ? 0 : ESTALE;
}

static bool has_its_size(int fd, const struct extension *done)
{
    struct stat node;
    return fstat(fd, &node) == 0 && (uint64_t)node.st_size == done->size;
}

bool target_is_untouched(const char *path, const struct extension *done)
{
    struct stat node;
    return look_at(path, done->identity, &node) == 0 && (uint64_t)node.st_size == done->size &&
           node.st_mtim.tv_sec == done->modified.tv_sec &&
           node.st_mtim.tv_nsec == done->modified.tv_nsec;
}

void target_note_own_writes(const char *path, struct extension *done)
{
    struct stat node = file_identity_node(done->identity);
    int fd = node_open(path, O_RDONLY, &node, &(struct error){0});
    if (fd < 0)
        return;
    note_time(fd, done);
    close(fd);
}

static bool remove_name(const char *path, struct error *error)
{
    return unlink(path) == 0 || errno == ENOENT ||
           FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot remove %s", path);
}

/* No lock has kept others from it since it passed the guard. */
static bool remove_closed(const char *path, const struct stat *node,
                          const struct target_access *access, struct error *error)
{
    if (!consent_is_as_closed(access->script, node) &&
        !target_guard_file(path, access, true, NULL, error)) {
        error_prefix(error, "%s stays, since it changed during the run: ", path);
        return false;
    }
    int fd = open_alone(path, (struct file_identity){node->st_dev, node->st_ino}, error);
    if (fd < 0)
        return error->code == ENOENT;
    bool ok = remove_name(path, error);
    close(fd);
    return ok;
}

bool target_remove_file(const char *path, struct file_identity identity,
                        const struct target_access *access, struct error *error)
{
    struct stat node;
    int code = look_at(path, identity, &node);
    if (code == ESTALE)
        return FAIL(error, ERROR_FAILED, "%s stays, since another file has taken its name", path);
    if (code != 0)
        return code == ENOENT || FAIL_ERRNO(error, ERROR_FAILED, code, "cannot remove %s", path);
    return consent_has_closed(access->script, &node) ? remove_closed(path, &node, access, error)
                                                     : remove_name(path, error);
}

bool target_undo_extension(const char *path, const struct extension *done, struct error *error)
{
    if (!done->made && done->old_size == done->size)
        return true;
    int fd = open_alone(path, done->identity, error);
    if (fd < 0)
        return error->code == ENOENT;
    bool ok = (target_is_untouched(path, done) ||
               FAIL(error, ERROR_REFUSED, "%s stays as it is, since it has been written", path)) &&
              (take_back(fd, path, done) || FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot %s %s",
                                                       done->made ? "remove" : "shorten", path));
    close(fd);
    return ok;
}

bool target_drop_unwritten_end(const char *path, const struct extension *done, struct error *error)
{
    uint64_t start, end = done->old_size;
    int fd = open_alone(path, done->identity, error), code;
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
