/* Linux: a disk's link, and those above it, from the folders on its path in /sys/devices. */
#include "platform/linux/layers.h"

#ifdef __linux__
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct speed {
    char text[32];
    uint64_t bytes_per_s; /* 0: not known */
};

static double decimal(const struct sysfs *directory, const char *name)
{
    char text[32];
    double value = SYSFS_TEXT(directory, name, text) ? strtod(text, NULL) : 0;
    return value > 0 && value < 1e6 ? value : 0;
}

static bool go_up(struct sysfs *directory)
{
    char *slash = strrchr(directory->path, '/');
    if (slash)
        *slash = '\0';
    return slash && slash != directory->path;
}

static void set_link(struct disk_link *link, enum link_kind kind, struct speed now,
                     struct speed most)
{
    link->kind = kind;
    TEXT_COPY(link->speed, now.text);
    link->bytes_per_s = now.bytes_per_s;
    if (most.bytes_per_s >= now.bytes_per_s) {
        TEXT_COPY(link->most_speed, most.text);
        link->most_bytes_per_s = most.bytes_per_s;
    }
}

static bool is_slow(const struct disk_link *link)
{
    return link->bytes_per_s > 0 && link->bytes_per_s < link->most_bytes_per_s;
}

static void add_uplink(struct disk_link *link, const char *kind, const struct sysfs *directory,
                       struct speed speed)
{
    if (speed.bytes_per_s == 0)
        return;
    struct uplink *uplink = LIST_ADD(link->uplinks);
    TEXT_FORMAT(uplink->name, "%s %s", kind, text_base_name(directory->path));
    TEXT_COPY(uplink->speed, speed.text);
    uplink->bytes_per_s = speed.bytes_per_s;
}

/* `which` is "current" or "max". */
static struct speed pcie_speed(const struct sysfs *function, const char *which)
{
    enum { MOST_LANES = 32 };
    char name[32];
    struct speed speed = {0};
    TEXT_FORMAT(name, "%s_link_speed", which);
    double transfers = decimal(function, name);
    TEXT_FORMAT(name, "%s_link_width", which);
    uint64_t lanes = sysfs_number(function, name);
    double payload = transfers < 8 ? 8.0 / 10 : transfers < 64 ? 128.0 / 130 : 242.0 / 256;
    if (transfers > 0 && lanes > 0 && lanes <= MOST_LANES) {
        TEXT_FORMAT(speed.text, "%g GT/s x%u", transfers, (unsigned)lanes);
        speed.bytes_per_s = (uint64_t)(transfers * 1e9 / 8 * payload) * lanes;
    }
    return speed;
}

static void set_pcie_link(const struct sysfs *function, const struct sysfs *port,
                          struct disk_link *link)
{
    struct speed slot = pcie_speed(port, "max");
    const char *address = text_base_name(port->path);
    set_link(link, LINK_PCIE, pcie_speed(function, "current"), pcie_speed(function, "max"));
    if (is_slow(link) && slot.bytes_per_s > 0 && slot.bytes_per_s == link->bytes_per_s)
        TEXT_FORMAT(link->held_by, "the slot at %s, which can do no more", address);
    else if (is_slow(link))
        TEXT_FORMAT(link->held_by, "the slot at %s, where the link came up slow or is idle",
                    address);
}

/* A link shows at both its ends, so this steps past the port that the function is plugged into. */
static void read_pcie(struct sysfs *function, bool is_the_disk, struct disk_link *link)
{
    struct speed now = pcie_speed(function, "current");
    struct sysfs port = *function;
    if (now.bytes_per_s == 0 || !go_up(&port))
        return;
    add_uplink(link, "PCIe", function, now);
    if (is_the_disk) {
        set_pcie_link(function, &port, link);
    } else if (link->kind == LINK_PCIE && now.bytes_per_s < link->bytes_per_s) {
        TEXT_COPY(link->speed, now.text);
        link->bytes_per_s = now.bytes_per_s;
        TEXT_FORMAT(link->held_by, "the bridge %s", text_base_name(function->path));
    }
    *function = port;
}

/* Of SATA and SAS. SAS-4 has a leaner line code than the rest. */
static struct speed serial_speed(double gigabits, unsigned lanes)
{
    struct speed speed = {0};
    if (gigabits == 0)
        return speed;
    TEXT_FORMAT(speed.text, "%g Gbit/s", gigabits);
    if (lanes > 1)
        TEXT_APPEND(speed.text, " x%u", lanes);
    speed.bytes_per_s =
        (uint64_t)(gigabits * 1e9 / 8 * (gigabits > 12 ? 128.0 / 150 : 0.8)) * lanes;
    return speed;
}

/* From word 76 of IDENTIFY DEVICE, which the kernel keeps in a page. Other disks have none. */
static struct speed best_sata_speed(const struct sysfs *disk)
{
    enum { CAPABILITIES = 60 + 2 * 76 };
    unsigned char page[1024];
    ssize_t got = sysfs_bytes(disk, "device/vpd_pg89", page, sizeof page);
    unsigned can = got > CAPABILITIES && page[CAPABILITIES] != 0xff ? page[CAPABILITIES] : 0;
    return serial_speed(can & 8 ? 6 : can & 4 ? 3 : can & 2 ? 1.5 : 0, 1);
}

