#include "platform/freebsd/cam.h"

#ifdef __FreeBSD__
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <cam/cam.h>
#include <cam/cam_ccb.h>
#include <cam/scsi/scsi_pass.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "platform/bsd.h"

/* The disk's pass node, or -1 with errno set. Both nodes refuse an open that is only for reading.
 */
static int open_pass_node(const char *disk)
{
    char path[64];
    size_t letters = strcspn(disk, DIGITS);
    union ccb request = {.cgdl.ccb_h.func_code = XPT_GDEVLIST};
    TEXT_FORMAT(request.cgdl.periph_name, "%.*s", (int)letters, disk);
    request.cgdl.unit_number = (uint32_t)strtoul(disk + letters, NULL, 10);
    int fd = open("/dev/xpt0", O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return -1;
    int code = ioctl(fd, CAMGETPASSTHRU, &request) == 0 ? 0 : errno;
    close(fd);
    TEXT_FORMAT(path, "/dev/pass%u", request.cgdl.unit_number);
    errno = code;
    return code == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
}

static bool ask(int fd, xpt_opcode question, union ccb *request)
{
    request->ccb_h.func_code = question;
    return ioctl(fd, CAMIOCOMMAND, request) == 0 &&
           (request->ccb_h.status & CAM_STATUS_MASK) == CAM_REQ_CMP;
}

static void find_firmware(const struct ccb_getdev *device, struct layer *disk)
{
    if (device->protocol == PROTO_ATA)
        bsd_copy_field(disk->firmware, sizeof disk->firmware,
                       (const char *)device->ident_data.revision,
                       sizeof device->ident_data.revision, false);
    else if (device->protocol == PROTO_SCSI)
        bsd_copy_field(disk->firmware, sizeof disk->firmware, device->inq_data.revision,
                       sizeof device->inq_data.revision, false);
}

/* Up to the second generation a byte takes 10 bits, then 130 for 128, and from the sixth 8. */
static uint64_t name_pcie(unsigned generation, unsigned lanes, char *speed, size_t size)
{
    static const double gigatransfers[] = {0, 2.5, 5, 8, 16, 32, 64};
    if (generation == 0 || generation >= COUNT_OF(gigatransfers) || lanes == 0)
        return 0;
    double bits = generation <= 2 ? 10 : generation <= 5 ? 8.125 : 8;
    text_format(speed, size, "%g GT/s x%u", gigatransfers[generation], lanes);
    return (uint64_t)(gigatransfers[generation] * 1e9 / bits) * lanes;
}

static void find_link(const struct ccb_trans_settings *settings, const struct ccb_getdev *device,
                      struct disk_link *link)
{
    const struct ccb_trans_settings_nvme *pcie = &settings->xport_specific.nvme;
    unsigned valid = settings->xport_specific.valid;
    if (settings->transport == XPORT_SATA && (valid & CTS_SATA_VALID_REVISION)) {
        bsd_sata_link(link, (unsigned)settings->xport_specific.sata.revision,
                      device->ident_data.satacapabilities);
    } else if (settings->transport == XPORT_SAS && (valid & CTS_SAS_VALID_SPEED)) {
        /* The drivers give kB/s, though the header says otherwise. */
        link->kind = LINK_SAS;
        link->bytes_per_s = settings->xport_specific.sas.bitrate * UINT64_C(1000);
        bsd_name_serial_speed(link->bytes_per_s, link->speed, sizeof link->speed);
    } else if (settings->transport == XPORT_NVME && (valid & CTS_NVME_VALID_LINK)) {
        link->kind = LINK_PCIE;
        link->bytes_per_s = name_pcie(pcie->speed, pcie->lanes, link->speed, sizeof link->speed);
        link->most_bytes_per_s =
            name_pcie(pcie->max_speed, pcie->max_lanes, link->most_speed, sizeof link->most_speed);
        if (link->bytes_per_s > 0 && link->bytes_per_s < link->most_bytes_per_s)
            TEXT_COPY(link->held_by, "its slot");
    } else if (settings->transport == XPORT_USB) {
        link->kind = LINK_USB;
    }
}

void cam_describe(struct layer *disk)
{
    union ccb device = {0}, settings = {.cts.type = CTS_TYPE_CURRENT_SETTINGS};
    if (!text_starts_with(disk->name, "ada") && !text_starts_with(disk->name, "da") &&
        !text_starts_with(disk->name, "nda"))
        return;
    int fd = open_pass_node(disk->name);
    if (fd < 0) {
        TEXT_FORMAT(disk->unseen, "its link: %s", strerror(errno));
        return;
    }
    if (ask(fd, XPT_GDEV_TYPE, &device))
        find_firmware(&device.cgd, disk);
    if (ask(fd, XPT_GET_TRAN_SETTINGS, &settings))
        find_link(&settings.cts, &device.cgd, &disk->link);
    close(fd);
}
#endif
