/* A regular file among a load's several: judged once, closed, and opened again by the workers. */
#ifndef RAWIO_TARGET_SET_FILE_H
#define RAWIO_TARGET_SET_FILE_H

#include "result/document.h"
#include "target/target.h"

static inline struct stat file_identity_node(struct file_identity identity)
{
    return (struct stat){.st_mode = S_IFREG, .st_dev = identity.device, .st_ino = identity.inode};
}

/* What a command has judged so far, so that no file is read or asked about twice. Starts zeroed. */
struct judged_files {
    struct string_map ranges, given_up;
    dev_t file_system; /* one that is known to suit the access */
};

/*
 * Has target_open() judge the file's range, and remembers which file that was. `overwritten` says
 * that all of the range is sure to be.
 */
bool set_file_judge(struct load_file *file, const struct target_access *access, bool overwritten,
                    struct judged_files *judged, message_list *plan, struct error *error);

/*
 * As target_reopen(): the very file that was judged, and writable only if it passed the guard. One
 * that is still to be made is made exclusively, and from then on only that one is opened.
 */
int set_file_open(const struct load_file *file, bool cached, enum write_sync write_sync,
                  struct error *error);

void judged_files_free(struct judged_files *judged);

#endif
