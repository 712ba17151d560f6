#include "os/safe_path.h"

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
    char rest[PATH_MAX];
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

/* Puts the link's text before what remains of the path. `code` says why it could not be entered. */
static bool follow(struct walk *walk, const char *name, int code, struct error *error)
{
    struct stat link, end;
    char text[PATH_MAX];
    if (fstatat(walk->fd, name, &link, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISLNK(link.st_mode))
        return FAIL_ERRNO(error, ERROR_USAGE, code, "directory %s", name);
    ssize_t length = readlinkat(walk->fd, name, text, sizeof text - 1);
    if (length < 0 || fstatat(walk->fd, name, &end, 0) != 0)
        return FAIL_ERRNO(error, ERROR_USAGE, errno, "directory %s", name);
    if (link.st_uid != 0 && link.st_uid != geteuid() && link.st_uid != end.st_uid)
        return FAIL(error, ERROR_USAGE,
                    "%s is a symbolic link that another user made; name the directory itself",
                    name);
    text[length] = '\0';
    if (++walk->links > LINK_LIMIT || !TEXT_APPEND(text, "/%s", walk->rest))
        return FAIL_ERRNO(error, ERROR_USAGE, ELOOP, "directory %s", name);
    TEXT_COPY(walk->rest, text);
    return true;
}

static bool take_step(struct walk *walk, struct error *error)
{
    char name[PATH_MAX];
    size_t length = walk->rest[0] == '/' ? 1 : strcspn(walk->rest, "/");
    TEXT_FORMAT(name, "%.*s", (int)length, walk->rest);
    TEXT_COPY(walk->rest, walk->rest + length + strspn(walk->rest + length, "/"));
    return enter(walk, name) || follow(walk, name, errno, error);
}

int safe_path_open_directory(const char *path, struct error *error)
{
    struct walk walk = {.fd = AT_FDCWD};
    bool ok = TEXT_COPY(walk.rest, path) || FAIL(error, ERROR_USAGE, "the path is too long");
    while (ok && walk.rest[0])
        ok = take_step(&walk, error);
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
