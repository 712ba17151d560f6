/* NetBSD's raw nodes, such as /dev/rwd0d: their geometry and identity, and discarding. */
#include "platform/bsd.h"

#ifdef __NetBSD__
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include <sys/ataio.h>
#include <sys/disk.h>
#include <sys/drvctlio.h>
#include <sys/ioctl.h>
#include <sys/scsiio.h>
#include <unistd.h>

#include "platform/netbsd/members.h"

#define COMMAND_TIME_LIMIT_MS 10000
#define NVME_CONTROLLER_LIMIT 64
#define NAMESPACE_LIMIT 128

enum target_kind platform_device_kind(const struct stat *node, char *instead, size_t size)
{
    struct disk_name name;
    bool is_disk = S_ISCHR(node->st_mode) && disk_numbered(node->st_rdev, S_IFCHR, &name);
    return is_disk ? TARGET_CHARACTER : bsd_other_kind(node, instead, size);
}

/* A drive's strings are padded with spaces, and ATA's have each pair of bytes swapped. */
static void copy_field(char *to, size_t size, const char *from, size_t length, size_t swap)
{
    char text[256] = "";
    for (size_t i = 0; i < length; i++)
        text[i] = from[i ^ swap];
    for (size_t end = strlen(text); end > 0 && text[end - 1] == ' '; end--)
        text[end - 1] = '\0';
    text_copy(to, size, text + strspn(text, " "));
}

/* Word 106, if its top bits are 011, gives the logical sectors in a physical one as a power of 2.
 */
static unsigned ata_sector_shift(const char page[512])
{
    return (page[213] & 0xe0) == 0x60 ? (unsigned)(page[212] & 0xf) : 0;
}

static void identify_ata(int fd, struct target_facts *facts)
{
    enum { IDENTIFY_DEVICE = 0xec };
    _Alignas(uint16_t) char page[512] = "";
    atareq_t request = {.flags = ATACMD_READ,
                        .command = IDENTIFY_DEVICE,
                        .databuf = page,
                        .datalen = sizeof page,
                        .timeout = COMMAND_TIME_LIMIT_MS};
    if (ioctl(fd, ATAIOCCOMMAND, &request) != 0 || request.retsts != ATACMD_OK)
        return;
    copy_field(facts->serial, sizeof facts->serial, page + 20, 20, 1);
    copy_field(facts->firmware, sizeof facts->firmware, page + 46, 8, 1);
    copy_field(facts->model, sizeof facts->model, page + 54, 40, 1);
    facts->physical_block = facts->logical_block << ata_sector_shift(page);
}

static bool inquire(int fd, unsigned char vital_page, char answer[128])
{
    enum { INQUIRY = 0x12 };
    scsireq_t request = {.flags = SCCMD_READ,
                         .timeout = COMMAND_TIME_LIMIT_MS,
                         .cmd = {INQUIRY, vital_page != 0, vital_page, 0, 128},
                         .cmdlen = 6,
                         .databuf = memset(answer, 0, 128),
                         .datalen = 128,
                         .senselen = SENSEBUFLEN};
    return ioctl(fd, SCIOCCOMMAND, &request) == 0 && request.retsts == SCCMD_OK;
}

static void identify_scsi(int fd, struct target_facts *facts)
{
    enum { SERIAL_PAGE = 0x80 };
    char answer[128];
    if (inquire(fd, 0, answer)) {
        copy_field(facts->model, sizeof facts->model, answer + 8, 24, 0);
        copy_field(facts->firmware, sizeof facts->firmware, answer + 32, 4, 0);
    }
    if (inquire(fd, SERIAL_PAGE, answer))
        copy_field(facts->serial, sizeof facts->serial, answer + 4,
                   MIN((unsigned char)answer[3], sizeof answer - 4), 0);
}

/* An NVMe namespace is an ld disk, and only its parent's node gives SMART data. */
static void find_controller(const struct disk_name *name, struct target_facts *facts)
{
    char children[NAMESPACE_LIMIT][16];
    int fd = open("/dev/drvctl", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    for (int unit = 0; unit < NVME_CONTROLLER_LIMIT; unit++) {
        struct devlistargs list = {.l_childname = children, .l_children = NAMESPACE_LIMIT};
        TEXT_FORMAT(list.l_devname, "nvme%d", unit);
        if (ioctl(fd, DRVLISTDEV, &list) != 0)
            continue;
        for (size_t i = 0; i < MIN(list.l_children, NAMESPACE_LIMIT); i++)
            if (text_equal(children[i], name->unit))
                TEXT_FORMAT(facts->controller, "/dev/%s", list.l_devname);
    }
    close(fd);
}

bool platform_describe_device(int *device_fd, const struct stat *node, struct target_facts *facts,
                              uint32_t *nvme_namespace, struct error *error)
{
    *nvme_namespace = 0;
    struct disk_name name;
    struct disk_sectoralign alignment;
    struct disk_location location;
    int fd = *device_fd, cache;
    disk_numbered(node->st_rdev, S_IFCHR, &name);
    if (!bsd_geometry(fd, facts, error))
        return false;
    if (!disk_locate(fd, &name, &location))
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot find where %s lies on its disk",
                          facts->path);
    facts->size_bytes = location.size;
    members_describe(&location, facts);
    facts->physical_block = ioctl(fd, DIOCGSECTORALIGN, &alignment) == 0
                                ? facts->logical_block * alignment.dsa_alignment
                                : 0;
    facts->max_trim = UINT64_MAX; /* only trying tells */
    if (ioctl(fd, DIOCGCACHE, &cache) == 0)
        TEXT_COPY(facts->write_cache, cache & DKCACHE_WRITE ? "write back" : "write through");
    if (text_equal(name.driver, "wd"))
        identify_ata(fd, facts);
    else if (text_equal(name.driver, "sd"))
        identify_scsi(fd, facts);
    else if (text_equal(name.driver, "ld"))
        find_controller(&name, facts);
    else if (text_equal(name.driver, "md"))
        TEXT_COPY(facts->memory, "the disk is a RAM disk");
    return true;
}

int32_t platform_trim(int fd, const struct target_facts *facts, uint32_t nvme_namespace,
                      uint64_t offset, uint64_t length)
{
    (void)facts, (void)nvme_namespace;
    if (fdiscard(fd, (off_t)offset, (off_t)length) == 0)
        return 0;
    return errno == ENODEV ? -EOPNOTSUPP : -errno;
}
#endif
