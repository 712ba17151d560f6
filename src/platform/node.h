/* Telling file-system nodes apart, and opening the very one that was judged. */
#ifndef RAWIO_PLATFORM_NODE_H
#define RAWIO_PLATFORM_NODE_H

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/string_map.h"

static inline bool node_is_device(const struct stat *node)
{
    return S_ISBLK(node->st_mode) || S_ISCHR(node->st_mode);
}

/* By number, so that a link or a second node changes nothing. */
static inline bool node_same(const struct stat *a, const struct stat *b)
{
    if ((a->st_mode & S_IFMT) != (b->st_mode & S_IFMT))
        return false;
    return node_is_device(a) ? a->st_rdev == b->st_rdev
                             : a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The map's number for the node, which is one for all that are node_same(). */
static inline size_t *node_entry(struct string_map *map, const struct stat *node)
{
    bool device = node_is_device(node);
    return string_map_at(map, "%o:%jx:%jx", (unsigned)(node->st_mode & S_IFMT),
                         (uintmax_t)(device ? node->st_rdev : node->st_dev),
                         (uintmax_t)(device ? 0 : node->st_ino));
}

/* Opens the path and makes sure that it is still the node that was judged. -1 on failure. */
int node_open(const char *path, int flags, const struct stat *judged, struct error *error);

/* The same for an open file that has no name. */
int node_open_nameless(int fd, int flags, const struct stat *judged, struct error *error);

/* Makes I/O on the descriptor bypass the cache. Sets errno on failure. */
bool node_go_direct(int fd);

/* No write from now on is stamped with an earlier time since 1970, but for rounding. */
uint64_t node_earliest_stamp_ns(void);

/* The first data at or after *end in a file with holes. Returns an errno: ENXIO after the last. */
int node_next_extent(int fd, uint64_t *start, uint64_t *end);

#endif
