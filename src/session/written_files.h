/* Around whatever writes: the guard's next look at the files, and then a note of the writes. */
#ifndef RAWIO_SESSION_WRITTEN_FILES_H
#define RAWIO_SESSION_WRITTEN_FILES_H

#include "session/session.h"

/* The set files that a phase writes. Starts zeroed. */
struct written_files {
    LIST(struct written_file) set_files;
    bool passed;
};

/* How many set files one filling may have, since they stay open and locked until it ends. */
size_t written_files_most_filled(void);

/* For a phase whose targets are open. written_files_end() is due either way. */
bool written_files_begin(struct written_files *written, const struct session *session,
                         const struct phase *phase, struct error *error);
void written_files_end(struct written_files *written, const struct session *session,
                       const struct phase *phase);

/* The same for one open target. */
bool written_target_begin(const struct session_target *tested, struct error *error);
void written_target_end(const struct session_target *tested);

#endif
