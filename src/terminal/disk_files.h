/* -o with %{id} or %{serial} in its name: a file for each disk. */
#ifndef RAWIO_TERMINAL_DISK_FILES_H
#define RAWIO_TERMINAL_DISK_FILES_H

#include "result/document.h"

bool disk_files_named(const char *pattern);
bool disk_files_made_by(const char *command);

/* A disk with no serial gets its ID instead, and one that shares its serial gets both. */
void disk_file_name(const char *pattern, const disk_name_list *disks, const struct disk_name *disk,
                    struct buffer *name);

#endif
