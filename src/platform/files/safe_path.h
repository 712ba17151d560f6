/*
 * Opens directories without following a planted symbolic link: one that belongs neither to root,
 * nor to us, nor to the owner of the directory that it leads to.
 */
#ifndef RAWIO_PLATFORM_FILES_SAFE_PATH_H
#define RAWIO_PLATFORM_FILES_SAFE_PATH_H

#include "base/error.h"
#include "base/text.h"

/* Each gives a descriptor, or -1 and ERROR_USAGE. */
int safe_path_open_directory(const char *path, struct error *error);

/* The directory that holds, or would hold, the named file. */
int safe_path_open_parent(const char *path, struct error *error);

/* Replaces the path of a link with where that points, which may be another. ERROR_USAGE. */
bool safe_path_follow_link(struct buffer *path, struct error *error);

#endif
