#include "cmd/powercut/receipt_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "cmd/powercut/options.h"
#include "platform/files/files.h"
#include "platform/files/safe_path.h"
#include "platform/platform.h"
#include "process/interrupt.h"

#define POLL_MS 50

static bool is_pipe(const char *path)
{
    struct stat node;
    return stat(path, &node) == 0 && S_ISFIFO(node.st_mode);
}

/* `fd` is the file or its directory. */
static bool check_disk(int fd, const struct target *target, message_list *notes,
                       struct error *error)
{
    struct target_facts facts = {0};
    if (platform_same_disk(fd, target->guard_fd))
        return FAIL(error, ERROR_REFUSED,
                    "refusing to keep receipts on the disk that holds %s: they would be lost with "
                    "the writes that they record; use another disk, or --receipts - and a pipe",
                    target->facts.path);
    platform_describe_file_system(fd, &facts);
    if (facts.memory[0])
        message_add(notes, "The file of receipts will not outlast a cut to this machine: %s.",
                    facts.memory);
    return true;
}

static bool check_standard_output(const struct target *target, message_list *notes,
                                  struct error *error)
{
    struct stat node;
    if (fstat(STDOUT_FILENO, &node) != 0)
        return FAIL_ERRNO(error, ERROR_USAGE, errno, "cannot send receipts to standard output");
    if (node_is_device(&node) && !isatty(STDOUT_FILENO))
        return FAIL(error, ERROR_USAGE,
                    "--receipts - needs a pipe, a file or a terminal, and standard output is "
                    "another device");
    return !S_ISREG(node.st_mode) || check_disk(STDOUT_FILENO, target, notes, error);
}

static bool check_replaceable(int directory_fd, const char *path, struct error *error)
{
    char start[sizeof RECEIPTS_MAGIC - 1];
    int fd = openat(directory_fd, text_base_name(path), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || FAIL_ERRNO(error, ERROR_USAGE, errno, "cannot read %s", path);
    ssize_t got = read(fd, start, sizeof start);
    close(fd);
    return (got >= 0 && memcmp(start, RECEIPTS_MAGIC, (size_t)got) == 0) ||
           FAIL(error, ERROR_USAGE,
                "cannot save receipts to %s: it holds something else; name another file", path);
}

bool receipt_file_check(const struct request *request, const struct target *target,
                        message_list *notes, struct error *error)
{
    const char *path = powercut_options_of(request)->receipts;
    if (!path || is_pipe(path))
        return true;
    if (text_equal(path, "-"))
        return check_standard_output(target, notes, error);
    int directory_fd = safe_path_open_parent(path, error);
    if (directory_fd < 0) {
        error_prefix(error, "cannot save receipts to %s: ", path);
        return false;
    }
    bool ok = check_disk(directory_fd, target, notes, error) && file_check_output(path, error) &&
              check_replaceable(directory_fd, path, error);
    close(directory_fd);
    return ok;
}

/* Saving it makes its name durable. */
static int open_emptied(const char *path, struct error *error)
{
    int directory_fd = file_save(path, "", 0, error) ? safe_path_open_parent(path, error) : -1;
    if (directory_fd < 0)
        return -1;
    int fd =
        openat(directory_fd, text_base_name(path), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    int code = errno;
    close(directory_fd);
    errno = code;
    return fd;
}

static int take_standard_output(void)
{
    int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
        return fd;
    close(fd);
    return -1;
}

bool receipt_file_open(struct receipt_file *file, const char *path, struct error *error)
{
    struct stat node;
    *file = (struct receipt_file){.fd = -1, .name = path};
    if (!path)
        return true;
    if (text_equal(path, "-")) {
        file->name = "standard output";
        file->fd = take_standard_output();
    } else {
        file->fd = is_pipe(path) ? open(path, O_WRONLY | O_CLOEXEC) : open_emptied(path, error);
    }
    if (file->fd < 0 || fstat(file->fd, &node) != 0)
        return error->class == ERROR_NONE &&
               FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot send receipts to %s", file->name);
    file->needs_flush = S_ISREG(node.st_mode);
    return true;
}

bool receipt_file_add(const struct receipt_file *file, struct receipt_line line,
                      const struct worker *worker, struct error *error)
{
    for (const char *rest = line.text; file->fd >= 0 && *rest;) {
        struct pollfd room = {.fd = file->fd, .events = POLLOUT};
        int ready = poll(&room, 1, POLL_MS);
        ssize_t put = ready > 0 ? write(file->fd, rest, strlen(rest)) : ready;
        if (put > 0)
            rest += put;
        else if (put < 0 && errno != EINTR && errno != EAGAIN)
            return FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot send a receipt to %s",
                              file->name);
        else if (worker ? worker_stopping(worker) : interrupt_pending() != 0)
            break;
    }
    return true;
}

bool receipt_file_flush(const struct receipt_file *file, struct error *error)
{
    return fdatasync(file->fd) == 0 ||
           FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot flush the receipts in %s", file->name);
}
