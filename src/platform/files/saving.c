/* Making and replacing files, and checking beforehand that nothing would be lost. */
#include "platform/files/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/random.h"
#include "base/units.h"
#include "platform/files/safe_path.h"
#include "platform/platform.h"

#define TEMPORARY_PREFIX ".rawio-"
#define TEMPORARY_DIGITS 16
#define TEMPORARY_NAME_SIZE 32

static int make_temporary(int directory_fd, mode_t mode, char name[TEMPORARY_NAME_SIZE])
{
    text_format(name, TEMPORARY_NAME_SIZE, TEMPORARY_PREFIX "%0*" PRIx64, TEMPORARY_DIGITS,
                random_fresh());
    return openat(directory_fd, name, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, mode);
}

static bool remove_temporary(int directory_fd, const char *name)
{
    for (int tries = 0; tries < 2; tries++)
        if (unlinkat(directory_fd, name, 0) == 0 || errno == ENOENT)
            return true;
    return false;
}

int file_make_nameless(int directory_fd)
{
    char name[TEMPORARY_NAME_SIZE];
    int fd = platform_nameless_file(directory_fd);
    if (fd >= 0)
        return fd;
    fd = make_temporary(directory_fd, 0600, name);
    if (fd < 0 || remove_temporary(directory_fd, name))
        return fd;
    int code = errno;
    close(fd);
    errno = code;
    return -1;
}

/* What is there now, if anything, must be a plain file. st_mode is 0 if nothing is. */
static bool check_replaceable(int directory_fd, const char *path, struct stat *old,
                              struct error *error)
{
    if (fstatat(directory_fd, text_base_name(path), old, AT_SYMLINK_NOFOLLOW) != 0) {
        *old = (struct stat){0};
        return errno == ENOENT || FAIL_ERRNO(error, ERROR_USAGE, errno, "cannot save to %s", path);
    }
    return S_ISREG(old->st_mode) ||
           FAIL(error, ERROR_USAGE, "cannot save to %s: it is a %s; name a regular file", path,
                S_ISLNK(old->st_mode)   ? "symbolic link"
                : S_ISDIR(old->st_mode) ? "directory"
                : node_is_device(old)   ? "device"
                                        : "pipe or socket");
}

static bool check_not_a_disk(const char *path, const struct stat *old, struct error *error)
{
    struct usage usage = {0};
    if (!S_ISREG(old->st_mode))
        return true;
    platform_find_user(old, -1, USAGE_SYSTEM, &usage);
    return !usage.user[0] ||
           FAIL(error, ERROR_USAGE, "cannot save to %s: it is in use (%s)", path, usage.user);
}

