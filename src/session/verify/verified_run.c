#include <stdlib.h>

#include "base/terms.h"
#include "process/interrupt.h"
#include "process/process.h"
#include "session/verify/read_back.h"

static void ready_files(const struct session *session, const struct phase *phase)
{
    const struct verified_run *run = &session->verify;
    struct {
        uint64_t longest;
        bool written;
    } *of = memory_zeroed(run->files.count, sizeof *of);
    FOR_EACH (const struct phase_job, fitted, *phase)
        for (size_t i = 0; fitted->job.load.verify && i < verify_file_count(&fitted->job); i++) {
            size_t place = (size_t)(verify_file_of(session, fitted, i) - run->files.items);
            of[place].longest = max_u64(of[place].longest, fitted->job.record_max);
            of[place].written |= job_writes(&fitted->job);
        }
    for (size_t place = 0; place < run->files.count; place++)
        if (of[place].longest > 0) {
            run->files.items[place].state->being_written = of[place].written;
            overlap_queue_reset(&run->files.items[place].state->queue, of[place].longest);
        }
    free(of);
}

static verified_parts parts_of(const struct session *session, const struct phase_job *fitted)
{
    verified_parts parts = {0};
    for (size_t i = 0; i < verify_file_count(&fitted->job); i++) {
        const struct checked_file *file = verify_file_of(session, fitted, i);
        struct phase_job part = session_job_part(fitted, i);
        *LIST_ADD(parts) =
            (struct verified_part){file->state, verify_data_kind(&file->tested->verify, &part.job)};
    }
    return parts;
}

bool verify_phase_begin(struct session *session, const struct phase *phase, struct error *error)
{
    if (session->verify.files.count > 0)
        ready_files(session, phase);
    FOR_EACH (struct phase_job, fitted, *phase)
        if (fitted->job.load.verify &&
            !(fitted->verified = verified_job_open(&fitted->job, parts_of(session, fitted), error)))
            return false;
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
    return findings;
}

static bool may_touch(const struct session *session, const struct session_target *tested)
{
    FOR_EACH (const struct checked_file, file, session->verify.files)
        if (file->tested == tested && file->state->in_doubt)
            return false;
    return !tested->target->hung && !interrupt_pending();
}

static void narrow_failures(struct session *session, struct job_findings *findings,
                            const struct phase_job *fitted)
{
    const struct verified_job *verified = fitted->verified;
    bool sound = may_touch(session, findings->tested);
    for (unsigned i = 0; sound && i < verified->failed_count; i++) {
        const struct checked_file *file = verify_file_of(session, fitted, verified->failed[i].part);
        struct error error = {0};
        if (may_touch(session, file->tested) &&
            !narrow_failed_io(session, findings, fitted, &verified->failed[i], &error)) {
            document_fail(session->document, &error);
            file->state->in_doubt = true;
        }
        sound = may_touch(session, file->tested);
    }
    /* Those of a disk that has died say nothing of its sectors. */
    if (sound)
        findings_add(findings, &verified->other_failures);
}

static void note_use(struct checked_file *file, struct checked_range use)
{
    FOR_EACH (const struct checked_range, earlier, file->uses)
        if (earlier->findings == use.findings)
            return;
    *LIST_ADD(file->uses) = use;
}

static void count_writer(struct verified_run *verify, const struct phase_job *fitted,
                         struct result *run)
{
    const struct load *load = &fitted->job.load;
    /* So that a change of rate is looked for in the writing alone. */
    if (run->counts.read_backs == 1)
        run->series.loaded_ns -= min_u64(run->series.loaded_ns, run->counts.reading_back_ns);
    verify->writers++;
    verify->read_by_writer = load->verify_each_pass && !load->cached && run->complete &&
                             run->counts.writes_read_back == run->of[IO_WRITE].ios;
}

