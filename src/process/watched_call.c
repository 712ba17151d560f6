#include "process/watched_call.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/terms.h"
#include "base/units.h"
#include "process/cleanup.h"
#include "process/interrupt.h"
#include "process/process.h"

/* A call may wait a second for udev to let go, and is many system calls. */
#define ALLOWANCE_NS (2 * NS_PER_S)

struct answer {
    bool given, ok;
    struct error error;
    char state[];
};

struct exchange {
    const struct watched_call *call;
    struct answer *answer; /* in shared memory */
    int sockets[2];
};

/* Sends *fd, or receives it. */
static bool pass_descriptor(int socket, int *fd, bool send)
{
    _Alignas(struct cmsghdr) char control[64] = {0};
    char byte = 0;
    struct iovec part = {&byte, 1};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(sizeof *fd)};
    struct cmsghdr *header = (void *)control;
    if (send) {
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof *fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), fd, sizeof *fd);
        return sendmsg(socket, &message, 0) == 1;
    }
    *fd = -1;
    if (recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != 1)
        return false;
    errno = EMFILE;
    if (message.msg_flags & MSG_CTRUNC)
        return false;
    memcpy(fd, CMSG_DATA(header), sizeof *fd);
    return true;
}

static bool cannot_call(const struct watched_call *call, int code, struct error *error)
{
    return FAIL_ERRNO(error, ERROR_REFUSED, code, "%s: cannot run a worker %s", call->name,
                      call->purpose);
}

static void make_call(const void *context, atomic_uint *steps)
{
    const struct exchange *exchange = context;
    const struct watched_call *call = exchange->call;
    struct answer *answer = exchange->answer;
    (void)steps;
    process_die_with_parent();
    answer->ok = call->run(call->state, &answer->error);
    if (call->fd && *call->fd >= 0 && !pass_descriptor(exchange->sockets[0], call->fd, true)) {
        answer->ok = cannot_call(call, errno, &answer->error);
        *call->fd = -1;
    }
    memcpy(answer->state, call->state, call->size);
    answer->given = true;
}

static bool give_up(const struct watched_call *call, pid_t worker, struct error *error)
{
    kill(worker, SIGKILL);
    if (call->hung)
        *call->hung = true;
    return interrupt_check(error) &&
           FAIL(error, ERROR_FAILED,
                "%s is hung: rawio has waited over %s %s; see the kernel's log%s", call->name,
                duration_label(call->stall_ns).text, call->purpose, term(TERM_OR_RAISE_STALL));
}

static bool await_answer(const struct exchange *exchange, struct error *error)
{
    const struct watched_call *call = exchange->call;
    const struct answer *answer = exchange->answer;
    struct cleanup worker;
    struct error failure = {0};
    if (!cleanup_start(&worker, make_call, exchange, &failure))
        return cannot_call(call, failure.code, error);
    if (!cleanup_release(&worker, call->stall_ns + ALLOWANCE_NS))
        return give_up(call, worker.pid, error);
    if (!answer->given)
        return FAIL(error, ERROR_FAILED, "%s: the worker that was %s died", call->name,
                    call->purpose);
    memcpy(call->state, answer->state, call->size);
    if (call->fd && *call->fd >= 0 && !pass_descriptor(exchange->sockets[1], call->fd, false))
        return cannot_call(call, errno, error);
    if (!answer->ok)
        *error = answer->error;
    return answer->ok;
}

bool watched_call(const struct watched_call *call, struct error *error)
{
    size_t size = sizeof(struct answer) + call->size;
    struct exchange exchange = {call, process_map_shared(size, error), {-1, -1}};
    if (!exchange.answer)
        return false;
    bool ok = !call->fd || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, exchange.sockets) == 0
                  ? await_answer(&exchange, error)
                  : cannot_call(call, errno, error);
    if (exchange.sockets[0] >= 0) {
        close(exchange.sockets[0]);
        close(exchange.sockets[1]);
    }
    process_unmap(exchange.answer, size);
    return ok;
}
