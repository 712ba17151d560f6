/* Finds the files that lie on a disk's faults. It reads no file's data, and writes nothing. */
#ifndef RAWIO_CMD_ACCEPT_FILE_SEARCH_H
#define RAWIO_CMD_ACCEPT_FILE_SEARCH_H

#include "cmd/accept/judge/fault_mapping.h"

#define MOST_FILES_HIT 1000

/* Holds no pointer, so it can come back from another process. */
struct files_hit {
    size_t count;
    struct {
        size_t fault;
        char path[PATH_LIMIT]; /* a directory's ends in a slash */
    } items[MOST_FILES_HIT];
};

struct file_search {
    const piece_list *pieces;
    uint64_t deadline; /* by clock_now() */
    struct files_hit *hit;

    size_t files;    /* that lie on a fault */
    bool unfinished; /* for want of time or room, or where something could not be opened */
};

/* Stays on the file system of that directory. */
void file_search_run(struct file_search *search, const char *directory);

#endif