static void collect_job(struct session *session, const struct phase_job *fitted, struct result *run)
{
    const struct job *job = &fitted->job;
    struct job_findings *findings = findings_of(session, fitted, run);
    size_t place = (size_t)(findings - session->verify.findings.items);
    struct verification counts = {0};
    run->job_number = fitted->number;
    verified_job_finish(fitted->verified, job->load.workers, &counts);
    verification_add(&run->verify, &counts);
    findings->tested->verify.checked_bytes += counts.checked_bytes;
    findings->tested->verify.job_failed |= run->counts.failure != 0;
    findings->tested->verify.begun |= run->ios > 0 || !run->counts.stopped;
    findings->tested->verify.fio_bytes += job->load.verify_earlier ? counts.foreign_bytes : 0;
    findings_add(findings, &fitted->verified->log);
    for (size_t i = 0; i < verify_file_count(job); i++) {
        struct checked_file *file = verify_file_of(session, fitted, i);
        struct span range = job_file_range(job, i);
        note_use(file, (struct checked_range){range, place, job_writes(job) && fitted->number});
        /* A worker that died or hung may have left a write, or the history itself, half done. */
        file->state->in_doubt |=
            file->state->queue.writes > 0 || atomic_load(&file->state->lock.taken);
    }
    if (job_writes(job))
        count_writer(&session->verify, fitted, run);
    narrow_failures(session, findings, fitted);
}

void verify_phase_end(struct session *session, const struct phase *phase, struct result *results)
{
    for (size_t i = 0; i < phase->count; i++) {
        struct phase_job *fitted = &phase->items[i];
        if (fitted->verified && results[i].started_unix_us)
            collect_job(session, fitted, &results[i]);
        verified_job_close(fitted->verified);
        fitted->verified = NULL;
    }
}

/*
 * The job whose row tells of the read-back at an offset: the last load that writes there, or else
 * the last job that has it in its range. Lowers *end to where that could change.
 */
static struct job_findings *owner_at(const struct session *session, const struct checked_file *file,
                                     uint64_t offset, uint64_t *end)
{
    struct job_findings *writer = NULL, *user = NULL, *any = NULL;
    FOR_EACH (const struct checked_range, use, file->uses) {
        any = &session->verify.findings.items[use->findings];
        if (use->range.offset > offset) {
            *end = min_u64(*end, use->range.offset);
        } else if (span_end(use->range) > offset) {
            *end = min_u64(*end, span_end(use->range));
            user = any;
            writer = use->written ? any : writer;
        }
    }
    return writer ? writer : user ? user : any;
}

static int by_owner(const void *a, const void *b)
{
    const struct read_back_part *one = a, *other = b;
    if (one->owner != other->owner)
        return one->owner > other->owner ? 1 : -1;
    return (one->file > other->file) - (one->file < other->file);
}

