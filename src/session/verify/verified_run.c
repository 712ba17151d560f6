#include <stdlib.h>

#include "base/terms.h"
#include "process/interrupt.h"
#include "process/process.h"
#include "session/verify/read_back.h"

static void ready_files(const struct phase *phase, struct session_target *tested)
{
    uint64_t longest = 0;
    bool written = false;
    FOR_EACH (const struct phase_job, fitted, *phase)
        if (fitted->job.load.verify && phase_job_uses(fitted, tested->target)) {
            longest = max_u64(longest, fitted->job.record_max);
            written |= job_writes(&fitted->job);
        }
    for (unsigned i = 0; longest > 0 && i < tested->files_open; i++) {
        tested->verify.files[i].being_written = written;
        overlap_queue_reset(&tested->verify.files[i].queue, longest);
    }
}

bool verify_phase_begin(struct session *session, const struct phase *phase, struct error *error)
{
    FOR_EACH (struct session_target, tested, session->targets)
        ready_files(phase, tested);
    FOR_EACH (struct phase_job, fitted, *phase) {
        struct verified_job **link = &fitted->verified;
        for (size_t i = 0; fitted->job.load.verify && i < job_file_count(&fitted->job); i++) {
            struct phase_job part = session_job_part(fitted, i);
            const struct verified_target *tested = &session_target_of(session, &part)->verify;
            unsigned kind = verify_data_kind(tested, &part.job);
            *link = verified_job_open(&fitted->job, tested->files, kind, error);
            if (!*link)
                return false;
            link = &(*link)->next;
        }
    }
    return true;
}

static struct job_findings *findings_of(struct session *session, const struct phase_job *fitted,
                                        const struct result *run)
{
    struct session_target *tested = session_target_of(session, fitted);
    FOR_EACH (struct job_findings, findings, session->verify.findings)
        if (findings->tested == tested && findings->row.job_number == fitted->number)
            return findings;
    struct job_findings *findings = LIST_ADD(session->verify.findings);
    findings->tested = tested;
    result_init(&findings->row, run->test, run->id);
    TEXT_COPY(findings->row.load, run->load);
    findings->row.job_number = fitted->number;
    findings->row.job = run->job;
    findings->row.target = run->target;
    findings->row.workers = run->workers;
    findings->row.depth = run->depth;
    if (run->job.files.count) {
        findings->row.job = fitted->job;
        if (fitted->target != run->job.files.items->target) {
            TEXT_COPY(findings->job_id, run->id);
            TEXT_COPY(findings->row.id, tested->id);
            TEXT_COPY(findings->row.target.path, tested->path);
        }
    }
    return findings;
}

static bool may_touch(const struct session_target *tested)
{
    for (unsigned i = 0; i < tested->files_open; i++)
        if (tested->verify.files[i].in_doubt)
            return false;
    return !tested->target->hung && !interrupt_pending();
}

static void narrow_failures(struct session *session, struct job_findings *findings,
                            struct verified_job *verified)
{
    struct error error = {0};
    for (unsigned i = 0; i < verified->failed_count && may_touch(findings->tested); i++)
        if (!narrow_failed_io(session, findings, &verified->failed[i], &error)) {
            document_fail(session->document, &error);
            verified->files->in_doubt = true;
        }
    /* Those of a disk that has died say nothing of its sectors. */
    if (may_touch(findings->tested))
        findings_add(findings, &verified->other_failures);
}

static void collect_job(struct session *session, const struct phase_job *fitted, struct result *run)
{
    struct verified_job *verified = fitted->verified;
    struct job_findings *findings = findings_of(session, fitted, run);
    struct session_target *tested = findings->tested;
    struct verification counts = {0};
    run->job_number = fitted->number;
    verified_job_finish(verified, fitted->job.load.workers, fitted->target->facts.logical_block,
                        &counts);
    verification_add(&run->verify, &counts);
    tested->verify.fio_bytes += fitted->job.load.verify_earlier ? counts.foreign_bytes : 0;
    findings_add(findings, &verified->log);
    /* A worker that died or hung may have left a write, or the history itself, half done. */
    for (struct verified_file *file = verified->files; file < verified->files + tested->files_open;
         file++)
        file->in_doubt |= file->queue.writes > 0 || atomic_load(&file->lock.taken);
    narrow_failures(session, findings, verified);
}

void verify_phase_end(struct session *session, const struct phase *phase, struct result *results)
{
    for (size_t i = 0; i < phase->count; i++) {
        struct phase_job *fitted = &phase->items[i];
        for (size_t file = 0; fitted->verified; file++) {
            struct phase_job part = session_job_part(fitted, file);
            if (results[i].started_unix_us)
                collect_job(session, &part, &results[i]);
            fitted->verified = part.verified->next;
            verified_job_close(part.verified);
        }
        session_target_of(session, fitted)->verify.checked_bytes += results[i].verify.checked_bytes;
    }
}

