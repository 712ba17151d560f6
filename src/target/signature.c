#include "target/signature.h"

#include <stdbool.h>
#include <string.h>

#include "base/arith.h"
#include "base/compiler.h"
#include "base/units.h"

#define BYTES(literal) literal, sizeof(literal) - 1

/* NULL unless all of it lies in one of the ends. An offset that wrapped below 0 lies in neither. */
static const unsigned char *bytes_at(const struct disk_ends *disk, uint64_t offset, size_t length)
{
    if (offset > disk->size || length > disk->size - offset)
        return NULL;
    if (offset + length <= disk->head_length)
        return disk->head + offset;
    uint64_t tail_at = disk->size - disk->tail_length;
    return offset >= tail_at && disk->tail ? disk->tail + (offset - tail_at) : NULL;
}

static bool has(const struct disk_ends *disk, uint64_t offset, const char *magic, size_t length)
{
    const unsigned char *found = bytes_at(disk, offset, length);
    return found && memcmp(found, magic, length) == 0;
}

static uint32_t little_32(const struct disk_ends *disk, uint64_t offset)
{
    const unsigned char *at = bytes_at(disk, offset, 4);
    return at ? at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24 : 0;
}

/* For formats that are written in the byte order of the host that made them. */
static bool has_native(const struct disk_ends *disk, uint64_t offset, uint32_t magic)
{
    uint32_t found = little_32(disk, offset);
    return found == magic || found == __builtin_bswap32(magic);
}

static const char *find_md(const struct disk_ends *disk)
{
    const uint64_t offsets[] = {
        0,                                           /* 1.1 */
        4 * KIB,                                     /* 1.2 */
        round_down(disk->size - 8 * KIB, 4 * KIB),   /* 1.0 */
        round_down(disk->size, 64 * KIB) - 64 * KIB, /* 0.90 */
    };
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        if (has_native(disk, offsets[i], 0xa92b4efc))
            return "md RAID member";
    return NULL;
}

static const char *find_lvm(const struct disk_ends *disk)
{
    for (uint64_t sector = 0; sector < 4; sector++)
        if (has(disk, sector * 512, BYTES("LABELONE")))
            return "LVM physical volume";
    return NULL;
}

/* Four labels of 256 KiB, two at each end; the second half of each is a ring of uberblocks. */
static const char *find_zfs(const struct disk_ends *disk)
{
    const uint64_t label = 256 * KIB, end = round_down(disk->size, label);
    const uint64_t labels[] = {0, label, end - 2 * label, end - label};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        for (uint64_t at = labels[i] + label / 2; at != labels[i] + label; at += KIB)
            if (has(disk, at, BYTES("\x0c\xb1\xba\0\0\0\0\0")) ||
                has(disk, at, BYTES("\0\0\0\0\0\xba\xb1\x0c")))
                return "ZFS pool member";
    return NULL;
}

struct mark {
    uint32_t offset;
    const char *magic;
    size_t length;
    const char *name;
};

static const struct mark at_fixed_offsets[] = {
    {0, BYTES("LUKS\xba\xbe"), "LUKS encrypted volume"},
    {16384, BYTES("SKUL\xba\xbe"), "LUKS encrypted volume"},
    {3, BYTES("-FVE-FS-"), "BitLocker encrypted volume"},
    /* BitLocker To Go poses as FAT, but for this GUID. */
    {424, BYTES("\x3b\xd6\x67\x49\x29\x2e\xd8\x4a\x83\x99\xf6\xa3\x39\xe3\xd0\x01"),
     "BitLocker encrypted volume"},
    {0, BYTES("bluestore block device"), "Ceph BlueStore volume"},
    /* These two lie 1 and 2 MiB into their partition. */
    {0, BYTES("\x0d\xd0\x01\xc0"), "VMFS volume header"},
    {0, BYTES("\x5e\xf1\xab\x2f"), "VMFS file system header"},
    {16404, BYTES("\0\0\0\7version"), "ZFS pool member"},
    {0, BYTES("QFI\xfb"), "qcow2 disk image"},
    {0, BYTES("KDMV"), "VMDK disk image"},
    {0, BYTES("vhdxfile"), "VHDX disk image"},
    {0, BYTES("XFSB"), "XFS file system"},
    {0, BYTES("hsqs"), "SquashFS file system"},
    {65600, BYTES("_BHRfS_M"), "Btrfs file system"},
    {3, BYTES("NTFS    "), "NTFS file system"},
    {3, BYTES("EXFAT   "), "exFAT file system"},
    {32, BYTES("NXSB"), "APFS container"},
    {32, BYTES("ORCLDISK"), "Oracle ASM disk"},
    {1024, BYTES("H+\0\4"), "HFS+ file system"},
    {1024, BYTES("\x10\x20\xf5\xf2"), "F2FS file system"},
    {4120, BYTES("\xc6\x85\x73\xf6"), "bcache or bcachefs member"},
    {32769, BYTES("CD001"), "ISO 9660 file system"},
    {32769, BYTES("BEA01"), "UDF file system"},
    {54, BYTES("FAT12   "), "FAT file system"},
    {54, BYTES("FAT16   "), "FAT file system"},
    {54, BYTES("FAT     "), "FAT file system"},
    {82, BYTES("FAT32   "), "FAT file system"},
    {257, BYTES("ustar"), "tar archive"},
};

