/* What lies above a device: partitions, mounted file systems, and where their files' data is. */
#ifndef RAWIO_PLATFORM_MOUNTS_H
#define RAWIO_PLATFORM_MOUNTS_H

#include <fcntl.h>

#include "base/span.h"
#include "result/facts.h"

#ifdef __linux__
#define PARTITION_LISTER "fdisk -l"
#elif defined __FreeBSD__
#define PARTITION_LISTER "gpart show"
#else
#define PARTITION_LISTER "gpt show, or else disklabel"
#endif

/* Only Linux tells any of this. Elsewhere the lists are empty. The caller frees their items. */

struct partition_facts {
    char path[PATH_LIMIT];
    struct span span;
};

typedef LIST(struct partition_facts) partition_list;

/* Those that the kernel knows on the disk that is open at `fd`. */
partition_list platform_partitions(int fd);

struct mounted {
    char directory[PATH_LIMIT];
    char type[32];
    bool maps_files; /* its extents are offsets on the one device that holds it */
};

typedef LIST(struct mounted) mount_list;

/* The file systems on block devices, each at the first place where it can be reached. */
mount_list platform_mounts(void);

#define OPEN_TO_LOOK (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

/* Opens a file or directory to be looked at, leaving its time of access alone where it may. */
int platform_open_untouched(int directory_fd, const char *name);

/* Adds the spans of the device that hold the file. False if the system does not tell. */
bool platform_file_extents(int fd, span_list *extents);

#endif
