/* SIGINT, SIGTERM and SIGHUP, turned into a flag that every forked process can see. */
#ifndef RAWIO_PROCESS_INTERRUPT_H
#define RAWIO_PROCESS_INTERRUPT_H

#include "base/error.h"

/* A signal that was ignored at the start, as under nohup, stays so. Calls are not restarted. */
bool interrupt_install(struct error *error);

/* The signal that came, or 0. */
int interrupt_pending(void);

/* For `if (!interrupt_check(error)) return false;`: fails with ERROR_FAILED once one has come. */
bool interrupt_check(struct error *error);

/* From now on SIGUSR1 interrupts no call, in forked processes too, and waits to be taken. */
void interrupt_hold_status_requests(void);
bool interrupt_take_status_request(void);

/* Whether this process has been continued after a stop, since it last asked. */
bool interrupt_take_continue(void);

/* For a forked worker: the parent decides when it stops. */
void interrupt_ignore(void);

/* Dies of the signal that came, if any, so that a calling shell stops too. */
void interrupt_reraise(void);

#endif
