#include "platform/volume.h"

#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/vfs.h>
#endif

#include "base/arith.h"

static bool is_fat(int fd)
{
#ifdef __linux__
    enum { MSDOS_MAGIC = 0x4d44 };
    struct statfs status;
    return fstatfs(fd, &status) == 0 && status.f_type == MSDOS_MAGIC;
#else
    return fpathconf(fd, _PC_FILESIZEBITS) == 32;
#endif
}

bool volume_room(int fd, struct volume_room *room)
{
    struct statvfs status;
    struct rlimit limit;
    if (fstatvfs(fd, &status) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return false;
    /* FreeBSD counts below zero once the reserve is in use. */
    uint64_t blocks = (int64_t)status.f_bavail < 0 ? 0 : status.f_bavail;
    *room = (struct volume_room){
        .bytes = status.f_blocks ? blocks * status.f_frsize : UINT64_MAX,
        .inodes = status.f_files ? status.f_ffree : UINT64_MAX,
        .largest_file = limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX : (uint64_t)limit.rlim_cur,
        .larger_file = "raise ulimit -f or",
        /* NFS gives its transfer size here, which is not what a small file takes. */
        .block = max_u64(1, min_u64(status.f_frsize, 4096)),
        .read_only = status.f_flag & ST_RDONLY,
    };
    if (room->largest_file > UINT32_MAX && is_fat(fd)) {
        room->largest_file = UINT32_MAX;
        room->larger_file = "FAT holds no larger file, so";
    }
    return true;
}

bool volume_flush(int fd)
{
#ifdef __linux__
    return syncfs(fd) == 0;
#else
    sync();
    return fsync(fd) == 0;
#endif
}
