/* A regular file among a load's several: judged, closed, and opened again by the workers. */
#ifndef RAWIO_TARGET_SET_FILE_H
#define RAWIO_TARGET_SET_FILE_H

#include "target/closed_file.h"

/* Of one that exists. */
static inline struct file_identity set_file_identity(const struct load_file *file)
{
    return file->to_make ? file->to_make->identity : file->identity;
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

/* After a job that may have written it, or made it. */
void set_file_note_own_writes(const struct load_file *file);

void judged_files_free(struct judged_files *judged);

#endif
