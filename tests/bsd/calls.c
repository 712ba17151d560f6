/*
 * The calls that Linux has too, which the linker sends here. Under /dev there are only the
 * machine's nodes, each backed by a plain file, so no device of the host can be reached.
 */
#include "stand_in.h"

#include <stdarg.h>
#include <sys/socket.h>

#define DESCRIPTOR_LIMIT 1024

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names */
int __real_open64(const char *path, int flags, ...);
int __real_close(int fd);
ssize_t __real_recvmsg(int socket, struct msghdr *message, int flags);
int __real_stat64(const char *path, struct stat *status);
int __real_fstat64(int fd, struct stat *status);
int __real_fcntl64(int fd, int command, ...);
int __real_faccessat(int directory, const char *path, int mode, int flags);
ssize_t __real_pread64(int fd, void *buffer, size_t length, off_t offset);
ssize_t __real_pwrite64(int fd, const void *buffer, size_t length, off_t offset);

static struct {
    struct node *node;
    bool writes;
} descriptors[DESCRIPTOR_LIMIT];

static pid_t first_process;

__attribute__((constructor)) static void note_first_process(void)
{
    first_process = getpid();
}

struct node *node_at(int fd)
{
    return fd >= 0 && fd < DESCRIPTOR_LIMIT ? descriptors[fd].node : NULL;
}

static const char *name_under_dev(const char *path)
{
    bool sink = strcmp(path, "/dev/null") == 0 || strcmp(path, "/dev/zero") == 0;
    return strncmp(path, "/dev/", 5) == 0 && !sink ? path + 5 : NULL;
}

static int describe(const struct node *node, struct stat *status)
{
    if (!node)
        return failure(ENOENT);
    *status = (struct stat){.st_mode = (*setting(node, "block") ? S_IFBLK : S_IFCHR) | 0640,
                            .st_rdev = node_number(node),
                            .st_ino = (ino_t)(node - nodes())};
    return 0;
}

int __wrap_stat64(const char *path, struct stat *status)
{
    const char *name = name_under_dev(path);
    return name ? describe(node_named(name), status) : __real_stat64(path, status);
}

int __wrap_fstat64(int fd, struct stat *status)
{
    return node_at(fd) ? describe(node_at(fd), status) : __real_fstat64(fd, status);
}

int __wrap_faccessat(int directory, const char *path, int mode, int flags)
{
    return name_under_dev(path) ? 0 : __real_faccessat(directory, path, mode, flags);
}

static void hold(int fd)
{
    off_t index = lseek(fd, 0, SEEK_CUR);
    if (index <= 0)
        return;
    struct node *node = descriptors[fd].node = nodes() + index;
    descriptors[fd].writes = (__real_fcntl64(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
    node->readers++;
    node->writers += descriptors[fd].writes;
}

/* rawio makes files only through openat(), so there is no mode to pass on. */
int __wrap_open64(const char *path, int flags, ...)
{
    char image[PATH_MAX];
    if (!name_under_dev(path))
        return __real_open64(path, flags, 0600);
    struct node *node = node_named(name_under_dev(path));
    int code = node ? kernel_open(node, flags) : ENOENT;
    if (code != 0)
        return failure(code);
    may_hang((flags & O_ACCMODE) == O_RDONLY ? "open" : "open-to-write");
    node_image(node, image);
    int fd = __real_open64(image, flags & (O_ACCMODE | O_CLOEXEC));
    if (fd < 0 || fd >= DESCRIPTOR_LIMIT)
        abort();
    /* The position, which rawio never uses, names the node to a process that is sent this. */
    lseek(fd, node - nodes(), SEEK_SET);
    hold(fd);
    record(node, descriptors[fd].writes ? "open-to-write" : "open");
    return fd;
}

ssize_t __wrap_recvmsg(int socket, struct msghdr *message, int flags)
{
    ssize_t length = __real_recvmsg(socket, message, flags);
    if (length > 0 && CMSG_FIRSTHDR(message))
        hold(*(int *)CMSG_DATA(CMSG_FIRSTHDR(message)));
    return length;
}

int __wrap_close(int fd)
{
    struct node *node = node_at(fd);
    if (node) {
        /* Any close but the first process's may be the last, which reaches the disk. */
        if (descriptors[fd].writes && getpid() != first_process)
            may_hang("close");
        node->readers--;
        node->writers -= descriptors[fd].writes;
        descriptors[fd].node = NULL;
    }
    return __real_close(fd);
}

/* A disk's driver does not know the ioctl that F_SETFL becomes. */
int __wrap_fcntl64(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (node_at(fd) && command == F_SETFL)
        return failure(ENOTTY);
    return __real_fcntl64(fd, command, argument);
}

int __wrap_ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    int code = node_at(fd) ? kernel_ioctl(fd, node_at(fd), request, argument) : ENOTTY;
    return code ? failure(code) : 0;
}

/* A raw disk moves whole sectors only, and does not grow. */
static int check_transfer(const struct node *node, bool write, off_t offset, size_t length)
{
    off_t sector = setting_number(node, "sector", 512);
    if (offset % sector != 0 || (off_t)length % sector != 0 ||
        offset + (off_t)length > node_size(node))
        return EINVAL;
    return kernel_transfer(node, write, offset, length);
}

ssize_t __wrap_pread64(int fd, void *buffer, size_t length, off_t offset)
{
    int code = node_at(fd) ? check_transfer(node_at(fd), false, offset, length) : 0;
    return code ? failure(code) : __real_pread64(fd, buffer, length, offset);
}

ssize_t __wrap_pwrite64(int fd, const void *buffer, size_t length, off_t offset)
{
    int code = node_at(fd) ? check_transfer(node_at(fd), true, offset, length) : 0;
    return code ? failure(code) : __real_pwrite64(fd, buffer, length, offset);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

int node_trim(int fd, off_t offset, off_t length)
{
    return fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, length) ? errno : 0;
}

char *devname(dev_t number, mode_t type)
{
    static char unknown[] = "#C:0:0x0";
    struct node *node = node_numbered(number, type);
    return node ? node->name : unknown;
}
