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
    NVME_GET_NSID,
    GEOM_CTL,
    CAMGETPASSTHRU,
    CAMIOCOMMAND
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

/* sys/devicestat.h */
enum { DEVSTAT_NO_DATA, DEVSTAT_READ, DEVSTAT_WRITE, DEVSTAT_FREE, DEVSTAT_NAME_LEN = 16 };

struct bintime {
    time_t sec;
    uint64_t frac;
};

struct devstat {
    char device_name[DEVSTAT_NAME_LEN];
    int unit_number;
    uint64_t bytes[4], operations[4];
    struct bintime duration[4], busy_time;
};

/* geom/geom_ctl.h */
#define PATH_GEOM_CTL "geom.ctl"
enum { GCTL_VERSION = 2, GCTL_PARAM_RD = 1, GCTL_PARAM_WR = 2, GCTL_PARAM_ASCII = 4 };

struct gctl_req_arg {
    unsigned nlen;
    char *name;
    int flag, len;
    void *value;
};

struct gctl_req {
    unsigned version, narg, lerror;
    struct gctl_req_arg *arg;
    char *error;
};

/* cam/cam_ccb.h */
typedef enum { XPT_GDEVLIST, XPT_GDEV_TYPE, XPT_GET_TRAN_SETTINGS } xpt_opcode;
enum { CAM_REQ_CMP = 1, CAM_STATUS_MASK = 0x3f, CTS_TYPE_CURRENT_SETTINGS = 0 };
enum { PROTO_SCSI = 2, PROTO_ATA, XPORT_USB = 5, XPORT_SAS, XPORT_SATA, XPORT_NVME };
enum { CTS_SATA_VALID_REVISION = 4, CTS_NVME_VALID_LINK = 4, CTS_SAS_VALID_SPEED = 0x1000 };

struct ccb_hdr {
    xpt_opcode func_code;
    uint32_t status;
};

struct ccb_getdev {
    struct ccb_hdr ccb_h;
    int protocol;
    struct {
        char revision[4];
    } inq_data;
    struct {
        uint8_t revision[8];
        uint16_t satacapabilities;
    } ident_data;
};

struct ccb_trans_settings_nvme {
    unsigned valid;
    uint8_t lanes, speed, max_lanes, max_speed;
};

struct ccb_trans_settings {
    struct ccb_hdr ccb_h;
    int type, transport;
    union {
        unsigned valid;
        struct {
            unsigned valid, bitrate;
        } sas;
        struct {
            unsigned valid;
            int revision;
        } sata;
        struct ccb_trans_settings_nvme nvme;
    } xport_specific;
};

union ccb {
    struct ccb_hdr ccb_h;
    struct {
        struct ccb_hdr ccb_h;
        char periph_name[16];
        uint32_t unit_number;
    } cgdl;
    struct ccb_getdev cgd;
    struct ccb_trans_settings cts;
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
