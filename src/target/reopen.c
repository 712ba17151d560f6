#include "target/reopen.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "platform/node.h"
#include "target/device_calls.h"

int target_reopen(const struct target *target, bool cached, enum write_sync write_sync,
                  struct error *error)
{
    static const int sync_flags[] = {[WRITE_SYNC_DATA] = O_DSYNC, [WRITE_SYNC_FILE] = O_SYNC};
    const char *path = target->facts.path;
    struct stat node;
    if (fstat(target->fd, &node) != 0) {
        error_set(error, ERROR_REFUSED, errno, "cannot open %s again", path);
        return -1;
    }
    int flags = (target->writable ? O_RDWR : O_RDONLY) | sync_flags[write_sync];
    int fd = target->scratch ? node_open_nameless(target->fd, flags, &node, error)
                             : device_open(target, flags, &node, NULL, error);
    if (fd < 0 || cached || !target->direct || S_ISCHR(node.st_mode) || node_go_direct(fd))
        return fd;
    error_set(error, ERROR_REFUSED, errno, "cannot do direct I/O on %s", path);
    close(fd);
    return -1;
}
