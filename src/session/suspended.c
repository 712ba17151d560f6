/* The files of a session that has many are open only while they are used. */
#include "session/session.h"

bool session_resume(const struct session_target *tested, struct error *error)
{
    return !tested->suspended || tested->target->fd >= 0 ||
           target_resume(tested->target, &tested->access, error);
}

void session_suspend(const struct session_target *tested)
{
    if (tested->suspended && tested->target->fd >= 0)
        target_suspend(tested->target);
}

static size_t part_count(const struct phase_job *fitted)
{
    return 1 + fitted->job.files.count;
}

/* The job's own target, and then its files. NULL for a file that is no target. */
static const struct session_target *target_of_part(const struct session *session,
                                                   const struct phase_job *fitted, size_t part)
{
    const struct target *target = part ? fitted->job.files.items[part - 1].target : fitted->target;
    return target ? session_target_with(session, target) : NULL;
}

bool session_resume_job(const struct session *session, const struct phase_job *fitted,
                        struct error *error)
{
    for (size_t part = 0; part < part_count(fitted); part++) {
        const struct session_target *tested = target_of_part(session, fitted, part);
        if (!tested || !tested->suspended)
            continue;
        if (!session_resume(tested, error))
            return false;
        target_close_guard(tested->target, &tested->access);
    }
    return true;
}

void session_suspend_job(const struct session *session, const struct phase_job *fitted)
{
    for (size_t part = 0; part < part_count(fitted); part++) {
        const struct session_target *tested = target_of_part(session, fitted, part);
        if (tested)
            session_suspend(tested);
    }
}
