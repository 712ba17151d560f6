/* What a NetBSD disk says of itself. */
#ifndef RAWIO_PLATFORM_NETBSD_IDENTITY_H
#define RAWIO_PLATFORM_NETBSD_IDENTITY_H

#include "platform/netbsd/disk.h"
#include "result/facts.h"

/* Its model, serial, firmware and write cache, and an ATA disk's physical sector and link. */
void identity_read(int fd, const struct disk_name *name, struct target_facts *facts,
                   struct disk_link *link);

#endif
