#include <stdlib.h>

#include "base/terms.h"
#include "process/interrupt.h"
#include "process/process.h"
#include "session/verify/read_back.h"

static void ready_files(const struct phase *phase, struct subject *subject)
{
    uint64_t longest = 0;
    bool written = false;
    FOR_EACH (const struct phase_job, placed, *phase)
        if (placed->target == subject->target && placed->job.load.verify) {
            longest = max_u64(longest, placed->job.record_max);
            written |= job_writes(&placed->job);
        }
    for (unsigned i = 0; longest > 0 && i < subject->files_open; i++) {
        subject->verify.files[i].being_written = written;
        overlap_queue_reset(&subject->verify.files[i].queue, longest);
    }
}

bool verify_phase_begin(struct session *session, const struct phase *phase, struct error *error)
{
    FOR_EACH (struct subject, subject, session->subjects)
        ready_files(phase, subject);
    FOR_EACH (struct phase_job, placed, *phase) {
        const struct verified_subject *subject = &session_subject_of(session, placed)->verify;
        if (placed->job.load.verify &&
            !(placed->verified = verified_job_open(
                  &placed->job, subject->files,
                  verify_data_kind(subject, placed->job.load.compressible_pct), error)))
            return false;
    }
    return true;
}

static struct job_findings *findings_of(struct session *session, const struct phase_job *placed,
                                        const struct result *run)
{
    struct subject *subject = session_subject_of(session, placed);
    FOR_EACH (struct job_findings, findings, session->verify.findings)
        if (findings->subject == subject && findings->row.job_number == placed->number)
            return findings;
    struct job_findings *findings = LIST_ADD(session->verify.findings);
    findings->subject = subject;
    result_init(&findings->row, run->test, run->id);
    TEXT_COPY(findings->row.load, run->load);
    findings->row.job_number = placed->number;
    findings->row.job = run->job;
    findings->row.target = run->target;
    findings->row.workers = run->workers;
    findings->row.depth = run->depth;
    return findings;
}

static bool may_touch(const struct subject *subject)
{
    for (unsigned i = 0; i < subject->files_open; i++)
        if (subject->verify.files[i].in_doubt)
            return false;
    return !subject->target->hung && !interrupt_pending();
}

static void narrow_failures(struct session *session, struct job_findings *findings,
                            struct verified_job *verified)
{
    unsigned count = (unsigned)min_u64(atomic_load(&verified->failed_count), MOST_FAILED_IOS);
    struct error error = {0};
    for (unsigned i = 0; i < count && may_touch(findings->subject); i++)
        if (!narrow_failed_io(session, findings, &verified->failed[i], &error)) {
            document_fail(session->document, &error);
            verified->files->in_doubt = true;
        }
}

static void collect_job(struct session *session, const struct phase_job *placed, struct result *run)
{
    struct verified_job *verified = placed->verified;
    struct job_findings *findings = findings_of(session, placed, run);
    struct subject *subject = findings->subject;
    run->job_number = placed->number;
    for (unsigned i = 0; i < placed->job.load.workers; i++)
        verification_add(&run->verify, &verified->of[i].counts);
    subject->verify.checked_bytes += run->verify.checked_bytes;
    subject->verify.fio_bytes += placed->job.load.verify_earlier ? run->verify.foreign_bytes : 0;
    findings_add(findings, &verified->log);
    /* A worker that died or hung may have left a write, or the history itself, half done. */
    for (struct verified_file *file = verified->files; file < verified->files + subject->files_open;
         file++)
        file->in_doubt |= file->queue.writes > 0 || atomic_load(&file->lock.taken);
    narrow_failures(session, findings, verified);
}

void verify_phase_end(struct session *session, const struct phase *phase, struct result *results)
{
    for (size_t i = 0; i < phase->count; i++) {
        struct phase_job *placed = &phase->items[i];
        if (placed->verified && results[i].started_unix_us)
            collect_job(session, placed, &results[i]);
        verified_job_close(placed->verified);
        placed->verified = NULL;
    }
}

/*
 * The job whose row tells of the read-back at an offset: the last load that writes there, or else
 * the last job that has it in its range. Lowers *end to where that could change.
 */
static struct job_findings *owner_at(const struct session *session, const struct subject *subject,
                                     uint64_t offset, uint64_t *end)
{
    struct job_findings *writer = NULL, *user = NULL, *any = NULL;
    FOR_EACH (struct job_findings, findings, session->verify.findings) {
        const struct job *job = &findings->row.job;
        if (findings->subject != subject)
            continue;
        any = findings;
        if (job->offset > offset) {
            *end = min_u64(*end, job->offset);
        } else if (job->offset + job->size > offset) {
            *end = min_u64(*end, job->offset + job->size);
            user = findings;
            writer = job_writes(job) && findings->row.job_number ? findings : writer;
        }
    }
    return writer ? writer : user ? user : any;
}

