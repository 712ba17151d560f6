#include "process/cleanup.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "process/interrupt.h"
#include "process/process.h"

#define INTERRUPTED_PATIENCE_NS (5 * NS_PER_S)

static bool await_end_of_file(int fd)
{
    char nothing;
    while (read(fd, &nothing, 1) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static _Noreturn void serve(const int sockets[2], cleanup_task *task, const void *context,
                            atomic_uint *steps)
{
    struct error error;
    interrupt_ignore();
    /* Out of reach of a signal to the process group. */
    setsid();
    if (shutdown(sockets[0], SHUT_WR) != 0 || close(sockets[1]) != 0 ||
        !process_open_standard_streams(true, &error) || !await_end_of_file(sockets[0]))
        _exit(1);
    if (task)
        task(context, steps);
    _exit(0);
}

bool cleanup_start(struct cleanup *cleanup, cleanup_task *task, const void *context,
                   struct error *error)
{
    int sockets[2] = {-1, -1};
    atomic_uint *steps = process_map_shared(sizeof *steps, error);
    if (!steps)
        return false;
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 ? fork() : -1;
    if (pid == 0)
        serve(sockets, task, context, steps);
    int code = errno;
    if (sockets[0] >= 0)
        close(sockets[0]);
    *cleanup = (struct cleanup){pid, sockets[1], steps};
    if (pid > 0) {
        /* Until it has left our process group, a signal to that would kill it too. */
        (void)await_end_of_file(sockets[1]);
        return true;
    }
    if (sockets[1] >= 0)
        close(sockets[1]);
    process_unmap(steps, sizeof *steps);
    return FAIL_ERRNO(error, ERROR_REFUSED, code, "cannot start the process that cleans up");
}

static bool has_ended(pid_t pid)
{
    pid_t found = waitpid(pid, NULL, WNOHANG);
    return found == pid || (found < 0 && errno == ECHILD);
}

bool cleanup_release(struct cleanup *cleanup, uint64_t patience_ns)
{
    if (close(cleanup->release_socket) != 0)
        kill(cleanup->pid, SIGKILL);
    uint64_t start = clock_now(), last_step = start;
    unsigned seen = 0;
    bool ended;
    while (!(ended = has_ended(cleanup->pid))) {
        uint64_t now = clock_now();
        unsigned steps = atomic_load(cleanup->steps);
        if (steps != seen)
            last_step = now;
        seen = steps;
        if (interrupt_pending())
            patience_ns = min_u64(patience_ns, INTERRUPTED_PATIENCE_NS);
        if (now - last_step > patience_ns)
            break;
        clock_sleep(min_u64(50 * NS_PER_MS, 100 * NS_PER_US + (now - start) / 8));
    }
    process_unmap(cleanup->steps, sizeof *cleanup->steps);
    return ended;
}