/* An open file has a pass for each part, and the closed ones have one for each owner. */
static bool read_back_target(const struct session *session, const struct session_target *tested,
                             struct error *error)
{
    LIST(struct read_back_part) closed = {0};
    bool ok = true;
    FOR_EACH (const struct checked_file, file, session->verify.files)
        for (uint64_t at = file->written.offset, end;
             ok && file->tested == tested && at < span_end(file->written); at = end) {
            end = span_end(file->written);
            struct read_back_part part = {.file = file, .owner = owner_at(session, file, at, &end)};
            part.range = (struct span){at, end - at};
            if (part.owner && file->closed)
                *LIST_ADD(closed) = part;
            else if (part.owner)
                ok = read_back(session, &part, 1, error);
        }
    if (closed.count > 0)
        qsort(closed.items, closed.count, sizeof *closed.items, by_owner);
    for (size_t first = 0, next = 1; ok && first < closed.count; first = next++) {
        while (next < closed.count && closed.items[next].owner == closed.items[first].owner)
            next++;
        ok = read_back(session, &closed.items[first], next - first, error);
    }
    free(closed.items);
    if (!ok)
        error_prefix(error, "the read-back failed: ");
    return ok;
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

static const struct checked_file *file_with(const struct verified_run *run,
                                            const struct fault *fault)
{
    return &run->files.items[fault->offset / run->file_stride];
}

static void complete_row(struct session *session, struct job_findings *findings)
{
    const struct verified_run *run = &session->verify;
    struct result *row = row_of(session->document, findings);
    if (!row)
        return;
    FOR_EACH (struct fault, earlier, row->faults)
        buffer_free(&earlier->file);
    row->faults.count = 0;
    FOR_EACH (const struct fault, found, findings->row.faults) {
        const struct checked_file *file = file_with(run, found);
        struct fault *fault = LIST_ADD(row->faults);
        *fault = *found;
        fault->offset -= file->state->base;
        if (file->named)
            buffer_add(&fault->file, file->state->path);
    }
    row->verify.unlisted_bytes = findings->row.verify.unlisted_bytes;
    row->verify.read_back = findings->row.verify.read_back;
    row->verify.memory_bytes = atomic_load(&run->pool->used);
    row->verify.complete = !findings->unread;
}

/* Of the jobs whose first file is the target. */
static void add_to_verdict(const struct verified_run *run, const struct session_target *tested,
                           struct error *verdict)
{
    fault_list all = {0};
    uint64_t bytes = 0;
    size_t files = 0;
    FOR_EACH (const struct job_findings, findings, run->findings)
        if (findings->tested == tested)
            bytes += faults_merge(&all, FAULTS_OF(findings->row.faults)) +
                     findings->row.verify.unlisted_bytes;
    FOR_EACH (const struct fault, fault, all)
        files += fault == all.items || file_with(run, fault) != file_with(run, fault - 1);
    if (all.count > 0) {
        if (!verdict->class)
            error_append(verdict, "%s found faults in ", term(TERM_VERIFY));
        error_append(verdict, "%s%s of %s", verdict->class ? ", " : "",
                     size_label(bytes + faults_bytes(FAULTS_OF(all))).text,
                     file_with(run, all.items)->state->path);
        if (files > 1)
            error_append(verdict, " and %s%zu more file%s", bytes ? "at least " : "", files - 1,
                         files > 2 ? "s" : "");
        verdict->class = ERROR_VERDICT;
    }
    free(all.items);
}

static void note_unread(const struct verified_run *run, const struct session_target *tested)
{
    FOR_EACH (const struct checked_file, file, run->files)
        FOR_EACH (const struct checked_range, use, file->uses)
            run->findings.items[use->findings].unread |= file->tested == tested;
}

/* `ok` is that of the loads. False if the target was not verified though they went well. */
static bool finish_target(struct session *session, struct session_target *tested, bool ok,
                          struct error *error)
{
    const struct verified_run *run = &session->verify;
    bool readable = may_touch(session, tested), read = run->writers == 1 && run->read_by_writer;
    bool complete = readable && (read || read_back_target(session, tested, error));
    if (!complete || tested->verify.fio_bytes)
        note_unread(run, tested);
    if (!readable)
        return !ok || (interrupt_check(error) &&
                       FAIL(error, ERROR_FAILED, "%s was not read back", tested->path));
    if (complete && tested->verify.fio_bytes > 0)
        return FAIL(error, ERROR_FAILED,
                    "cannot check %s of %s, which fio itself wrote; check it with fio, or write it "
                    "again with rawio",
                    size_label(tested->verify.fio_bytes).text, tested->path);
    if (complete && ok && !tested->one_of_many && !tested->verify.begun) {
        message_add(&session->document->notes,
                    "Nothing of %s was verified: its job was stopped before the first I/O.",
                    tested->path);
        return true;
    }
    if (complete && ok && !tested->one_of_many && tested->written_bytes == 0 &&
        tested->verify.checked_bytes == 0)
        return FAIL(error, ERROR_FAILED,
                    "%s checked nothing: what was read of %s is not rawio's data; verify a "
                    "load that writes, or a range that one has written",
                    term(TERM_VERIFY), tested->path);
    return complete;
}

static void free_run(struct verified_run *run)
{
    FOR_EACH (struct job_findings, findings, run->findings)
        result_free(&findings->row);
    FOR_EACH (struct checked_file, file, run->files)
        free(file->uses.items);
    free(run->findings.items);
    free(run->files.items);
    if (run->pool)
        process_unmap(run->pool, (size_t)run->pool->size);
}

bool verify_close(struct session *session, bool ok, struct error *error)
{
    struct verified_run *run = &session->verify;
    struct error verdict = {0};
    bool loads_ok = ok;
    FOR_EACH (struct session_target, tested, session->targets) {
        struct error failure = {0};
        if (run->findings.count == 0 || !tested->verify.asked ||
            finish_target(session, tested, loads_ok && !tested->verify.job_failed, &failure))
            continue;
        if (!ok)
            document_fail(session->document, error);
        *error = failure;
        error->class = ERROR_FAILED;
        ok = false;
    }
    FOR_EACH (struct job_findings, findings, run->findings)
        complete_row(session, findings);
    FOR_EACH (const struct session_target, tested, session->targets)
        add_to_verdict(run, tested, &verdict);
    free_run(run);
    if (verdict.class == ERROR_NONE)
        return ok;
    if (!ok)
        document_fail(session->document, error);
    *error = verdict;
    return false;
}
