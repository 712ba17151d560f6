/* The small files' names and sizes. Each follows from the file's number, so none is stored. */
#ifndef RAWIO_CMD_FS_NAMES_H
#define RAWIO_CMD_FS_NAMES_H

#include "cmd/fs/plan.h"

/* One worker's files. */
struct file_set {
    const struct fs_detail *load;
    uint64_t count;
    uint64_t key;
    bool counter_last; /* so that the names sort at random */
};

struct small_file {
    char path[32];  /* from the worker's directory */
    size_t name_at; /* where the last part of the path begins */
    uint32_t directory;
    uint64_t size;
};

struct file_set file_set_of(const struct fs_plan *plan, enum test test, unsigned worker);
void file_set_get(const struct file_set *set, uint64_t number, struct small_file *file);

/* The number of a directory's first file; for the one past the last directory, the count. */
uint64_t file_set_first(const struct file_set *set, uint32_t directory);

/* "." where there is only one. */
struct label file_set_directory(const struct file_set *set, uint32_t directory);

#endif
