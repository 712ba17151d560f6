#include "platform/netbsd/identity.h"

#ifdef __NetBSD__
#include <string.h>
#include <sys/param.h>

#include <sys/ataio.h>
#include <sys/disk.h>
#include <sys/ioctl.h>
#include <sys/scsiio.h>

#include "platform/bsd.h"

#define COMMAND_TIME_LIMIT_MS 10000

static unsigned ata_word(const char page[512], size_t word)
{
    return (unsigned char)page[2 * word] | (unsigned)(unsigned char)page[2 * word + 1] << 8;
}

/* Word 106, if its top bits are 011, gives the logical sectors in a physical one as a power of 2.
 */
static unsigned ata_sector_shift(const char page[512])
{
    return (page[213] & 0xe0) == 0x60 ? (unsigned)(page[212] & 0xf) : 0;
}

static void identify_ata(int fd, struct target_facts *facts, struct disk_link *link)
{
    enum { IDENTIFY_DEVICE = 0xec, SATA_ABILITIES = 76, SATA_STATUS = 77 };
    _Alignas(uint16_t) char page[512] = "";
    atareq_t request = {.flags = ATACMD_READ,
                        .command = IDENTIFY_DEVICE,
                        .databuf = page,
                        .datalen = sizeof page,
                        .timeout = COMMAND_TIME_LIMIT_MS};
    if (ioctl(fd, ATAIOCCOMMAND, &request) != 0 || request.retsts != ATACMD_OK)
        return;
    bsd_copy_field(facts->serial, sizeof facts->serial, page + 20, 20, true);
    bsd_copy_field(facts->firmware, sizeof facts->firmware, page + 46, 8, true);
    bsd_copy_field(facts->model, sizeof facts->model, page + 54, 40, true);
    facts->physical_block = facts->logical_block << ata_sector_shift(page);
    bsd_sata_link(link, ata_word(page, SATA_STATUS) >> 1 & 7, ata_word(page, SATA_ABILITIES));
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
        bsd_copy_field(facts->model, sizeof facts->model, answer + 8, 24, false);
        bsd_copy_field(facts->firmware, sizeof facts->firmware, answer + 32, 4, false);
    }
    if (inquire(fd, SERIAL_PAGE, answer))
        bsd_copy_field(facts->serial, sizeof facts->serial, answer + 4,
                       MIN((unsigned char)answer[3], sizeof answer - 4), false);
}

void identity_read(int fd, const struct disk_name *name, struct target_facts *facts,
                   struct disk_link *link)
{
    int cache;
    if (ioctl(fd, DIOCGCACHE, &cache) == 0)
        TEXT_COPY(facts->write_cache, cache & DKCACHE_WRITE ? "write back" : "write through");
    if (text_equal(name->driver, "wd"))
        identify_ata(fd, facts, link);
    else if (text_equal(name->driver, "sd"))
        identify_scsi(fd, facts);
}
#endif
