/* The passes that --verify makes while no load runs. Both list what they find in the row. */
#ifndef RAWIO_SESSION_VERIFY_READ_BACK_H
#define RAWIO_SESSION_VERIFY_READ_BACK_H

#include "session/session.h"

/* Reads and checks what has been written within the range, in each of the target's files. */
bool read_back(const struct session *session, struct job_findings *findings, struct span range,
               struct error *error);

/* Repeats an I/O that failed, in parts, to find the sectors that are to blame. */
bool narrow_failed_io(const struct session *session, struct job_findings *findings,
                      const struct failed_io *failed, struct error *error);

void findings_add(struct job_findings *findings, const struct fault_log *log);

#endif
