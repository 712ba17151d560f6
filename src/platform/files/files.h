/* Whole files: reading them, and replacing them atomically. */
#ifndef RAWIO_PLATFORM_FILES_FILES_H
#define RAWIO_PLATFORM_FILES_FILES_H

#include "base/error.h"
#include "base/text.h"

/* Appends a regular file or a pipe; "-" is standard input. ERROR_USAGE, also past `limit` bytes. */
bool file_read(const char *path, size_t limit, struct buffer *contents, struct error *error);

/*
 * Before a run: fails with ERROR_USAGE unless the path could be saved to, and names no device, no
 * symbolic link, and no file that is in use as a disk, is read-only or is not text.
 */
bool file_check_output(const char *path, struct error *error);

/* The same for a name that rawio chose, where a damaged file may be replaced. */
bool file_check_own(const char *path, struct error *error);

/*
 * Atomic and durable. Follows no planted link, and removes what a killed save left in the
 * directory. Fails with ERROR_FAILED.
 */
bool file_save(const char *path, const void *data, size_t length, struct error *error);

/* Renames a file within its directory, following no planted link. */
bool file_set_aside(const char *path, const char *aside, struct error *error);

/* A new file in the directory, open for reading and writing, with no name. -1 and errno if not. */
int file_make_nameless(int directory_fd);

#endif
