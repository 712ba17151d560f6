/* Laying out the jobs' files as fio does, undoing that, and removing them. */
#ifndef RAWIO_COMPAT_FIO_FIO_LAYOUT_H
#define RAWIO_COMPAT_FIO_FIO_LAYOUT_H

#include "compat/fio/fio_files.h"

/* Asks the guard about every file that would be lengthened or removed. */
bool fio_files_guard(const fio_files *files, const struct target_access *access, message_list *plan,
                     struct error *error);

/* fio's lines on the files that are to be laid out. */
void fio_files_announce(const fio_files *files, struct buffer *text);

/* Makes the room. The loads that it adds write the data. */
bool fio_files_extend(fio_files *files, const struct target_access *access, load_list *loads,
                      struct error *error);

/* For the observer of those loads. A file that is filled to its end is not undone. */
void fio_files_filled(fio_files *files, struct file_identity identity, uint64_t end);

/* For a run that never began: a file that is only partly filled must not pass for a whole one. */
void fio_files_undo(const fio_files *files, const struct target_access *access,
                    message_list *errors);

/* Removes the files of the jobs that ask for it, and ends fill_device's where their data does. */
void fio_files_finish(const fio_files *files, const struct target_access *access,
                      message_list *errors);

#endif
