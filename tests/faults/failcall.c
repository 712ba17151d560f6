/*
 * Runs a program and makes one of its system calls fail. For Linux on x86-64.
 *
 *     failcall LOG PROCESS CALL NTH ERRNO PROGRAM [ARGUMENT...]
 *
 * Processes are numbered from 0 as they are forked, and each one's uses of a call from 1, so that a
 * call keeps its name however the processes interleave. With NTH 0, nothing fails. The dynamic
 * loader, and any program that the first one runs, are left alone. LOG gets these lines:
 *
 *     call PROCESS CALL STACK    with NTH 0; the stack pointer tells one place from another
 *     struck PATH                what its first argument names, if that is a descriptor
 *     signal N                   a process died of it
 *
 * failcall waits for every process, and exits as the first did.
 */
#include <elf.h>
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OWN_FAILURE = 125, MOST_PROCESSES = 4096, BREAKPOINT = 0xcc, CALL_STOP = SIGTRAP | 0x80 };

static struct process {
    pid_t pid;
    bool inside_call, foreign, struck;
} processes[MOST_PROCESSES];
static long process_count;

static struct {
    long process, call, nth, error;
    long uses; /* of that call by that process, so far */
} victim;
static FILE *log_file;

static void must(bool worked, const char *what)
{
    if (!worked)
        err(OWN_FAILURE, "%s", what);
}

static struct process *process_of(pid_t pid)
{
    for (long i = 0; i < process_count; i++)
        if (processes[i].pid == pid)
            return &processes[i];
    must(process_count < MOST_PROCESSES, "too many processes");
    processes[process_count].pid = pid;
    return &processes[process_count++];
}

static unsigned long entry_point(pid_t pid)
{
    char path[64];
    Elf64_auxv_t item = {0};
    snprintf(path, sizeof(path), "/proc/%d/auxv", pid);
    FILE *file = fopen(path, "r");
    must(file != NULL, path);
    while (item.a_type != AT_ENTRY)
        must(fread(&item, sizeof(item), 1, file) == 1, path);
    fclose(file);
    return item.a_un.a_val;
}

static void wait_for_trap(pid_t pid)
{
    int status;
    must(waitpid(pid, &status, 0) == pid && WIFSTOPPED(status), "starting the program");
}

static void run_past_loader(pid_t pid)
{
    struct user_regs_struct registers;
    unsigned long entry = entry_point(pid);
    long code = ptrace(PTRACE_PEEKTEXT, pid, entry, NULL);
    must(ptrace(PTRACE_POKETEXT, pid, entry, (code & ~0xffL) | BREAKPOINT) == 0, "breakpoint");
    ptrace(PTRACE_CONT, pid, NULL, NULL);
    wait_for_trap(pid);
    ptrace(PTRACE_POKETEXT, pid, entry, code);
    ptrace(PTRACE_GETREGS, pid, NULL, &registers);
    registers.rip = entry;
    ptrace(PTRACE_SETREGS, pid, NULL, &registers);
}

static pid_t start(char **command)
{
    pid_t pid = fork();
    must(pid >= 0, "fork");
    if (pid == 0) {
        must(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0, "ptrace");
        execv(command[0], command);
        must(false, command[0]);
    }
    wait_for_trap(pid);
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    must(ptrace(PTRACE_SETOPTIONS, pid, NULL, options) == 0, "ptrace");
    run_past_loader(pid);
    process_of(pid);
    return pid;
}

static void strike(struct process *process, struct user_regs_struct *registers)
{
    char link[64], path[4096];
    snprintf(link, sizeof(link), "/proc/%d/fd/%d", process->pid, (int)registers->rdi);
    ssize_t length = readlink(link, path, sizeof(path));
    fprintf(log_file, "struck %.*s\n", length > 0 ? (int)length : 0, path);
    process->struck = true;
    /* Linux frees a descriptor even when close fails. */
    if (victim.call != SYS_close) {
        registers->orig_rax = ~0ULL;
        ptrace(PTRACE_SETREGS, process->pid, NULL, registers);
    }
}

static void at_call(struct process *process)
{
    struct user_regs_struct registers;
    process->inside_call = !process->inside_call;
    if (process->foreign || ptrace(PTRACE_GETREGS, process->pid, NULL, &registers) != 0)
        return;
    if (process->inside_call) {
        long index = process - processes, call = (long)registers.orig_rax;
        if (victim.nth == 0)
            fprintf(log_file, "call %ld %ld %llx\n", index, call, registers.rsp);
        else if (call == victim.call && ++victim.uses == victim.nth)
            strike(process, &registers);
    } else if (process->struck) {
        process->struck = false;
        registers.rax = (unsigned long long)-victim.error;
        ptrace(PTRACE_SETREGS, process->pid, NULL, &registers);
    }
}

/* Returns the signal to pass on. */
static long at_stop(struct process *process, int status)
{
    int event = status >> 16;
    unsigned long child;
    if (WSTOPSIG(status) == CALL_STOP)
        at_call(process);
    else if (event == PTRACE_EVENT_EXEC)
        process->foreign = true;
    else if (event != 0 && ptrace(PTRACE_GETEVENTMSG, process->pid, NULL, &child) == 0)
        process_of((pid_t)child)->foreign = process->foreign;
    else if (event == 0 && WSTOPSIG(status) != SIGSTOP)
        return WSTOPSIG(status);
    return 0;
}

/* Stopping at calls is most of a run's cost, so only those that can matter are stopped at. */
static void resume(const struct process *process, long signal_number)
{
    bool awaited =
        process - processes == victim.process && (victim.uses < victim.nth || process->struck);
    ptrace(victim.nth == 0 || awaited ? PTRACE_SYSCALL : PTRACE_CONT, process->pid, NULL,
           signal_number);
}

int main(int argc, char **argv)
{
    if (argc < 7)
        errx(OWN_FAILURE, "usage: failcall LOG PROCESS CALL NTH ERRNO PROGRAM [ARGUMENT...]");
    victim.process = strtol(argv[2], NULL, 10);
    victim.call = strtol(argv[3], NULL, 10);
    victim.nth = strtol(argv[4], NULL, 10);
    victim.error = strtol(argv[5], NULL, 10);
    log_file = fopen(argv[1], "we");
    must(log_file != NULL, argv[1]);

    pid_t first = start(argv + 6), pid;
    int status, outcome = OWN_FAILURE;
    resume(process_of(first), 0);
    while ((pid = waitpid(-1, &status, __WALL)) > 0) {
        if (WIFSTOPPED(status))
            resume(process_of(pid), at_stop(process_of(pid), status));
        else if (WIFSIGNALED(status))
            fprintf(log_file, "signal %d\n", WTERMSIG(status));
        if (pid == first && !WIFSTOPPED(status))
            outcome = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    must(fclose(log_file) == 0, argv[1]);
    return outcome;
}
