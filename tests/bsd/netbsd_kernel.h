/* As much of NetBSD's interface as rawio uses. The cross build holds rawio to the real headers. */
#ifndef RAWIO_TESTS_BSD_NETBSD_KERNEL_H
#define RAWIO_TESTS_BSD_NETBSD_KERNEL_H

#include <sched.h>

#include "stand_in.h"

#define __NetBSD__ 1 /* NOLINT: the compiler's name for it */
#undef SEEK_DATA

/* There the name leads to a stub that returns at once. Here a call of that does not link. */
#define sched_yield yield_that_does_nothing
int sched_yield(void);

int devname_r(dev_t number, mode_t type, char *name, size_t size);
unsigned getdevmajor(const char *driver, mode_t type);
int fdiscard(int fd, off_t offset, off_t length);

enum {
    DIOCGSECTORSIZE = 1,
    DIOCGMEDIASIZE,
    DIOCGDINFO,
    DIOCLWEDGES,
    DIOCCACHESYNC,
    DIOCGCACHE,
    DIOCGSECTORALIGN,
    SCIOCCOMMAND,
    ATAIOCCOMMAND,
    DIOCGWEDGEINFO,
    DRVLISTDEV,
    CGDIOCGET,
    RAIDFRAME_GET_INFO,
    RAIDFRAME_GET_COMPONENT_LABEL,
    RAIDFRAME_CHECK_RECON_STATUS,
    RAIDFRAME_CHECK_PARITYREWRITE_STATUS,
    VNDIOCGET
};

/* sys/disklabel.h, as on amd64 */
enum { MAXPARTITIONS = 16, RAW_PART = 3, LABELSECTOR = 1 };
#define DISKUNIT(number) (minor(number) / MAXPARTITIONS)
#define DISKPART(number) (minor(number) % MAXPARTITIONS)

struct partition {
    uint32_t p_size, p_offset;
};

struct disklabel {
    uint32_t d_secsize;
    struct partition d_partitions[MAXPARTITIONS];
};

/* sys/disk.h and sys/dkio.h */
#define DKCACHE_WRITE 2

struct disk_sectoralign {
    uint32_t dsa_alignment;
};

struct dkwedge_info {
    char dkw_devname[16], dkw_parent[16];
    int64_t dkw_offset;
};

struct dkwedge_list {
    void *dkwl_buf;
    size_t dkwl_bufsize;
    unsigned dkwl_nwedges, dkwl_ncopied;
};

/* sys/ataio.h and sys/scsiio.h */
enum { ATACMD_READ = 1, ATACMD_OK = 0, SCCMD_READ = 1, SCCMD_OK = 0, SENSEBUFLEN = 48 };

typedef struct {
    unsigned long flags, datalen;
    unsigned char command, retsts;
    char *databuf;
    int timeout;
} atareq_t;

typedef struct {
    unsigned long flags, timeout, datalen;
    unsigned char cmd[16], cmdlen, senselen, retsts;
    char *databuf;
} scsireq_t;

/* sys/drvctlio.h */
struct devlistargs {
    char l_devname[16];
    char (*l_childname)[16];
    size_t l_children;
};

/* dev/ccdvar.h, dev/cgdvar.h and dev/raidframe/raidframevar.h */
#define CCDF_UNIFORM 2

struct ccddiskinfo {
    int ccd_ileave, ccd_flags;
    unsigned ccd_ndisks;
};

struct cgd_user {
    int cgu_unit, cgu_keylen;
    dev_t cgu_dev;
};

enum { rf_ds_optimal, rf_ds_failed, rf_ds_reconstructing, rf_ds_spared = 4, rf_ds_used_spare = 6 };

typedef struct {
    int column, sectPerSU, parityConfig, blockSize;
} RF_ComponentLabel_t;

typedef struct {
    int ndevs, nspares;
    struct {
        char devname[56];
        int status;
    } devs[8], spares[8];
} RF_DeviceConfig_t;

/* sys/iostat.h and sys/sysctl.h */
enum { CTL_HW = 6, HW_IOSTATS = 9, IOSTATNAMELEN = 36 };

struct io_sysctl {
    char name[IOSTATNAMELEN];
    uint32_t time_sec, time_usec, waitsum_sec, waitsum_usec, busysum_sec, busysum_usec;
    uint64_t rxfer, rbytes, wxfer, wbytes;
};

/* dev/vndvar.h and sys/swap.h */
struct vnd_user {
    int vnu_unit;
    dev_t vnu_dev;
    ino_t vnu_ino;
};

enum { SWAP_NSWAP = 3, SWAP_STATS = 10 };

struct swapent {
    char se_path[1025];
};

int swapctl(int command, void *argument, int count);

/* sys/statvfs.h */
#define statvfs netbsd_statvfs
#define fstatvfs netbsd_fstatvfs

struct statvfs {
    unsigned long f_flag, f_frsize;
    uint64_t f_blocks, f_bavail, f_files, f_ffree;
    char f_fstypename[32], f_mntonname[1024], f_mntfromname[1024];
};

int fstatvfs(int fd, struct statvfs *system);
int getmntinfo(struct statvfs **mounts, int mode);

#endif
