/* `rawio fio`, which takes fio's arguments and prints as fio does. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/command.h"
#include "cmd/run/measure.h"
#include "compat/fio/fio_create_on_open.h"
#include "compat/fio/fio_layout.h"
#include "compat/fio/fio_printing.h"
#include "compat/fio/input/fio_arithmetic.h"
#include "compat/fio/output/fio_wording.h"
#include "compat/fio/results/reader.h"
#include "platform/files/files.h"
#include "process/interrupt.h"
#include "process/withheld.h"
#include "session/session.h"
#include "target/extend.h"
#include "terminal/output.h"

static int failed_jobs; /* for the exit status, which is chosen after the run is freed */

static bool check_read_only(const struct fio_run *run, struct error *error)
{
    FOR_EACH (const struct fio_clone, clone, run->clones)
        if (load_spec_writes(&clone->spec)) {
            error_set(error, ERROR_USAGE, 0, "--readonly forbids a job that writes");
            return fio_job_blame(&run->arguments.set, clone->job, "rw", error);
        }
    FOR_EACH (const struct fio_file, file, run->files)
        if (file->maker || file->unlink)
            return FAIL(error, ERROR_USAGE, "--readonly forbids %s %s",
                        file->maker ? "laying out" : "removing", file->path);
    return true;
}

static void list_files(struct fio_run *run)
{
    struct fio_arguments *arguments = &run->arguments;
    run->uses = output_list_files(&arguments->request);
    FOR_EACH (const char *, path, arguments->set.files)
        file_uses_add(&run->uses, FILE_INPUT, "the job file", *path);
    FOR_EACH (const struct fio_clone, clone, run->clones)
        for (struct fio_clone each = *clone; each.file < max_u64(1, each.spec.load.file_count);
             each.file++)
            file_uses_add(&run->uses, FILE_WORKED_ON, "a job",
                          fio_clone_path(&arguments->set, &each));
    if (fio_report_is_saved(run))
        file_uses_add(&run->uses, FILE_OUTPUT, "--output", run->destination.path.data);
    else if (run->destination.fd > STDERR_FILENO) /* never replaced, and never a job's file */
        file_uses_add(&run->uses, FILE_INPUT, "--output", run->destination.path.data);
    fio_recorder_list_logs(run->recorder, &run->uses);
}

/* Before the run, so that a long one cannot end with nowhere to save. */
static bool check_outputs(const struct fio_run *run, struct error *error)
{
    if (!output_check(run->document->command, &run->arguments.request, &run->uses, error))
        return false;
    FOR_EACH (const struct file_use, use, run->uses)
        if (use->role == FILE_OUTPUT &&
            !(file_check_output(use->path, error) && target_check_new_name(use->path, error)))
            return false;
    return true;
}

/* A dry run makes no file, so it can try only the jobs whose files are there. */
static bool run_loads(struct fio_run *run, struct error *error)
{
    struct request *request = &run->arguments.request;
    bool begins_phase = true;
    FOR_EACH (const struct fio_clone, clone, run->clones) {
        begins_phase |= !clone->spec.joined;
        if (clone->job->create_only || clone->spec.size.bytes == 0 ||
            (request->dry_run && clone->unready))
            continue;
        *LIST_ADD(request->loads) = clone->spec;
        request->loads.items[request->loads.count - 1].joined = !begins_phase;
        begins_phase = false;
    }
    WITHHOLD(run->planned);
    bool ok = request->loads.count == 0 || measure(request, &run->observer, run->document, error);
    withhold_no_more(&run->planned);
    return ok;
}

static bool dry_run(struct fio_run *run, struct error *error)
{
    return fio_print_dry_run(run, error) && run_loads(run, error) && fio_print_plan(run, error);
}

/* Saves all that it can, whatever became of the run. */
static bool deliver(struct fio_run *run, const struct error *failure, struct error *error)
{
    struct document *document = run->document;
    int code = interrupt_pending() ? EINTR : failure->code ? failure->code : EIO;
    if (failure->class > ERROR_VERDICT)
        document_fail(document, failure);
    if (run->idleness.last.count == 0) /* the time since the last job is no part of it */
        fio_idleness_sample(&run->idleness);
    bool ok = fio_print_report(run, document, failure->class ? code : 0, error) &&
              fio_destination_save(&run->destination, error);
    fio_recorder_save_logs(run->recorder, &document->errors);
    output_save(&run->arguments.request, &run->uses, document);
    return ok;
}

/*
 * No script may find an earlier pass there, even after a usage error: the files have been looked at
 * by now, and the same arguments may have suited them before. fio's formats cannot say why.
 */
static void deliver_failure(struct fio_run *run, const struct error *failure)
{
    if (run->arguments.request.dry_run)
        return;
    document_fail(run->document, failure);
    if (fio_report_is_saved(run))
        output_save_failure(&run->uses, run->document, run->destination.path.data);
    output_save(&run->arguments.request, &run->uses, run->document);
}

