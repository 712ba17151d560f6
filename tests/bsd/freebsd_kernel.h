/* As much of FreeBSD's interface as rawio uses. The cross build holds rawio to the real headers. */
#ifndef RAWIO_TESTS_BSD_FREEBSD_KERNEL_H
#define RAWIO_TESTS_BSD_FREEBSD_KERNEL_H

#include <aio.h>
#include <sched.h>

#include "stand_in.h"

#define __FreeBSD__ 14 /* NOLINT: the compiler's name for it */

#define SPECNAMELEN 255
char *devname_r(dev_t number, mode_t type, char *name, int size);
#define getprogname() program_invocation_short_name

/* sys/disk.h */
enum {
    DIOCGSECTORSIZE = 1,
    DIOCGMEDIASIZE,
    DIOCGFLUSH,
    DIOCZONECMD,
    DIOCGDELETE,
    DIOCGSTRIPESIZE,
    DIOCGSTRIPEOFFSET,
    DIOCGATTR,
    NVME_GET_NSID
};
enum { DISK_IDENT_SIZE = 256, DISK_ZONE_GET_PARAMS = 5 };
enum { DISK_ZONE_MODE_HOST_AWARE = 1, DISK_ZONE_MODE_HOST_MANAGED = 4 };

struct diocgattr_arg {
    char name[64];
    int len;
    union {
        char str[DISK_IDENT_SIZE];
        int i;
    } value;
};

struct disk_zone_args {
    uint8_t zone_cmd;
    union {
        struct {
            uint32_t zone_mode;
        } disk_params;
    } zone_params;
};

/* dev/nvme/nvme.h */
struct nvme_get_nsid {
    char cdev[SPECNAMELEN + 1];
    uint32_t nsid;
};

/* sys/mount.h */
#define MNT_LOCAL 0x1000
#define fstatfs freebsd_fstatfs

struct statfs {
    uint64_t f_flags;
    char f_fstypename[16], f_mntfromname[1024], f_mntonname[1024];
};

int fstatfs(int fd, struct statfs *system);
int getmntinfo(struct statfs **mounts, int mode);

/* sys/sysctl.h, sys/user.h and vm/vm_param.h */
enum { CTL_MAXNAME = 24, CTL_KERN = 1, KERN_PROC = 14, KERN_PROC_PROC = 8 };
enum { KERN_PROC_FILEDESC = 33, KF_TYPE_VNODE = 1, KF_FLAG_WRITE = 2 };

struct xswdev {
    dev_t xsw_dev;
};

struct kinfo_proc {
    pid_t ki_pid;
    char ki_comm[20];
};

struct kinfo_file {
    int kf_structsize, kf_type, kf_flags;
    union {
        struct {
            uint64_t kf_file_fsid, kf_file_fileid;
        } kf_file;
    } kf_un;
    char kf_path[1024];
};

int sysctlnametomib(const char *name, int *numbers, size_t *depth);
int sysctl(const int *name, unsigned depth, void *buffer, size_t *size, const void *new,
           size_t new_size);

/* sys/cpuset.h */
typedef cpu_set_t cpuset_t;
#define cpuset_setaffinity(level, which, id, size, set) sched_setaffinity(0, size, set)

/* aio.h */
#define aio_read freebsd_aio_read
#define aio_write freebsd_aio_write
int aio_read(struct aiocb *block);
int aio_write(struct aiocb *block);
ssize_t aio_waitcomplete(struct aiocb **block, struct timespec *timeout);

#endif
