#include <signal.h>

#include "check.h"
#include "process/interrupt.h"

/* NetBSD drops a SIGCONT that has the default action, even while it is blocked. */
static void a_continue_has_a_handler(void)
{
    struct sigaction action = {0};
    CHECK(interrupt_install(&(struct error){0}));
    CHECK(sigaction(SIGCONT, NULL, &action) == 0);
    CHECK(action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN);
}

int main(void)
{
    RUN(a_continue_has_a_handler);
    return check_summary();
}
