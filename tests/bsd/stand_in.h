/* What the stand-ins for the two BSD kernels share. README.md is the guide. */
#ifndef RAWIO_TESTS_BSD_STAND_IN_H
#define RAWIO_TESTS_BSD_STAND_IN_H

/* The C library's own headers must not see the change of system. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#undef __linux__
#undef NOGROUP

#define MNT_NOWAIT 2
#define MOUNT_LIMIT 8
#define NODE_LIMIT 64

/* A device node, from a line of the machine's description: "da2 sector=4096 ident=Z1". */
struct node {
    char name[64];
    char settings[448];
    unsigned readers, writers, readings; /* in this process */
};

/* Ended by one with no name. The first, "machine", holds what belongs to no node. */
struct node *nodes(void);
struct node *node_named(const char *name);
struct node *node_numbered(dev_t number, mode_t type);
dev_t node_number(const struct node *node);
void node_image(const struct node *node, char path[PATH_MAX]);
off_t node_size(const struct node *node);

/* The text is "" if the setting is missing, and lasts until several more have been asked for. */
const char *setting(const struct node *node, const char *key);
long long setting_number(const struct node *node, const char *key, long long otherwise);

/* Whether the machine's `fail` setting names this call. */
bool must_fail(const char *call);
/* Never returns if its `hang` setting does. must_fail() asks this too. */
void may_hang(const char *call);
_Noreturn void hang(const struct node *node);
void record(const struct node *node, const char *event);

/* For `return failure(ENXIO)`. */
int failure(int code);

/* As sysctl answers: only the size if there is no buffer, and ENOMEM if it is too small. */
int give(const void *value, size_t length, void *buffer, size_t *size);

/* From calls.c. NULL for any other descriptor. */
struct node *node_at(int fd);
int node_trim(int fd, off_t offset, off_t length);

/*
 * What a node has done by now. Its setting `busy_ms` grows by as much each time the counters are
 * read, and the rest in step: 10 reads of 4 KiB and 5 writes of 8 KiB.
 */
struct work {
    uint64_t reads, writes, busy_ms;
};

struct work node_work(struct node *node);

/* Each kernel supplies these. They return an errno. */
int kernel_open(const struct node *node, int flags);
int kernel_transfer(const struct node *node, bool write, off_t offset, size_t length);
int kernel_ioctl(int fd, struct node *node, unsigned long request, void *argument);

/* Both C libraries have these. */
int sysctlbyname(const char *name, void *buffer, size_t *size, const void *new, size_t new_size);
int sysctl(const int *name, unsigned depth, void *buffer, size_t *size, const void *new,
           size_t new_size);
char *devname(dev_t number, mode_t type);

#endif
