/* The guard for a whole file that this command does not hold open, and so has no lock on. */
#ifndef RAWIO_TARGET_CLOSED_FILE_H
#define RAWIO_TARGET_CLOSED_FILE_H

#include "result/document.h"
#include "target/target.h"

static inline struct stat file_identity_node(struct file_identity identity)
{
    return (struct stat){.st_mode = S_IFREG, .st_dev = identity.device, .st_ino = identity.inode};
}

/* target_open() for all of a regular file, of any size. */
bool closed_file_open(struct target *target, const char *path, const struct target_access *access,
                      struct error *error);

/* The guard's verdict on all of it, for whoever would lengthen it, or else destroy what it holds.
 */
bool closed_file_guard(const char *path, const struct target_access *access, bool destroys,
                       message_list *plan, struct error *error);

/*
 * Opens the very file and locks it. -1 if anybody else is using it. `open_nodes` is as in `struct
 * usage`: it starts zeroed, serves the files that are checked in one go, and needs freeing.
 */
int closed_file_lock(const char *path, struct file_identity identity,
                     const struct target_access *access, struct string_map *open_nodes,
                     struct error *error);

/* The same for a file that is to be written or removed. If it has changed, it is guarded again. */
int closed_file_guard_again(const char *path, struct file_identity identity,
                            const struct target_access *access, struct string_map *open_nodes,
                            struct error *error);

#endif
