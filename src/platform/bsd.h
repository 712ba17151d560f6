/* What the FreeBSD and NetBSD back ends share. */
#ifndef RAWIO_PLATFORM_BSD_H
#define RAWIO_PLATFORM_BSD_H

#include "base/text.h"
#include "platform/platform.h"

/* A value or a string from sysctl, of any length. They return an errno. */
int bsd_sysctl(const char *name, struct buffer *value);
int bsd_sysctl_text(const char *name, struct buffer *text);

/* A drive's strings are padded with spaces, and ATA's come with each pair of bytes swapped. */
void bsd_copy_field(char *to, size_t size, const char *from, size_t length, bool swapped);

/* Of SATA or SAS: "6 Gbit/s". Nothing for 0. */
void bsd_name_serial_speed(uint64_t bytes_per_s, char *speed, size_t size);

/* From the generation that was negotiated, or 0, and word 76 of the disk's IDENTIFY data. */
void bsd_sata_link(struct disk_link *link, unsigned generation, unsigned abilities);

/* The layout of a ccd whose members each give only as much as the smallest. */
#define CCD_UNIFORM "uniform"

/* Sets how a ccd uses its members, from its chunk and layout and their sizes and offsets. */
void bsd_lay_out_ccd(struct layer *ccd, bool mirrored);

/* The size and the sector size. */
bool bsd_geometry(int fd, struct target_facts *facts, struct error *error);

/* For a character device that is no disk: TARGET_NULL, or TARGET_UNKNOWN and what it is. */
enum target_kind bsd_other_kind(const struct stat *node, char *instead, size_t size);

/* Reports a mount of the named disk, such as "ada0", or of a partition that is named after it. */
void bsd_find_mount(const char *disk, struct usage *usage);

#endif
