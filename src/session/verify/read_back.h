/* The passes that --verify makes while no load runs. Both list what they find in the row. */
#ifndef RAWIO_SESSION_VERIFY_READ_BACK_H
#define RAWIO_SESSION_VERIFY_READ_BACK_H

#include "session/session.h"

/* A range of one file, and the job whose row tells of its read-back. */
struct read_back_part {
    const struct checked_file *file;
    struct span range;
    struct job_findings *owner;
};

/*
 * Reads and checks what has been written within the parts, which have one owner. They are one part
 * of an open file, or any number of the files that belong to one target and are closed.
 */
bool read_back(const struct session *session, const struct read_back_part *parts, size_t count,
               struct error *error);

/* Repeats an I/O that failed, in parts, to find the sectors that are to blame. */
bool narrow_failed_io(const struct session *session, struct job_findings *findings,
                      const struct phase_job *fitted, const struct failed_io *failed,
                      struct error *error);

void findings_add(struct job_findings *findings, const struct fault_log *log);

#endif
