#include "compat/fio/output/fio_destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/files/files.h"
#include "platform/files/safe_path.h"
#include "terminal/display.h"
#include "terminal/output.h"

#define MOST_LINKS 40

/* The descriptor that the name stands for, or -1. */
static int descriptor_named(const char *path)
{
    static const char *const directories[] = {"/dev/fd/", "/proc/self/fd/"};
    if (text_equal(path, "/dev/stdout"))
        return STDOUT_FILENO;
    if (text_equal(path, "/dev/stderr"))
        return STDERR_FILENO;
    for (size_t i = 0; i < COUNT_OF(directories); i++)
        if (text_starts_with(path, directories[i])) {
            const char *number = path + strlen(directories[i]);
            size_t digits = strspn(number, "0123456789");
            return digits > 0 && digits < 9 && !number[digits] ? (int)strtol(number, NULL, 10) : -1;
        }
    return -1;
}

/* Standard output and standard error are the caller's own affair. */
static bool check_descriptor(const struct fio_destination *to, struct error *error)
{
    struct stat node;
    int flags = fcntl(to->fd, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY || fstat(to->fd, &node) != 0)
        return FAIL(error, ERROR_USAGE, "--output: %s is not open for writing", to->path.data);
    return to->fd == STDOUT_FILENO || to->fd == STDERR_FILENO || isatty(to->fd) ||
           !(S_ISBLK(node.st_mode) || S_ISCHR(node.st_mode)) ||
           FAIL(error, ERROR_USAGE, "--output: %s is a device", to->path.data);
}

bool fio_destination_find(struct fio_destination *to, const char *output, struct error *error)
{
    to->fd = STDOUT_FILENO;
    if (!output || text_equal(output, "-"))
        return true;
    buffer_add(&to->path, output);
    for (unsigned links = 0; links < MOST_LINKS; links++) {
        struct stat node;
        if ((to->fd = descriptor_named(to->path.data)) >= 0)
            return check_descriptor(to, error);
        mode_t mode = lstat(to->path.data, &node) == 0 ? node.st_mode : 0;
        if (!S_ISLNK(mode)) {
            to->kind = text_equal(to->path.data, "/dev/null") ? FIO_TO_NOWHERE
                       : S_ISFIFO(mode)                       ? FIO_TO_PIPE
                                                              : FIO_TO_FILE;
            return true;
        }
        if (!safe_path_follow_link(&to->path, error))
            return false;
    }
    return FAIL_ERRNO(error, ERROR_USAGE, ELOOP, "cannot save to %s", output);
}

bool fio_destination_open(struct fio_destination *to, struct error *error)
{
    struct stat node;
    if (to->kind != FIO_TO_PIPE)
        return true;
    int directory = safe_path_open_parent(to->path.data, error);
    if (directory < 0)
        return false;
    to->fd = openat(directory, text_base_name(to->path.data),
                    O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
    int code = errno;
    close(directory);
    if (to->fd < 0)
        return FAIL_ERRNO(error, ERROR_FAILED, code, "cannot open %s", to->path.data);
    return (fstat(to->fd, &node) == 0 && S_ISFIFO(node.st_mode)) ||
           FAIL(error, ERROR_USAGE, "%s is no longer a pipe", to->path.data);
}

bool fio_destination_add(struct fio_destination *to, struct buffer *text, struct error *error)
{
    bool ok = true;
    display_clear();
    if (to->path.length == 0)
        return output_text(text, error);
    if (to->kind == FIO_TO_FILE)
        buffer_add(&to->saved, buffer_text(text));
    else if (to->kind != FIO_TO_NOWHERE && !display_write(to->fd, text))
        ok = FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot write to %s", to->path.data);
    buffer_free(text);
    return ok;
}

bool fio_destination_save(const struct fio_destination *to, struct error *error)
{
    return to->kind != FIO_TO_FILE ||
           file_save(to->path.data, buffer_text(&to->saved), to->saved.length, error);
}

void fio_destination_close(struct fio_destination *to)
{
    if (to->kind == FIO_TO_PIPE && to->fd >= 0)
        close(to->fd);
    buffer_free(&to->path);
    buffer_free(&to->saved);
}
