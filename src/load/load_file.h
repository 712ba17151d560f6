/* One of the files of a load that has several. It is small, since there may be very many. */
#ifndef RAWIO_LOAD_LOAD_FILE_H
#define RAWIO_LOAD_LOAD_FILE_H

#include <stdatomic.h>
#include <sys/types.h>

#include "base/memory.h"
#include "base/span.h"

#define MOST_LOAD_FILES 1000000

/* Which file has the next turn. The skewed ones, from SERVICE_ZIPF on, never finish a file. */
enum file_service {
    SERVICE_AUTO,
    SERVICE_ROUND_ROBIN,
    SERVICE_SEQUENTIAL,
    SERVICE_RANDOM,
    SERVICE_ZIPF,
    SERVICE_PARETO,
    SERVICE_NORMAL
};

/* Tells a regular file from one that has taken its name. */
struct file_identity {
    dev_t device;
    ino_t inode;
};

enum { FILE_UNMADE, FILE_BEING_MADE, FILE_MADE };

/* A file that the first worker to need it makes. It lies in shared memory. */
struct file_to_make {
    atomic_uint state;
    uint64_t length; /* that it is given at once */
    struct file_identity identity;
};

struct load_file {
    const char *path;
    struct span range;
    bool made;                     /* by this command, so it holds nothing of the user's */
    struct file_identity identity; /* of the file that was made, or else judged */
    bool writable;                 /* only set_file_judge() sets it */
    struct target *target;         /* in place of those, if the session keeps it open */
    size_t verified; /* its place among the files that the session verifies, from 1; or 0 */
    struct file_to_make *to_make; /* in place of all those, if it is not there before the run */
};

static inline bool load_file_exists(const struct load_file *file)
{
    return !file->to_make || atomic_load(&file->to_make->state) == FILE_MADE;
}

typedef LIST(struct load_file) load_files;

/* The range of the longest. */
static inline struct span load_files_longest(load_files files)
{
    struct span longest = {0};
    FOR_EACH (const struct load_file, file, files)
        if (file->range.length > longest.length)
            longest = file->range;
    return longest;
}

#endif
