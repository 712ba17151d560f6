/* Names what a disk holds from the bytes at its two ends. It does no I/O. */
#ifndef RAWIO_TARGET_SIGNATURE_H
#define RAWIO_TARGET_SIGNATURE_H

#include <stddef.h>
#include <stdint.h>

/* Every known signature lies within so many bytes of an end. */
#define SIGNATURE_REACH (1 << 20)

/* The two may overlap, and may be of any length up to the disk's size. */
struct disk_ends {
    uint64_t size;
    const unsigned char *head, *tail;
    size_t head_length, tail_length;
};

/* "ext4 file system", "GPT partition table", ... or NULL. */
const char *signature_name(const struct disk_ends *disk);

/* The block size, if that name is of an ext2, ext3 or ext4 file system; otherwise 0. */
uint32_t signature_ext_block(const struct disk_ends *disk);

/* As signature_name(), for a volume that starts somewhere within a disk, from its first bytes. */
#define SIGNATURE_START_REACH (68 << 10)
const char *signature_name_within(const unsigned char *start, size_t length);

#endif
