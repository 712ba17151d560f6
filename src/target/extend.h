/* Files that stay after the run, as fio's do: making them, and making them longer. */
#ifndef RAWIO_TARGET_EXTEND_H
#define RAWIO_TARGET_EXTEND_H

#include "target/closed_file.h"

typedef LIST(struct buffer) directory_list;

/* What was done to a file, by which it can be undone. */
struct extension {
    struct file_identity identity;
    bool made;
    uint64_t old_size, size;
};

/* Refuses a missing name among the device nodes, which is a mistyped disk. Makes nothing. */
bool target_check_new_name(const char *path, struct error *error);

/*
 * Gives a file that passes the guard this size, with its blocks reserved where the file system can
 * do that, or as a hole. One that is missing is made, with the directories on its way, which are
 * added to `made` even if it then fails. Fails with ERROR_REFUSED.
 */
bool target_extend_file(const char *path, uint64_t size, bool reserve,
                        const struct target_access *access, directory_list *made,
                        struct extension *done, struct error *error);

/*
 * Removes or shortens the file again, if no other program has written it or is using it. Here and
 * below, `open_nodes` is as for closed_file_lock().
 */
bool target_undo_extension(const char *path, const struct extension *done,
                           const struct target_access *access, struct string_map *open_nodes,
                           struct error *error);

/* Only that very file, which may be gone already. It is guarded again first. */
bool target_remove_file(const char *path, struct file_identity identity,
                        const struct target_access *access, struct string_map *open_nodes,
                        struct error *error);

/* Takes back the part of the extension that is still a hole, from the last data on. */
bool target_drop_unwritten_end(const char *path, const struct extension *done,
                               const struct target_access *access, struct error *error);

/* Makes and checks the directories for a missing file, and gives their file system. */
bool target_make_way(const char *path, directory_list *made, dev_t *file_system,
                     struct error *error);

/* In the file system where a file is, or would be. Both are 0 if that is not known. */
struct room_for_file {
    uint64_t free, most;
};

struct room_for_file target_room_for(const char *path);

/* Makes a file that is not there, in the open directory that its path leads to, with its blocks. */
bool target_make_file(int directory_fd, const char *path, uint64_t size,
                      struct file_identity *identity, struct error *error);

#endif
