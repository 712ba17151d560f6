/* The simulated disk's server, started by simdisk.py. It runs until its standard input closes. */
#include "simdisk.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

struct disk disk;

static void serve(struct fuse_session *session)
{
    struct pollfd sources[] = {{.fd = fuse_session_fd(session), .events = POLLIN},
                               {.fd = STDIN_FILENO, .events = POLLIN}};
    struct fuse_buf buffer = {0};

    for (;;) {
        double idle = queue_run();
        /* The kernel lets a wait overrun by a thousandth, so long ones go in steps. */
        struct timespec timeout = {.tv_nsec = (long)((idle < 0.1 ? idle : 0.1) * 1e9)};

        if (ppoll(sources, 2, &timeout, NULL) < 0 && errno != EINTR)
            die("simdisk: ppoll");
        if (sources[1].revents && !control_serve())
            break;
        if (!sources[0].revents)
            continue;
        int received = fuse_session_receive_buf(session, &buffer);
        if (received > 0)
            fuse_session_process_buf(session, &buffer);
        else if (received != -EAGAIN && received != -EINTR)
            break;
    }
    free(buffer.mem);
}

int main(int argc, char **argv)
{
    if (argc != 7) {
        fputs("usage: simdisk DIRECTORY TRACE SIZE SECTOR FILL VOLATILE\n", stderr);
        return 2;
    }
    disk.size = strtoull(argv[3], NULL, 10);
    disk.sector = strtoull(argv[4], NULL, 10);
    if ((disk.sector != 512 && disk.sector != SECTOR_MAX) || disk.size % disk.sector != 0) {
        fputs("simdisk: the size must be a whole number of 512 or 4096-byte sectors\n", stderr);
        return 2;
    }
    disk.trace = fopen(argv[2], "a");
    if (!disk.trace)
        die(argv[2]);
    media_init((enum fill)strtoul(argv[5], NULL, 10), strtoull(argv[6], NULL, 10));
    timing_init();

    /* A disk keeps time however busy its host is. It works without these, less exactly. */
    (void)prctl(PR_SET_TIMERSLACK, 1UL);
    (void)setpriority(PRIO_PROCESS, 0, -15);
    (void)signal(SIGPIPE, SIG_IGN);

    struct fuse_session *session = files_mount(argv[0], argv[1]);
    if (fcntl(fuse_session_fd(session), F_SETFL, O_NONBLOCK) != 0)
        die("simdisk: fcntl");
    serve(session);
    queue_fail_all();
    fuse_session_destroy(session); /* simdisk-run unmounts, once it has found the loop device */
    return fclose(disk.trace) != 0;
}
