#include "process/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "process/interrupt.h"
#include "process/process.h"
#include "result/facts.h"

#define POLL_MS 100
#define REAP_NS (200 * NS_PER_MS)

static bool find_in(const char *directories, const char *name, char path[PATH_LIMIT])
{
    while (directories && *directories) {
        size_t length = strcspn(directories, ":");
        if (directories[0] == '/' &&
            text_format(path, PATH_LIMIT, "%.*s/%s", (int)length, directories, name) &&
            access(path, X_OK) == 0)
            return true;
        directories += length + (directories[length] == ':');
    }
    return false;
}

static void become(const char *path, const char *const *argv, int output)
{
    char *const *arguments;
    memcpy(&arguments, &argv, sizeof arguments); /* execv() changes nothing, despite its type */
    process_die_with_parent();
    int kept = fcntl(output, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR);
    if (kept >= 0 && null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0 &&
        dup2(kept, STDOUT_FILENO) >= 0)
        execv(path, arguments);
    _exit(127);
}

static bool collect(const char *name, int input, uint64_t limit_ns, struct buffer *output,
                    struct error *error)
{
    for (uint64_t start = clock_now(); clock_now() - start < limit_ns;) {
        if (!interrupt_check(error))
            return false;
        struct pollfd ready = {.fd = input, .events = POLLIN};
        char chunk[4096];
        int found = poll(&ready, 1, POLL_MS);
        if (found == 0)
            continue;
        ssize_t count = found > 0 ? read(input, chunk, sizeof chunk) : -1;
        if (count == 0)
            return true;
        if (count < 0 && errno != EINTR)
            return FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot read from %s", name);
        if (count > 0)
            buffer_add_bytes(output, chunk, (size_t)count);
        if (output->length > COMMAND_MOST_OUTPUT)
            return FAIL(error, ERROR_FAILED, "%s printed more than %s", name,
                        size_label(COMMAND_MOST_OUTPUT).text);
    }
    return FAIL(error, ERROR_FAILED, "%s did not answer in %s", name,
                duration_label(limit_ns).text);
}

/* One that is stuck in a disk cannot be waited for. */
static void dismiss(pid_t pid)
{
    kill(pid, SIGKILL);
    for (uint64_t start = clock_now();
         waitpid(pid, NULL, WNOHANG) == 0 && clock_now() - start < REAP_NS;)
        clock_sleep(NS_PER_MS / 4);
}

bool command_capture(const char *const *argv, uint64_t limit_ns, struct buffer *output,
                     struct error *error)
{
    char path[PATH_LIMIT];
    if (!find_in(getenv("PATH"), argv[0], path) &&
        !find_in("/usr/local/sbin:/usr/sbin:/sbin:/usr/pkg/sbin", argv[0], path)) {
        error_set(error, ERROR_FAILED, 0, "%s is not installed", argv[0]);
        return false;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot make a pipe for %s", argv[0]);
    pid_t pid = fork();
    if (pid == 0)
        become(path, argv, ends[1]);
    bool ok = pid > 0 || FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot start %s", argv[0]);
    close(ends[1]);
    ok = ok && collect(argv[0], ends[0], limit_ns, output, error);
    close(ends[0]);
    if (pid > 0)
        dismiss(pid);
    return ok;
}
