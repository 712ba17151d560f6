#include "terminal/interval_log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "platform/files/files.h"
#include "platform/files/safe_path.h"
#include "process/interrupt.h"
#include "report/interval_rows.h"

#define DEFAULT_INTERVAL_NS NS_PER_S
#define MOST_BACKLOG (64 * MIB)
#define LAST_WAIT_MS 100
#define WAITS_FOR_A_READER 20

static struct {
    const char *path;
    bool as_json;
    int fd;
    struct buffer backlog; /* what the reader has not taken yet, from `sent` on */
    size_t sent;
    bool begun;
    struct error error;
} stream;

static bool has_extension(const char *path, const char *wanted)
{
    const char *extension = strrchr(text_base_name(path), '.');
    return extension && strcasecmp(extension, wanted) == 0;
}

static bool is_pipe(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool interval_log_check(const struct request *request, struct error *error)
{
    const char *path = request->log;
    if (!path)
        return !request->interval_ns || FAIL(error, ERROR_USAGE, "--interval needs --log");
    if (text_equal(path, "-") || is_pipe(path))
        return true;
    return file_check_output(path, error) &&
           (has_extension(path, ".csv") || has_extension(path, ".jsonl") ||
            FAIL(error, ERROR_USAGE,
                 "--log %s: the extension names the format, so it must be .csv or .jsonl", path));
}

static void fail(int code)
{
    if (stream.error.class == ERROR_NONE)
        error_set(&stream.error, ERROR_FAILED, code, "the log is not whole: cannot write to %s",
                  text_equal(stream.path, "-") ? "standard output" : stream.path);
}

/* A new file, so that nothing is written through a link. */
static int create_file(const char *path)
{
    int directory_fd = safe_path_open_parent(path, &stream.error);
    if (directory_fd < 0)
        return -1;
    unlinkat(directory_fd, text_base_name(path), 0);
    int fd =
        openat(directory_fd, text_base_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int code = errno;
    close(directory_fd);
    errno = code;
    return fd;
}

/* A named pipe with no reader yet is tried again later. */
static bool open_stream(void)
{
    bool pipe = is_pipe(stream.path);
    if (stream.fd < 0)
        stream.fd = text_equal(stream.path, "-") ? STDOUT_FILENO
                    : pipe ? open(stream.path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)
                           : create_file(stream.path);
    if (stream.fd < 0 && !(pipe && errno == ENXIO))
        fail(errno);
    return stream.fd >= 0;
}

/* A pipe that is ready takes PIPE_BUF bytes without waiting. */
static void send_backlog(int wait_ms)
{
    struct pollfd ready = {.fd = open_stream() ? stream.fd : -1, .events = POLLOUT};
    while (stream.error.class == ERROR_NONE && stream.sent < stream.backlog.length &&
           poll(&ready, 1, wait_ms) > 0) {
        ssize_t written = write(stream.fd, stream.backlog.data + stream.sent,
                                (size_t)min_u64(stream.backlog.length - stream.sent, PIPE_BUF));
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            fail(errno);
        stream.sent += written > 0 ? (size_t)written : 0;
    }
    if (stream.sent == stream.backlog.length || stream.error.class != ERROR_NONE) {
        buffer_free(&stream.backlog);
        stream.sent = 0;
    }
}

static void add_row(const struct interval *interval)
{
    if (stream.error.class != ERROR_NONE)
        return;
    if (!stream.begun && !stream.as_json)
        interval_csv_header(&stream.backlog);
    stream.begun = true;
    (stream.as_json ? interval_json_row : interval_csv_row)(interval, &stream.backlog);
    if (stream.backlog.length > MOST_BACKLOG)
        fail(ENOBUFS);
    send_backlog(0);
}

void interval_log_attach(const struct request *request, struct observer *observer)
{
    if (!request->log)
        return;
    stream.path = request->log;
    stream.fd = -1;
    stream.as_json = has_extension(request->log, ".jsonl") ||
                     (text_equal(request->log, "-") && request->format == FORMAT_JSON);
    observer->interval = add_row;
    observer->interval_ns = request->interval_ns ? request->interval_ns : DEFAULT_INTERVAL_NS;
}

bool interval_log_close(struct error *error)
{
    /* A reader waits in open() even for a log with no rows. */
    if (stream.path && is_pipe(stream.path))
        open_stream();
    for (unsigned waits = 0; stream.backlog.length > 0 && !interrupt_pending(); waits++) {
        if (stream.fd < 0 && waits == WAITS_FOR_A_READER && stream.error.class == ERROR_NONE)
            error_set(&stream.error, ERROR_FAILED, 0, "the log is lost: nothing read the pipe %s",
                      stream.path);
        send_backlog(LAST_WAIT_MS);
    }
    if (stream.backlog.length > 0)
        fail(EINTR);
    buffer_free(&stream.backlog);
    if (stream.path && stream.fd > STDERR_FILENO && close(stream.fd) != 0)
        fail(errno);
    *error = stream.error;
    error->class = error->class ? ERROR_FAILED : ERROR_NONE;
    return error->class == ERROR_NONE;
}
