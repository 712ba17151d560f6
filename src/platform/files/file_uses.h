/* The files that one command names, told apart by what they are and not by their spelling. */
#ifndef RAWIO_PLATFORM_FILES_FILE_USES_H
#define RAWIO_PLATFORM_FILES_FILE_USES_H

#include "base/error.h"
#include "base/memory.h"
#include "base/string_map.h"

enum file_role {
    FILE_INPUT,     /* "-" is standard input */
    FILE_WORKED_ON, /* a target, or a directory to work in; "-" is standard input */
    FILE_OUTPUT     /* "-" is standard output */
};

struct file_use {
    const char *path;
    const char *label; /* "-o", "the target" */
    enum file_role role;
};

typedef LIST(struct file_use) file_uses;

/* Adds nothing if the path is NULL. */
void file_uses_add(file_uses *uses, enum file_role role, const char *label, const char *path);

/*
 * Fails with ERROR_USAGE if one file is two outputs or has two roles. No file need exist yet, and
 * none is opened.
 */
bool file_uses_check(const file_uses *uses, struct error *error);

/* The map's number for a file that is still to be made, by any spelling. NULL if it cannot be. */
size_t *file_missing_entry(struct string_map *map, const char *path);

/* For an output whose name is made from another: that check with it added, and file_check_output().
 */
bool file_uses_admit(const file_uses *uses, const char *label, const char *path,
                     struct error *error);

#endif
