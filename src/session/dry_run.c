/* What a phase would do, in words. */
#include <inttypes.h>

#include "session/session.h"

#define PART_LIMIT 512

static void describe_extent(const struct job *job, uint64_t times, char text[PART_LIMIT])
{
    text[0] = '\0';
    if (job->load.count)
        text_append(text, PART_LIMIT, "%" PRIu64 " I/Os%s", job->load.count,
                    job->load.time_ns ? " or " : "");
    if (job->load.time_ns)
        text_append(text, PART_LIMIT, "%s", duration_label(job->load.time_ns).text);
    if (job->load.rate > 0)
        text_append(text, PART_LIMIT, ", at %g a second", job->load.rate);
    if (times > 1)
        text_append(text, PART_LIMIT, ", up to %" PRIu64 " times", times);
    if (job->load.warmup_ns)
        text_append(text, PART_LIMIT, ", after %s of warm-up",
                    duration_label(job->load.warmup_ns).text);
}

static void describe_records(const struct job *job, char text[PART_LIMIT])
{
    if (job->records[0])
        text_copy(text, PART_LIMIT, job->records);
    else if (job->record_min < job->record_max)
        text_format(text, PART_LIMIT, "%s to %s", size_label(job->record_min).text,
                    size_label(job->record_max).text);
    else
        text_copy(text, PART_LIMIT, size_label(job->record_max).text);
}

void session_plan(const struct session *session, const struct phase *phase, uint64_t times)
{
    FOR_EACH (const struct phase_job, fitted, *phase) {
        const struct job *job = &fitted->job;
        const char *name = fitted->spec->name;
        char records[PART_LIMIT], extent[PART_LIMIT];
        describe_records(job, records);
        describe_extent(job, times, extent);
        message_add(&session->document->plan,
                    "%s %s%s%s: would %s%s %s%s, within %s from offset %" PRIu64
                    "; records of %s, %" PRIu32 " worker%s at depth %" PRIu32 " (%s), %s.",
                    test_names[job->load.test], fitted->id, name[0] ? " " : "", name,
                    fitted > phase->items ? "at the same time " : "",
                    !job_writes(job)          ? "read"
                    : !job_does(job, IO_READ) ? "WRITE"
                                              : "read and WRITE",
                    job->load.file_per_worker ? "a scratch file for each worker in "
                    : fitted->target->scratch ? "a scratch file in "
                                              : "",
                    fitted->target->facts.path, size_label(job->size).text, job->offset, records,
                    job->load.workers, job->load.workers == 1 ? "" : "s", job->load.depth,
                    engine_names[job->load.engine], extent);
    }
}