static void read_sata(const struct sysfs *disk, const struct sysfs *port, struct disk_link *link)
{
    const char *name = text_base_name(port->path), *number = name + strlen("ata");
    struct sysfs settings;
    TEXT_FORMAT(settings.path, "%s/link%s/ata_link/link%s", port->path, number, number);
    struct speed now = serial_speed(decimal(&settings, "sata_spd"), 1);
    if (now.bytes_per_s == 0)
        return;
    set_link(link, LINK_SATA, now, best_sata_speed(disk));
    add_uplink(link, "SATA", port, now);
    if (is_slow(link))
        TEXT_FORMAT(link->held_by, "the port %s, or its cable", name);
}

/* The first port is the disk's own, and those above it lead to expanders. */
static void read_sas(const struct sysfs *disk, const struct sysfs *port, struct disk_link *link)
{
    entry_list names = {0};
    double slowest = 0;
    unsigned lanes = 0;
    directory_entries(port->path, &names);
    FOR_EACH (const struct entry_name, name, names) {
        struct sysfs phy;
        TEXT_FORMAT(phy.path, "%s/%s/sas_phy/%s", port->path, name->text, name->text);
        double rate = decimal(&phy, "negotiated_linkrate");
        lanes += rate > 0;
        if (rate > 0 && (slowest == 0 || rate < slowest))
            slowest = rate;
    }
    free(names.items);
    if (link->kind != LINK_UNKNOWN) {
        add_uplink(link, "SAS", port, serial_speed(slowest, lanes));
        return;
    }
    /* A phy's maximum is the controller's. Linux keeps no SAS disk's own. */
    struct speed most = best_sata_speed(disk);
    set_link(link, most.bytes_per_s ? LINK_SATA : LINK_SAS, serial_speed(slowest, lanes), most);
    if (is_slow(link))
        TEXT_FORMAT(link->held_by, "the SAS %s, or its cable", text_base_name(port->path));
}

static struct speed usb_speed(double megabits)
{
    struct speed speed = {0};
    double payload = megabits < 5000 ? 1 : megabits < 10000 ? 0.8 : 128.0 / 132;
    if (megabits >= 5000)
        TEXT_FORMAT(speed.text, "%g Gbit/s", megabits / 1000);
    else if (megabits > 0)
        TEXT_FORMAT(speed.text, "%g Mbit/s", megabits);
    speed.bytes_per_s = (uint64_t)(megabits * 1e6 / 8 * payload);
    return speed;
}

/*
 * On a USB 2 port a USB 3 device gives its version as 2.10, as some USB 2 devices do. Only its
 * capabilities tell them apart, and Linux shows those from 6.9.
 */
static double best_usb_megabits(const struct sysfs *device, double now)
{
    enum { CAPABILITY = 0x10, SUPER_SPEED = 3, SUPER_SPEED_PLUS = 10 };
    unsigned char list[1024];
    ssize_t got = sysfs_bytes(device, "bos_descriptors", list, sizeof list);
    double version = decimal(device, "version"), best = version >= 3 ? 5000 : 0;
    for (ssize_t at = 0; at + 2 < got && list[at] > 0; at += list[at]) {
        if (list[at + 1] == CAPABILITY && list[at + 2] == SUPER_SPEED && best < 5000)
            best = 5000;
        if (list[at + 1] == CAPABILITY && list[at + 2] == SUPER_SPEED_PLUS)
            best = 10000;
    }
    if (best == 0 && now == 480 && (got > 0 || version == 2))
        return now;
    return best > now ? best : got > 0 && best > 0 ? now : 0;
}

static void read_usb(const struct sysfs *device, struct disk_link *link)
{
    struct sysfs hub = *device;
    double now = decimal(device, "speed");
    add_uplink(link, "USB", device, usb_speed(now));
    if (link->kind != LINK_UNKNOWN || !go_up(&hub))
        return;
    set_link(link, LINK_USB, usb_speed(now), usb_speed(best_usb_megabits(device, now)));
    const char *name = text_base_name(hub.path);
    if (is_slow(link))
        TEXT_FORMAT(link->held_by, "%s %s %s, or its cable",
                    now < 480    ? "a USB 1 port"
                    : now < 5000 ? "a USB 2 port"
                                 : "a 5 Gbit/s port",
                    text_starts_with(name, "usb") ? "on the bus" : "on the hub", name);
}

static bool is_numbered(const char *name, const char *prefix)
{
    return text_starts_with(name, prefix) && strspn(name + strlen(prefix), DIGITS) > 0;
}

void link_describe(const struct sysfs *disk, struct disk_link *link)
{
    char path[PATH_MAX];
    struct sysfs at;
    /* The link that a hypervisor shows for a virtio device limits nothing. */
    if (!realpath(disk->path, path) || !TEXT_COPY(at.path, path) || strstr(path, "/virtio"))
        return;
    for (bool below_was_nvme = false; go_up(&at);) {
        const char *name = text_base_name(at.path);
        bool is_nvme = text_equal(name, "nvme");
        if (is_numbered(name, "ata"))
            read_sata(disk, &at, link);
        else if (is_numbered(name, "port-"))
            read_sas(disk, &at, link);
        else if (sysfs_has(&at, "bInterfaceClass"))
            sysfs_link_name(&at, "driver", link->driver, sizeof link->driver);
        else if (sysfs_has(&at, "idVendor") && !is_numbered(name, "usb"))
            read_usb(&at, link);
        else
            read_pcie(&at, below_was_nvme, link);
        below_was_nvme = is_nvme;
    }
}
#endif
