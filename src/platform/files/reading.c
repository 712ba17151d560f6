/* Reading a whole file. Saving one asks who uses it, which reads the kernel's tables with this. */
#include "platform/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"

static bool read_all(int fd, const char *path, size_t limit, struct buffer *contents,
                     struct error *error)
{
    char chunk[16384];
    buffer_add(contents, "");
    for (size_t total = 0;;) {
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got == 0)
            return true;
        /* Only the signals that stop rawio break into a call. */
        if (got < 0)
            return FAIL_ERRNO(error, errno == EINTR ? ERROR_FAILED : ERROR_USAGE, errno,
                              "cannot read %s", path);
        size_t length = (size_t)got;
        if (length > limit - total)
            return FAIL(error, ERROR_USAGE, "%s is larger than the limit of %s", path,
                        size_label(limit).text);
        buffer_add_bytes(contents, chunk, length);
        total += length;
    }
}

bool file_read(const char *path, size_t limit, struct buffer *contents, struct error *error)
{
    struct stat node;
    if (text_equal(path, "-"))
        return read_all(STDIN_FILENO, "standard input", limit, contents, error);
    if (stat(path, &node) != 0)
        return FAIL_ERRNO(error, ERROR_USAGE, errno, "cannot read %s", path);
    if (!S_ISREG(node.st_mode) && !S_ISFIFO(node.st_mode))
        return FAIL(error, ERROR_USAGE, "cannot read %s: it is a %s, not a file", path,
                    S_ISDIR(node.st_mode) ? "directory" : "device or socket");
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return FAIL_ERRNO(error, ERROR_USAGE, errno, "cannot read %s", path);
    bool ok = read_all(fd, path, limit, contents, error);
    close(fd);
    return ok;
}