static bool run_jobs(struct fio_run *run, const struct target_access *access, struct error *error)
{
    struct document *document = run->document;
    struct error lost = {0}, lacking = {0};
    run->started = clock_now();
    bool ok = fio_print_banner(run, error) &&
              fio_leave_files_to_workers(&run->files, &run->clones, &document->notes, error) &&
              fio_files_extend(&run->files, access, &run->arguments.request.loads, error) &&
              run_loads(run, error);
    if (!ok && document->results.count == 0) {
        fio_files_undo(&run->files, access, &document->errors);
        deliver_failure(run, error);
        return false;
    }
    if (!fio_files_check_lengths(&run->clones, document, &lacking)) {
        if (error->class > ERROR_VERDICT)
            document_fail(document, error);
        if (error->class != ERROR_VERDICT)
            *error = lacking;
        ok = false;
    }
    fio_files_finish(&run->files, access, &document->errors);
    if (!deliver(run, error, &lost))
        document_fail(document, &lost);
    return ok && (document->errors.count == 0 || FAIL(error, ERROR_FAILED, "%s", ""));
}

static bool guard_files(struct fio_run *run, struct target_access *access, struct error *error)
{
    FOR_EACH (const struct fio_clone, clone, run->clones)
        *LIST_ADD(run->planned) = clone->spec;
    session_access_for_loads(access, &run->planned);
    return fio_files_guard(&run->files, access, &run->document->plan, error);
}

static bool perform(struct fio_run *run, struct error *error)
{
    struct fio_arguments *arguments = &run->arguments;
    struct request *request = &arguments->request;
    if (fio_arguments_only_ask(arguments))
        return fio_print_answer(arguments, error);
    fio_note_bare_sums(&arguments->set, &run->document->notes);
    if (!fio_make_clones(&arguments->set, false, &run->clones, &run->document->notes, error))
        return false;
    if (arguments->parse_only || arguments->show_command)
        return !arguments->show_command || fio_print_answer(arguments, error);
    if (!fio_observe(run, error))
        return false;
    request->script = consent_from_environment();
    struct target_access access = session_access(request, &run->observer, true);
    list_files(run);
    if (!check_outputs(run, error) ||
        (!request->dry_run && !fio_destination_open(&run->destination, error)))
        return false;
    if (!fio_files_find(&arguments->set, &run->clones, &run->files, error) ||
        (request->read_only && !check_read_only(run, error)) || !guard_files(run, &access, error) ||
        !placements_open(&run->placements, &run->planned, request->dry_run, error)) {
        deliver_failure(run, error);
        return false;
    }
    return request->dry_run ? dry_run(run, error) : run_jobs(run, &access, error);
}

static bool run_fio(bool by_link, const struct request *request, struct document *document,
                    struct error *error)
{
    struct fio_run run = {.document = document, .by_link = by_link};
    interrupt_hold_status_requests();
    /* Its own report is that of a plain run, which is what `report` and `compare` take. */
    TEXT_COPY(document->command, "run");
    terms_choose(fio_terms);
    bool parsed = fio_arguments_parse(request->foreign_argc, request->foreign_argv, &run.arguments,
                                      true, error);
    WITHHOLD(run.arguments.set.jobs);
    WITHHOLD(run.clones);
    WITHHOLD(run.files);
    bool ok = parsed && perform(&run, error);
    failed_jobs = run.failed_jobs;
    withhold_no_more(&run.arguments.set.jobs);
    withhold_no_more(&run.clones);
    withhold_no_more(&run.files);
    placements_close(&run.placements, &document->notes);
    fio_print_warnings(&run, error);
    fio_stop_observing(&run);
    free(run.clones.items);
    free(run.planned.items);
    fio_files_free(&run.files);
    free(run.uses.items);
    consent_free(run.arguments.request.script);
    fio_arguments_free(&run.arguments);
    return ok;
}

static bool command_fio(const struct request *request, const struct observer *observer,
                        struct document *document, struct error *error)
{
    (void)observer;
    return run_fio(false, request, document, error);
}

static bool command_fio_by_link(const struct request *request, const struct observer *observer,
                                struct document *document, struct error *error)
{
    (void)observer;
    return run_fio(true, request, document, error);
}

static int exit_as_fio(enum error_class class)
{
    return interrupt_pending()   ? SIGNAL_STATUS
           : class == ERROR_NONE ? 0
           : failed_jobs         ? failed_jobs
                                 : 1;
}

static const struct command fio_link = {
    .name = "fio",
    .run = command_fio_by_link,
    .parses_itself = true,
    .exit_status = exit_as_fio,
};

const struct command fio_command = {
    .name = "fio",
    .operands = "ARGS",
    .summary = "run fio's jobs, with its flags and output",
    .run = command_fio,
    .reader = &fio_result_reader,
    .parses_itself = true,
    .by_link = &fio_link,
};