/* A rename would replace it all the same. Root may write to anything, so the mode counts too. */
static bool check_not_read_only(int directory_fd, const char *path, const struct stat *old,
                                struct error *error)
{
    if (!S_ISREG(old->st_mode))
        return true;
    if (!(old->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return FAIL(error, ERROR_USAGE, "cannot save to %s: it is read-only; name another file",
                    path);
    return faccessat(directory_fd, text_base_name(path), W_OK, 0) == 0 ||
           FAIL_ERRNO(error, ERROR_USAGE, errno, "cannot save to %s", path);
}

/* Every result is text, so anything else was named by mistake: an image after a forgotten name. */
static bool check_is_text(int directory_fd, const char *path, const struct stat *old,
                          struct error *error)
{
    char start[16384];
    if (old->st_size == 0)
        return true;
    int fd =
        openat(directory_fd, text_base_name(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, start, sizeof start);
    int code = errno;
    if (fd >= 0)
        close(fd);
    if (got < 0)
        return FAIL_ERRNO(error, ERROR_USAGE, code, "cannot see what saving to %s would replace",
                          path);
    return !memchr(start, 0, (size_t)got) ||
           FAIL(error, ERROR_USAGE,
                "cannot save to %s: it holds data that is not text; name another file", path);
}

/* One byte is written, since a full file system still lets an empty file be made. */
static bool check_writable(int directory_fd, const char *path, struct error *error)
{
    int fd = file_make_nameless(directory_fd);
    bool ok = (fd >= 0 && write(fd, "", 1) == 1) ||
              FAIL_ERRNO(error, ERROR_USAGE, errno, "cannot save to %s", path);
    if (fd >= 0)
        close(fd);
    return ok;
}

/* In a directory such as /tmp, only its owner may rename another file over a file. */
static bool check_owner(int directory_fd, const char *path, const struct stat *old,
                        struct error *error)
{
    struct stat directory;
    uid_t self = geteuid();
    if (!S_ISREG(old->st_mode) || self == 0 || old->st_uid == self)
        return true;
    if (fstat(directory_fd, &directory) != 0)
        return FAIL_ERRNO(error, ERROR_USAGE, errno, "cannot save to %s", path);
    return !(directory.st_mode & S_ISVTX) || directory.st_uid == self ||
           FAIL(error, ERROR_USAGE, "cannot save to %s: it belongs to another user", path);
}

static bool check_savable(const char *path, bool users_name, struct error *error)
{
    struct stat old;
    int directory_fd = safe_path_open_parent(path, error);
    if (directory_fd < 0) {
        error_prefix(error, "cannot save to %s: ", path);
        return false;
    }
    bool ok = check_replaceable(directory_fd, path, &old, error) &&
              check_not_a_disk(path, &old, error) && check_owner(directory_fd, path, &old, error) &&
              (!users_name || (check_not_read_only(directory_fd, path, &old, error) &&
                               check_is_text(directory_fd, path, &old, error))) &&
              check_writable(directory_fd, path, error);
    close(directory_fd);
    return ok;
}

bool file_check_output(const char *path, struct error *error)
{
    return check_savable(path, true, error);
}

bool file_check_own(const char *path, struct error *error)
{
    return check_savable(path, false, error);
}

/* Returns an errno. */
static int write_durably(int fd, const char *data, size_t length)
{
    while (length > 0) {
        ssize_t put = write(fd, data, length);
        if (put > 0) {
            data += put;
            length -= (size_t)put;
        } else if (put == 0 || errno != EINTR) {
            return put == 0 ? ENOSPC : errno;
        }
    }
    return fsync(fd) == 0 ? 0 : errno;
}

static bool is_temporary(const char *name)
{
    size_t prefix = strlen(TEMPORARY_PREFIX);
    return text_starts_with(name, TEMPORARY_PREFIX) && strlen(name) == prefix + TEMPORARY_DIGITS &&
           strspn(name + prefix, DIGITS "abcdef") == TEMPORARY_DIGITS;
}

/* Its writer holds a lock on a temporary file, so one without is left from a save that was killed.
 */
static void remove_if_abandoned(int directory_fd, const char *name)
{
    struct stat node;
    if (fstatat(directory_fd, name, &node, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(node.st_mode) ||
        node.st_uid != geteuid())
        return;
    int fd = openat(directory_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    if (flock(fd, LOCK_SH | LOCK_NB) == 0)
        remove_temporary(directory_fd, name);
    close(fd);
}

static void remove_abandoned(int directory_fd)
{
    int fd = openat(directory_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (is_temporary(entry->d_name))
            remove_if_abandoned(directory_fd, entry->d_name);
    if (directory)
        closedir(directory);
    else if (fd >= 0)
        close(fd);
}

static int replace_once(int directory_fd, const char *name, mode_t mode, const void *data,
                        size_t length)
{
    char temporary[TEMPORARY_NAME_SIZE];
    int fd = make_temporary(directory_fd, mode, temporary);
    if (fd < 0)
        return errno;
    /* Where there are no locks, nothing is taken for abandoned either. */
    (void)flock(fd, LOCK_EX | LOCK_NB);
    int code = write_durably(fd, data, length);
    if (code == 0 && renameat(directory_fd, temporary, directory_fd, name) != 0)
        code = errno;
    if (code != 0)
        remove_temporary(directory_fd, temporary);
    return close(fd) != 0 && code == 0 ? errno : code;
}

static int replace(int directory_fd, const char *name, mode_t mode, const void *data, size_t length)
{
    int code = ENOENT;
    remove_abandoned(directory_fd);
    /* Another save may have come upon our file in the moment before it was locked. */
    for (int tries = 0; code == ENOENT && tries < 5; tries++)
        code = replace_once(directory_fd, name, mode, data, length);
    /* Not every file system can flush a directory. */
    return code != 0 || fsync(directory_fd) == 0 || errno == EINVAL ? code : errno;
}

bool file_save(const char *path, const void *data, size_t length, struct error *error)
{
    struct stat old;
    int directory_fd = safe_path_open_parent(path, error);
    bool ok = directory_fd >= 0 && check_replaceable(directory_fd, path, &old, error);
    if (ok) {
        mode_t mode = S_ISREG(old.st_mode) ? old.st_mode & 0666 : 0666;
        int code = replace(directory_fd, text_base_name(path), mode, data, length);
        ok = code == 0 || FAIL_ERRNO(error, ERROR_FAILED, code, "cannot save to %s", path);
    }
    if (directory_fd >= 0)
        close(directory_fd);
    else
        error_prefix(error, "cannot save to %s: ", path);
    if (!ok)
        error->class = ERROR_FAILED;
    return ok;
}

bool file_set_aside(const char *path, const char *aside, struct error *error)
{
    int directory_fd = safe_path_open_parent(path, error);
    if (directory_fd < 0)
        return false;
    bool ok =
        renameat(directory_fd, text_base_name(path), directory_fd, text_base_name(aside)) == 0 ||
        FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot rename %s to %s", path, aside);
    close(directory_fd);
    return ok;
}