static bool read_back_subject(const struct session *session, const struct subject *subject,
                              struct error *error)
{
    struct span written = subject_written_span(subject);
    for (uint64_t at = written.offset, end; at < span_end(written); at = end) {
        end = span_end(written);
        struct job_findings *owner = owner_at(session, subject, at, &end);
        if (owner && !read_back(session, owner, (struct span){at, end - at}, error)) {
            error_prefix(error, "the read-back failed: ");
            return false;
        }
    }
    return true;
}

static struct result *row_of(struct document *document, struct job_findings *findings)
{
    FOR_EACH (struct result, row, document->results)
        if (row->job_number && row->job_number == findings->row.job_number &&
            text_equal(row->id, findings->row.id))
            return row;
    if (findings->row.faults.count == 0)
        return NULL;
    struct result *row = LIST_ADD(document->results);
    schema_copy(&result_schema, row, &findings->row);
    return row;
}

/* Returns how many bytes of the subject are faulty. */
static uint64_t complete_rows(struct session *session, const struct subject *subject, bool complete)
{
    fault_list all = {0};
    uint64_t unlisted = 0;
    FOR_EACH (struct job_findings, findings, session->verify.findings) {
        struct result *row =
            findings->subject == subject ? row_of(session->document, findings) : NULL;
        if (!row)
            continue;
        faults_merge(&row->faults, &findings->row.faults);
        unlisted += faults_merge(&all, &row->faults) + findings->row.verify.unlisted_bytes;
        row->verify.unlisted_bytes = findings->row.verify.unlisted_bytes;
        row->verify.read_back = findings->row.verify.read_back;
        row->verify.memory_bytes = atomic_load(&session->verify.pool->used);
        row->verify.complete = complete;
    }
    uint64_t bytes = faults_bytes(&all) + unlisted;
    free(all.items);
    return bytes;
}

/* `ok` is that of the loads. False if the subject was not verified though they went well. */
static bool finish_subject(struct session *session, struct subject *subject, bool ok,
                           struct error *verdict, struct error *error)
{
    bool readable = may_touch(subject);
    bool complete = readable && read_back_subject(session, subject, error);
    uint64_t faulty = complete_rows(session, subject, complete && !subject->verify.fio_bytes);
    if (faulty > 0) {
        if (!verdict->class)
            error_append(verdict, "%s found faults in ", term(TERM_VERIFY));
        error_append(verdict, "%s%s of %s", verdict->class ? ", " : "", size_label(faulty).text,
                     subject->path);
        verdict->class = ERROR_VERDICT;
    }
    if (!readable)
        return !ok || (interrupt_check(error) &&
                       FAIL(error, ERROR_FAILED, "%s was not read back", subject->path));
    if (complete && subject->verify.fio_bytes > 0)
        return FAIL(error, ERROR_FAILED,
                    "cannot check %s of %s, which fio itself wrote; check it with fio, or write it "
                    "again with rawio",
                    size_label(subject->verify.fio_bytes).text, subject->path);
    if (complete && ok && subject->written_bytes == 0 && subject->verify.checked_bytes == 0)
        return FAIL(error, ERROR_FAILED,
                    "%s checked nothing: what was read of %s is not rawio's data; verify a "
                    "load that writes, or a range that one has written",
                    term(TERM_VERIFY), subject->path);
    return complete;
}

bool verify_close(struct session *session, bool ok, struct error *error)
{
    struct verified_run *run = &session->verify;
    struct error verdict = {0};
    bool loads_ok = ok;
    FOR_EACH (struct subject, subject, session->subjects) {
        struct error failure = {0};
        if (run->findings.count == 0 || !subject->verify.asked ||
            finish_subject(session, subject, loads_ok, &verdict, &failure))
            continue;
        if (!ok)
            document_fail(session->document, error);
        *error = failure;
        error->class = ERROR_FAILED;
        ok = false;
    }
    FOR_EACH (struct job_findings, findings, run->findings)
        result_free(&findings->row);
    free(run->findings.items);
    if (run->pool)
        process_unmap(run->pool, (size_t)run->pool->size);
    if (verdict.class == ERROR_NONE)
        return ok;
    if (!ok)
        document_fail(session->document, error);
    *error = verdict;
    return false;
}
