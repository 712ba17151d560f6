#include "process/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "process/process.h"

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};

static atomic_int before_install;
static atomic_int *received = &before_install;

static void remember(int number)
{
    int none = 0;
    atomic_compare_exchange_strong(received, &none, number);
}

static void do_nothing(int number)
{
    (void)number;
}

static bool set_action(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigemptyset(&action.sa_mask);
    return sigaction(number, &action, NULL) == 0;
}

static sigset_t set_of(int number)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    return signals;
}

static void hold(int number)
{
    sigset_t signals = set_of(number);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

static bool take(int number)
{
    sigset_t signals = set_of(number);
    return sigtimedwait(&signals, NULL, &(struct timespec){0}) == number;
}

bool interrupt_install(struct error *error)
{
    atomic_int *shared = process_map_shared(sizeof *shared, error);
    if (!shared)
        return false;
    received = shared;
    /* It still continues the process. NetBSD keeps it pending only if it has a handler. */
    hold(SIGCONT);
    /* A closed pipe or a size limit is then an error to report; an ignored SIGCHLD hides deaths. */
    bool ok = set_action(SIGPIPE, SIG_IGN) && set_action(SIGXFSZ, SIG_IGN) &&
              set_action(SIGCHLD, SIG_DFL) && set_action(SIGCONT, do_nothing);
    for (size_t i = 0; ok && i < COUNT_OF(stopping_signals); i++) {
        struct sigaction old;
        ok = sigaction(stopping_signals[i], NULL, &old) == 0 &&
             (old.sa_handler == SIG_IGN || set_action(stopping_signals[i], remember));
    }
    return ok || FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot set a signal handler");
}

int interrupt_pending(void)
{
    return atomic_load_explicit(received, memory_order_relaxed);
}

bool interrupt_check(struct error *error)
{
    int number = interrupt_pending();
    return number == 0 || FAIL(error, ERROR_FAILED, "interrupted by %s",
                               number == SIGINT    ? "SIGINT"
                               : number == SIGTERM ? "SIGTERM"
                                                   : "SIGHUP");
}

void interrupt_hold_status_requests(void)
{
    hold(SIGUSR1);
    /* Some systems discard an ignored signal even while it is blocked. */
    set_action(SIGUSR1, SIG_DFL);
}

bool interrupt_take_status_request(void)
{
    return take(SIGUSR1);
}

bool interrupt_take_continue(void)
{
    return take(SIGCONT);
}

void interrupt_ignore(void)
{
    for (size_t i = 0; i < COUNT_OF(stopping_signals); i++)
        set_action(stopping_signals[i], SIG_IGN);
}

void interrupt_reraise(void)
{
    int number = interrupt_pending();
    if (number != 0 && set_action(number, SIG_DFL))
        raise(number);
}
