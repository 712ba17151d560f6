#include "platform/files/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define LINK_LIMIT 40

/* A directory on the way need not be readable. */
#if defined(O_PATH)
#define PASS_THROUGH (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#else
#define PASS_THROUGH (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#endif

struct walk {
    int fd;
    unsigned links;
};

static bool enter(struct walk *walk, const char *name)
{
    int next = openat(walk->fd, name, PASS_THROUGH);
    if (next < 0)
        return false;
    if (walk->fd != AT_FDCWD)
        close(walk->fd);
    walk->fd = next;
    return true;
}

static bool walk_along(struct walk *walk, const char *path, struct error *error);

/*
 * Judges the link by the directory that the walk really reached, which nobody can swap any more.
 * `code` says why the name could not be entered.
 */
static bool follow(struct walk *walk, const char *name, int code, struct error *error)
{
    struct stat link, end;
    char text[PATH_MAX];
    if (fstatat(walk->fd, name, &link, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISLNK(link.st_mode))
        return FAIL_ERRNO(error, ERROR_USAGE, code, "directory %s", name);
    if (++walk->links > LINK_LIMIT)
        return FAIL_ERRNO(error, ERROR_USAGE, ELOOP, "directory %s", name);
    ssize_t length = readlinkat(walk->fd, name, text, sizeof text - 1);
    if (length < 0)
        return FAIL_ERRNO(error, ERROR_USAGE, errno, "directory %s", name);
    text[length] = '\0';
    if (!walk_along(walk, text, error))
        return false;
    if (fstatat(walk->fd, ".", &end, 0) != 0)
        return FAIL_ERRNO(error, ERROR_USAGE, errno, "directory %s", name);
    return link.st_uid == 0 || link.st_uid == geteuid() || link.st_uid == end.st_uid ||
           FAIL(error, ERROR_USAGE,
                "%s is a symbolic link that another user made; name the directory itself", name);
}

static bool walk_along(struct walk *walk, const char *path, struct error *error)
{
    while (*path) {
        char name[NAME_MAX + 1];
        size_t length = *path == '/' ? 1 : strcspn(path, "/");
        if (!TEXT_FORMAT(name, "%.*s", (int)length, path))
            return FAIL(error, ERROR_USAGE, "the path is too long");
        if (!enter(walk, name) && !follow(walk, name, errno, error))
            return false;
        path += length + strspn(path + length, "/");
    }
    return true;
}

int safe_path_open_directory(const char *path, struct error *error)
{
    struct walk walk = {.fd = AT_FDCWD};
    bool ok = walk_along(&walk, path, error);
    int fd = ok ? openat(walk.fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (ok && fd < 0)
        error_set(error, ERROR_USAGE, errno, "directory %s", *path ? path : ".");
    if (walk.fd != AT_FDCWD)
        close(walk.fd);
    return fd;
}

int safe_path_open_parent(const char *path, struct error *error)
{
    char parent[PATH_MAX];
    const char *name = text_base_name(path);
    if (*name && TEXT_FORMAT(parent, "%.*s", (int)(name - path), path))
        return safe_path_open_directory(parent, error);
    error_set(error, ERROR_USAGE, 0, *name ? "the path is too long" : "the path has no file name");
    return -1;
}

static bool leads_to_its_owner(const struct stat *link, const char *end)
{
    struct stat directory;
    int fd = safe_path_open_parent(end, &(struct error){0});
    if (fd < 0)
        return false;
    bool owned = fstat(fd, &directory) == 0 && directory.st_uid == link->st_uid;
    close(fd);
    return owned;
}

bool safe_path_follow_link(struct buffer *path, struct error *error)
{
    struct stat link, again;
    char text[PATH_MAX] = "";
    const char *name = text_base_name(path->data);
    int fd = safe_path_open_parent(path->data, error);
    if (fd < 0)
        return false;
    bool steady = fstatat(fd, name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
                  readlinkat(fd, name, text, sizeof text - 1) > 0 &&
                  fstatat(fd, name, &again, AT_SYMLINK_NOFOLLOW) == 0 &&
                  link.st_ino == again.st_ino && link.st_uid == again.st_uid;
    close(fd);
    if (!steady)
        return FAIL(error, ERROR_USAGE, "cannot read the symbolic link %s", path->data);
    struct buffer end = {0};
    buffer_format(&end, "%.*s%s", *text == '/' ? 0 : (int)(name - path->data), path->data, text);
    bool ok =
        link.st_uid == 0 || link.st_uid == geteuid() || leads_to_its_owner(&link, end.data) ||
        FAIL(error, ERROR_USAGE,
             "%s is a symbolic link that another user made; name the file itself", path->data);
    buffer_free(path);
    *path = end;
    return ok;
}