/*
 * The job whose row tells of the read-back at an offset: the last load that writes there, or else
 * the last job that has it in its range. Lowers *end to where that could change.
 */
static struct job_findings *owner_at(const struct session *session,
                                     const struct session_target *tested, uint64_t offset,
                                     uint64_t *end)
{
    struct job_findings *writer = NULL, *user = NULL, *any = NULL;
    FOR_EACH (struct job_findings, findings, session->verify.findings) {
        const struct job *job = &findings->row.job;
        if (findings->tested != tested)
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

static bool read_back_target(const struct session *session, const struct session_target *tested,
                             struct error *error)
{
    struct span written = session_written_span(tested);
    for (uint64_t at = written.offset, end; at < span_end(written); at = end) {
        end = span_end(written);
        struct job_findings *owner = owner_at(session, tested, at, &end);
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

/* Returns how many bytes of the target are faulty. */
static uint64_t complete_rows(struct session *session, const struct session_target *tested,
                              bool complete)
{
    fault_list all = {0};
    uint64_t unlisted = 0;
    FOR_EACH (struct job_findings, findings, session->verify.findings) {
        struct result *row =
            findings->tested == tested ? row_of(session->document, findings) : NULL;
        if (!row)
            continue;
        faults_merge(&row->faults, FAULTS_OF(findings->row.faults));
        unlisted +=
            faults_merge(&all, FAULTS_OF(row->faults)) + findings->row.verify.unlisted_bytes;
        row->verify.unlisted_bytes = findings->row.verify.unlisted_bytes;
        row->verify.read_back = findings->row.verify.read_back;
        row->verify.memory_bytes = atomic_load(&session->verify.pool->used);
        row->verify.complete = complete;
    }
    uint64_t bytes = faults_bytes(FAULTS_OF(all)) + unlisted;
    free(all.items);
    return bytes;
}

/* `ok` is that of the loads. False if the target was not verified though they went well. */
static bool finish_target(struct session *session, struct session_target *tested, bool ok,
                          struct error *verdict, struct error *error)
{
    bool readable = may_touch(tested);
    bool complete = readable && read_back_target(session, tested, error);
    uint64_t faulty = complete_rows(session, tested, complete && !tested->verify.fio_bytes);
    if (faulty > 0) {
        if (!verdict->class)
            error_append(verdict, "%s found faults in ", term(TERM_VERIFY));
        error_append(verdict, "%s%s of %s", verdict->class ? ", " : "", size_label(faulty).text,
                     tested->path);
        verdict->class = ERROR_VERDICT;
    }
    if (!readable)
        return !ok || (interrupt_check(error) &&
                       FAIL(error, ERROR_FAILED, "%s was not read back", tested->path));
    if (complete && tested->verify.fio_bytes > 0)
        return FAIL(error, ERROR_FAILED,
                    "cannot check %s of %s, which fio itself wrote; check it with fio, or write it "
                    "again with rawio",
                    size_label(tested->verify.fio_bytes).text, tested->path);
    if (complete && ok && !tested->one_of_many && tested->written_bytes == 0 &&
        tested->verify.checked_bytes == 0)
        return FAIL(error, ERROR_FAILED,
                    "%s checked nothing: what was read of %s is not rawio's data; verify a "
                    "load that writes, or a range that one has written",
                    term(TERM_VERIFY), tested->path);
    return complete;
}

/* A job's row tells of the read-back of all its files. Their faults have rows of their own. */
static void add_later_files(const struct session *session, bool ok)
{
    FOR_EACH (const struct job_findings, findings, session->verify.findings)
        FOR_EACH (struct result, row, session->document->results) {
            const struct read_back *part = &findings->row.verify.read_back;
            if (row->job_number != findings->row.job_number ||
                !text_equal(row->id, findings->job_id))
                continue;
            row->verify.read_back.bytes += part->bytes;
            row->verify.read_back.ios += part->ios;
            row->verify.read_back.seconds += part->seconds;
            row->verify.complete &= ok;
        }
}

bool verify_close(struct session *session, bool ok, struct error *error)
{
    struct verified_run *run = &session->verify;
    struct error verdict = {0};
    bool loads_ok = ok;
    FOR_EACH (struct session_target, tested, session->targets) {
        struct error failure = {0};
        if (run->findings.count == 0 || !tested->verify.asked ||
            finish_target(session, tested, loads_ok, &verdict, &failure))
            continue;
        if (!ok)
            document_fail(session->document, error);
        *error = failure;
        error->class = ERROR_FAILED;
        ok = false;
    }
    add_later_files(session, ok);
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
