#include "platform/node.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "platform/usage.h"

static void explain_open(const char *path, int flags, int code, struct error *error)
{
    error_set(error, ERROR_REFUSED, code, "cannot open %s for %s", path,
              (flags & O_ACCMODE) == O_RDONLY ? "reading" : "writing");
    if ((code == EACCES || code == EPERM) && geteuid() != 0)
        error_append(error, "; run rawio as root, or as a user who has that permission");
#ifdef __NetBSD__
    if (code == EBUSY)
        error_append(error, "; another run or a volume holds the wedge's disk, or the partition's "
                            "disk has wedges");
#endif
}

int node_open(const char *path, int flags, const struct stat *judged, struct error *error)
{
    int fd;
    unsigned tries = 0;
    /* Without O_NONBLOCK a swapped-in pipe would hold us. With it, a lease must be waited for. */
    do {
        fd = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    } while (fd < 0 && errno == EWOULDBLOCK && usage_retry(&tries));
    if (fd < 0) {
        explain_open(path, flags, errno, error);
        return -1;
    }
    struct stat opened;
    int status = fcntl(fd, F_GETFL);
    if (status < 0 || fstat(fd, &opened) != 0)
        explain_open(path, flags, errno, error);
    else if (!node_same(&opened, judged))
        error_set(error, ERROR_REFUSED, 0, "%s was replaced while it was being checked", path);
    /* FreeBSD's disks reject the change, and ignore the flag. */
    else if (fcntl(fd, F_SETFL, status & ~O_NONBLOCK) == 0 || S_ISCHR(opened.st_mode))
        return fd;
    else
        error_set(error, ERROR_REFUSED, errno, "cannot set up %s", path);
    close(fd);
    return -1;
}

int node_open_nameless(int fd, int flags, const struct stat *judged, struct error *error)
{
#if defined(__linux__)
    char path[32];
    TEXT_FORMAT(path, "/proc/self/fd/%d", fd);
    return node_open(path, flags, judged, error);
#elif defined(O_EMPTY_PATH)
    int again = openat(fd, "", flags | O_EMPTY_PATH | O_CLOEXEC);
    if (again < 0)
        explain_open("the scratch file", flags, errno, error);
    (void)judged;
    return again;
#else
    (void)fd, (void)flags, (void)judged;
    error_set(error, ERROR_REFUSED, 0,
              "this system cannot open a scratch file again with other flags; make a file with "
              "truncate, and name that");
    return -1;
#endif
}

bool node_go_direct(int fd)
{
    int status = fcntl(fd, F_GETFL);
    return status >= 0 && fcntl(fd, F_SETFL, status | O_DIRECT) == 0;
}

/* Kernels stamp files with the time of their last tick, of which there are at least 50 a second. */
uint64_t node_earliest_stamp_ns(void)
{
#ifdef __linux__
    struct timespec now;
    if (clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0)
        return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
#endif
    return clock_unix_ns() - 20 * NS_PER_MS;
}

int node_next_extent(int fd, uint64_t *start, uint64_t *end)
{
#ifdef SEEK_DATA
    off_t data = lseek(fd, (off_t)*end, SEEK_DATA);
    if (data < 0)
        return errno;
    off_t hole = lseek(fd, data, SEEK_HOLE);
    *start = (uint64_t)data;
    *end = (uint64_t)hole;
    return hole > data ? 0 : EIO;
#else
    *start = *end;
    (void)fd;
    return EOPNOTSUPP;
#endif
}
