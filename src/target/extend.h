/* Files that stay after the run, as fio's do: making them, and making them longer. */
#ifndef RAWIO_TARGET_EXTEND_H
#define RAWIO_TARGET_EXTEND_H

#include "result/document.h"
#include "target/target.h"

typedef LIST(struct buffer) directory_list;

/* What was done to a file, by which it can be undone. */
struct extension {
    struct file_identity identity;
    bool made;
    uint64_t old_size, size;
    struct timespec modified;
};

/* Refuses a missing name among the device nodes, which is a mistyped disk. Makes nothing. */
bool target_check_new_name(const char *path, struct error *error);

/* The guard's verdict on all of a regular file, for whoever would lengthen or remove it. */
bool target_guard_file(const char *path, const struct target_access *access, bool removes,
                       message_list *plan, struct error *error);

/*
 * Gives a file that passes the guard this size, with its blocks reserved where the file system can
 * do that, or as a hole. One that is missing is made, with the directories on its way, which are
 * added to `made` even if it then fails. Fails with ERROR_REFUSED.
 */
bool target_extend_file(const char *path, uint64_t size, bool reserve,
                        const struct target_access *access, directory_list *made,
                        struct extension *done, struct error *error);

/* Whether nobody has written it since it was extended, or since target_note_own_writes(). */
bool target_is_untouched(const char *path, const struct extension *done);
void target_note_own_writes(const char *path, struct extension *done);

/* Removes or shortens the file again, if it is untouched and no other program is using it. */
bool target_undo_extension(const char *path, const struct extension *done, struct error *error);

/* Only that very file, which may be gone already. If the run had closed it, it is guarded again. */
bool target_remove_file(const char *path, struct file_identity identity,
                        const struct target_access *access, struct error *error);

/* Takes back the part of the extension that is still a hole, from the last data on. */
bool target_drop_unwritten_end(const char *path, const struct extension *done, struct error *error);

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
