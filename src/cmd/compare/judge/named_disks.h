/* Which disk of one saved file is which disk of another. */
#ifndef RAWIO_CMD_COMPARE_JUDGE_NAMED_DISKS_H
#define RAWIO_CMD_COMPARE_JUDGE_NAMED_DISKS_H

#include "result/document.h"

/* One ID of one file. */
struct named_disk {
    const struct result *row; /* its first */
    size_t file;
    const struct named_disk *earlier; /* the same disk in an earlier file, or NULL */
    char name[ID_LIMIT];
};

typedef LIST(struct named_disk) named_disk_list;

/*
 * Pairs the disks of the files by serial, and those that are left by ID. With `keep_chosen`, an ID
 * that the user gave goes before the serial, since it may stand for one setting of a disk. Free the
 * list's items.
 */
named_disk_list disks_named(const struct document *files, size_t count, bool keep_chosen);

const char *disks_name_of(const named_disk_list *disks, size_t file, const struct result *row);

/* Says where a pair has two IDs or two serials. */
void disks_note_changes(const named_disk_list *disks, const char *const *paths,
                        message_list *notes);

#endif