static const char *find_fixed(const struct disk_ends *disk)
{
    for (size_t i = 0; i < COUNT_OF(at_fixed_offsets); i++)
        if (has(disk, at_fixed_offsets[i].offset, at_fixed_offsets[i].magic,
                at_fixed_offsets[i].length))
            return at_fixed_offsets[i].name;
    return NULL;
}

/* A controller or the BIOS keeps its record so many bytes before the end. */
static const char *find_firmware_raid(const struct disk_ends *disk)
{
    static const struct mark marks[] = {
        {1024, BYTES("Intel Raid ISM Cfg Sig. "), "Intel firmware RAID member"},
        {512, BYTES("\xde\x11\xde\x11"), "DDF firmware RAID member"},
        {257 * 512, BYTES("\xde\x11\xde\x11"), "DDF firmware RAID member"},
        {512, BYTES("$XIDE$"), "LSI firmware RAID member"},
        {1024, BYTES("NVIDIA"), "NVIDIA firmware RAID member"},
        {63 * 512, BYTES("Promise Technology, Inc."), "Promise firmware RAID member"},
        {512, BYTES("\x37\xfc\x4d\x1e"), "Adaptec firmware RAID member"},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (has(disk, round_down(disk->size, 512) - marks[i].offset, marks[i].magic,
                marks[i].length))
            return marks[i].name;
    return NULL;
}

/* Versions 8, 8.4 when not clean, and 9. */
static const char *find_drbd(const struct disk_ends *disk)
{
    uint32_t magic = __builtin_bswap32(little_32(disk, round_down(disk->size, 4096) - 4096 + 60));
    return magic >= 0x8374026b && magic <= 0x8374026d ? "DRBD backing device" : NULL;
}

/* The mark ends the first page, whose size is that of the host that made it. */
static const char *find_swap(const struct disk_ends *disk)
{
    for (uint64_t page = 4 * KIB; page <= 64 * KIB; page *= 2) {
        if (has(disk, page - 10, BYTES("SWAPSPACE2")) || has(disk, page - 10, BYTES("SWAP-SPACE")))
            return "swap area";
        if (has(disk, page - 10, BYTES("S1SUSPEND")))
            return "swap area with a hibernated system";
    }
    return NULL;
}

static const char *find_ufs(const struct disk_ends *disk)
{
    const uint64_t superblocks[] = {0, 8 * KIB, 64 * KIB, 256 * KIB};
    const uint32_t magics[] = {0x00011954, 0x19540119, 0x19012038};
    for (size_t i = 0; i < COUNT_OF(superblocks); i++)
        for (size_t j = 0; j < COUNT_OF(magics); j++)
            if (has_native(disk, superblocks[i] + 1372, magics[j]))
                return "UFS file system";
    return NULL;
}

static const char *find_gpt(const struct disk_ends *disk)
{
    for (uint64_t sector = 512; sector <= 4096; sector *= 2)
        if (has(disk, sector, BYTES("EFI PART")))
            return "GPT partition table";
    return NULL;
}

static const char *find_ext(const struct disk_ends *disk)
{
    enum {
        HAS_JOURNAL = 0x4,
        EXT3_INCOMPATIBLE = 0x1f,
        EXT3_READ_ONLY = 0x7,
        LARGEST_BLOCK_SHIFT = 6
    };
    if (!has(disk, 1080, BYTES("\x53\xef")) || little_32(disk, 1048) > LARGEST_BLOCK_SHIFT)
        return NULL;
    if (little_32(disk, 1120) > EXT3_INCOMPATIBLE || little_32(disk, 1124) > EXT3_READ_ONLY)
        return "ext4 file system";
    return little_32(disk, 1116) & HAS_JOURNAL ? "ext3 file system" : "ext2 file system";
}

static const char *find_disklabel(const struct disk_ends *disk)
{
    const uint64_t offsets[] = {0, 64, 128, 512};
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
        if (has_native(disk, offsets[i], 0x82564557))
            return "BSD disklabel";
    return NULL;
}

static const char *find_gpt_backup(const struct disk_ends *disk)
{
    for (uint64_t sector = 512; sector <= 4096; sector *= 2)
        if (has(disk, round_down(disk->size, sector) - sector, BYTES("EFI PART")))
            return "backup GPT partition table";
    return NULL;
}

static const char *find_mbr(const struct disk_ends *disk)
{
    return has(disk, 510, BYTES("\x55\xaa")) ? "MBR partition table" : NULL;
}

static const char *find_by_long_mark(const struct disk_ends *disk)
{
    /* Containers come before what shows through them, and short marks after long ones. */
    static const char *(*const finders[])(const struct disk_ends *) = {
        find_md,  find_firmware_raid, find_drbd, find_lvm, find_fixed,     find_swap,
        find_gpt, find_zfs,           find_ufs,  find_ext, find_disklabel, find_gpt_backup,
    };
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(finders) && !name; i++)
        name = finders[i](disk);
    return name;
}

const char *signature_name(const struct disk_ends *disk)
{
    const char *name = find_by_long_mark(disk);
    return name ? name : find_mbr(disk);
}

uint32_t signature_ext_block(const struct disk_ends *disk)
{
    const char *name = find_ext(disk);
    return name && strcmp(name, signature_name(disk)) == 0 ? 1024U << little_32(disk, 1048) : 0;
}

/* An MBR's two bytes would turn up by chance among so many offsets. */
const char *signature_name_within(const unsigned char *start, size_t length)
{
    return find_by_long_mark(&(struct disk_ends){UINT64_MAX, start, NULL, length, 0});
}
