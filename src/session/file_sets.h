/*
 * The files of loads that have several. The first is the load's target. So are devices, and files
 * that are some load's first, since those stay open; the rest are set files (target/set_file.h).
 */
#ifndef RAWIO_SESSION_FILE_SETS_H
#define RAWIO_SESSION_FILE_SETS_H

#include "platform/files/private_dir.h"
#include "process/cleanup.h"
#include "session/session.h"

struct file_set {
    const struct load_spec *spec;  /* the first that uses it */
    struct session_target *tested; /* its first file, or its directory */
    load_files files;
    bool apart; /* they lie on several disks or file systems */

    /* Scratch files. */
    struct private_dir directory;
    struct cleanup cleanup;
    bool made;
    char *paths;
};

/* The load, as if that one of its named files were its only one. */
struct load_spec file_set_one(const struct load_spec *spec, const struct load_file *file);

/* Once the targets are open. It makes the scratch files, but judges no file yet. */
bool file_sets_open(struct session *session, struct error *error);
void file_sets_close(struct session *session);

/* NULL for a load with one file. */
const struct file_set *session_file_set(const struct session *session,
                                        const struct session_target *tested,
                                        const struct load_spec *spec);

#endif
