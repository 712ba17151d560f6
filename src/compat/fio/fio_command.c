/* `rawio fio`, which takes fio's arguments and prints as fio does. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/floor.h"
#include "base/clock.h"
#include "cmd/command.h"
#include "cmd/run/measure.h"
#include "compat/fio/fio_create_on_open.h"
#include "compat/fio/fio_layout.h"
#include "compat/fio/input/fio_arguments.h"
#include "compat/fio/input/fio_arithmetic.h"
#include "compat/fio/input/fio_help.h"
#include "compat/fio/output/fio_destination.h"
#include "compat/fio/output/fio_recorder.h"
#include "compat/fio/output/fio_wording.h"
#include "compat/fio/results/reader.h"
#include "platform/files/files.h"
#include "process/interrupt.h"
#include "process/withheld.h"
#include "report/report.h"
#include "session/session.h"
#include "target/extend.h"
#include "terminal/display.h"
#include "terminal/output.h"

#define SIGNAL_STATUS 128
#define MOST_FAILED_JOBS (SIGNAL_STATUS - 1)

struct fio_run {
    struct fio_arguments arguments;
    fio_clones clones;
    load_list planned; /* the clones' loads, for the guard */
    struct placements placements;
    fio_files files;
    file_uses uses;
    struct fio_recorder *recorder;
    const struct observer *display;
    struct observer observer;
    struct document *document;
    struct fio_destination destination;
    struct fio_idleness idleness;
    bool by_link;
    bool warned; /* in a report that the terminal shows */
    uint64_t started, status_ns, reported_ns;
    uint64_t asked_at, reported_when_asked_ns; /* by SIGUSR1; 0 if no status is due */
};

/* An observer's functions have no context. */
static struct fio_run *running;
static int failed_jobs; /* in the last report */

static bool is_saved(const struct fio_run *run)
{
    return run->destination.kind == FIO_TO_FILE;
}

/* Programs take any text on fio's standard error for a failure, or merge it into the report. */
static bool keeps_quiet(const struct fio_run *run)
{
    return run->by_link && !isatty(STDERR_FILENO);
}

static void add_warnings(const struct document *document, struct buffer *text)
{
    struct buffer warnings = {0};
    report_warnings(document, &(struct report_style){0}, &warnings);
    if (warnings.length > 0)
        buffer_format(text, "\nFrom rawio:\n%s", warnings.data);
    buffer_free(&warnings);
}

static int count_failed_jobs(const struct fio_report *report)
{
    unsigned count = 0;
    FOR_EACH (const struct fio_row, row, report->rows)
        count += !row->error ? 0 : row->too_slow && !row->faulty ? row->too_slow : row->clones;
    return (int)min_u64(count, MOST_FAILED_JOBS);
}

static bool print_report(struct fio_run *run, const struct document *document, int code,
                         struct error *error)
{
    unsigned formats = run->arguments.formats;
    struct fio_report report;
    struct buffer text = {0};
    fio_recorder_report(run->recorder, document, code, &report);
    fio_report_finish(&report, clock_now() - run->started);
    report.document = document;
    report.idleness = document && run->idleness.asked ? &run->idleness : NULL;
    failed_jobs = count_failed_jobs(&report);
    if (formats & FIO_TERSE)
        fio_write_terse(&report, run->arguments.terse_version, &text);
    if (formats & FIO_JSON)
        fio_write_json(&report, formats & FIO_JSON_BINS, &text);
    if (formats & FIO_NORMAL)
        fio_write_normal(&report, &text);
    if (formats & FIO_NORMAL && document && run->by_link) {
        add_warnings(document, &text);
        run->warned = !is_saved(run) && isatty(run->destination.fd);
    }
    fio_report_free(&report);
    return fio_destination_add(&run->destination, &text, error);
}

static void on_interval(const struct interval *interval)
{
    fio_recorder_add(running->recorder, interval);
    if (interval->end_ns != running->reported_ns)
        fio_idleness_sample(&running->idleness);
    running->reported_ns = interval->end_ns;
}

static void on_filling(struct file_identity file)
{
    fio_files_filling(&running->files, file);
}

static void on_filled(struct file_identity file, uint64_t end)
{
    fio_files_filled(&running->files, file, end);
}

static void on_ios(const char *load, const struct finished_io *ios, size_t count)
{
    fio_recorder_add_ios(running->recorder, load, ios, count);
}

/* It waits for the next interval's figures, unless nothing is being measured. */
static void answer_signal(struct fio_run *run)
{
    struct error lost = {0}; /* the last report meets it again */
    if (!run->asked_at && interrupt_take_status_request()) {
        run->asked_at = clock_now();
        run->reported_when_asked_ns = run->reported_ns;
    }
    if (!run->asked_at || !run->started ||
        (run->reported_ns == run->reported_when_asked_ns &&
         clock_now() - run->asked_at < FIO_MOST_PERIOD_NS))
        return;
    run->asked_at = 0;
    if (print_report(run, NULL, 0, &lost))
        fio_destination_save(&run->destination, &lost);
}

/* It follows the intervals of all jobs, so a status has the same moment for each. */
static void on_progress(const struct progress *lines, size_t count)
{
    uint64_t every_ns = running->arguments.status_interval_ns;
    struct error lost = {0}; /* the last report meets it again */
    if (every_ns && running->reported_ns / every_ns != running->status_ns / every_ns) {
        if (running->reported_ns >= every_ns)
            print_report(running, NULL, 0, &lost);
        running->status_ns = running->reported_ns;
    }
    answer_signal(running);
    observer_progress(running->display, lines, count);
}

static bool print_banner(struct fio_run *run, struct error *error)
{
    struct buffer text = {0};
    if (!(run->arguments.formats & FIO_NORMAL))
        return true;
    fio_write_banner(&run->arguments.set, &text);
    fio_files_announce(&run->files, &text);
    return fio_destination_add(&run->destination, &text, error);
}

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
    if (is_saved(run))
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

static bool print_plan(const struct fio_run *run, struct error *error)
{
    struct buffer text = {0};
    FOR_EACH (const struct message, step, run->document->plan) {
        buffer_add(&text, "# ");
        buffer_add_visible(&text, step->message);
        buffer_add(&text, "\n");
    }
    return output_text(&text, error);
}

static bool dry_run(struct fio_run *run, struct error *error)
{
    struct buffer text = {0};
    fio_write_command(&run->arguments.set, &run->clones, &run->arguments.idle_flags, &text);
    FOR_EACH (const struct fio_file, file, run->files)
        if (file->maker) {
            buffer_format(&text,
                          "# would first %s %s%s: ", file->missing ? "make a file of" : "extend to",
                          size_label(file->size).text, file->fill ? ", and WRITE all of it" : "");
            buffer_add_visible(&text, file->path);
            buffer_add(&text, "\n");
        }
    FOR_EACH (const struct fio_clone, clone, run->clones)
        if (clone->lacking.length > 0) {
            buffer_format(&text, "# would fail to verify %s past the end of: ",
                          size_label(clone->lacking.length).text);
            buffer_add_visible(&text, clone->spec.on);
            buffer_add(&text, "\n");
        }
    return output_text(&text, error) && run_loads(run, error) && print_plan(run, error);
}

/* Saves all that it can, whatever became of the run. */
static bool deliver(struct fio_run *run, const struct error *failure, struct error *error)
{
    struct document *document = run->document;
    int code = interrupt_pending() ? EINTR : failure->code ? failure->code : EIO;
    if (failure->class > ERROR_VERDICT)
        document_fail(document, failure);
    fio_idleness_sample(&run->idleness);
    bool ok = print_report(run, document, failure->class ? code : 0, error) &&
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
    if (is_saved(run))
        output_save_failure(&run->uses, run->document, run->destination.path.data);
    output_save(&run->arguments.request, &run->uses, run->document);
}

static bool run_jobs(struct fio_run *run, const struct target_access *access, struct error *error)
{
    struct document *document = run->document;
    struct error lost = {0}, lacking = {0};
    run->started = clock_now();
    bool ok = print_banner(run, error) &&
              fio_leave_files_to_workers(&run->files, &run->clones, &document->notes, error) &&
              fio_files_extend(&run->files, access, &run->arguments.request.loads, error) &&
              run_loads(run, error);
    if (!ok && document->results.count == 0) {
        fio_files_undo(&run->files, &document->errors);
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
    fio_files_finish(&run->files, &document->errors);
    if (!deliver(run, error, &lost))
        document_fail(document, &lost);
    return ok && (document->errors.count == 0 || FAIL(error, ERROR_FAILED, "%s", ""));
}

static bool answer(const struct fio_arguments *arguments, struct error *error)
{
    struct buffer text = {0};
    bool ok = true;
    if (arguments->help || arguments->version)
        buffer_add(&text, arguments->help ? fio_usage : FIO_VERSION "\n");
    else if (arguments->engine_help)
        ok = fio_write_engine_help(arguments->engine_help, &text, error);
    else if (arguments->option_help)
        ok = fio_write_option_help(arguments->option_help, &text, error);
    else
        fio_write_as_arguments(&arguments->set, &text);
    return ok && output_text(&text, error);
}

static bool observe(struct fio_run *run, struct error *error)
{
    const struct fio_arguments *arguments = &run->arguments;
    run->recorder = fio_recorder_open(&arguments->set, &run->clones, arguments->status_interval_ns);
    run->observer = *(run->display = display_open(arguments->request.quiet || keeps_quiet(run)));
    run->observer.progress = on_progress;
    run->observer.interval = on_interval;
    run->observer.ios = on_ios;
    run->observer.filling = on_filling;
    run->observer.filled = on_filled;
    run->observer.interval_ns = fio_recorder_period(run->recorder);
    run->idleness.asked = arguments->idle_prof != FIO_IDLE_NOT;
    run->idleness.per_cpu = arguments->idle_prof == FIO_IDLE_PER_CPU;
    return fio_idleness_start(&run->idleness, error) &&
           fio_destination_find(&run->destination, arguments->output, error);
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
        return answer(arguments, error);
    fio_note_bare_sums(&arguments->set, &run->document->notes);
    if (!fio_make_clones(&arguments->set, false, &run->clones, &run->document->notes, error))
        return false;
    if (arguments->parse_only || arguments->show_command)
        return !arguments->show_command || answer(arguments, error);
    if (!observe(run, error))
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

static void print_first_fault(const struct result *result)
{
    char message[ERROR_MESSAGE_MAX];
    const struct fault *fault = result->faults.items;
    if (result->faults.count == 0)
        return;
    TEXT_FORMAT(message, "%s: %s, %s at offset %" PRIu64 " of %s%s", result->load,
                fault_kind_names[fault->kind], size_label(fault->length).text, fault->offset,
                fault->file.length ? fault->file.data : result->target.path,
                result->faults.count > 1 ? "; --rawio-output lists the other faults" : "");
    display_message(message);
}

static void print_miss(const struct result *result)
{
    char message[ERROR_MESSAGE_MAX];
    const struct warning *miss = floor_warning(result);
    if (!miss)
        return;
    TEXT_FORMAT(message, "%s: %s not met. %s", result->load,
                result->job.load.floor_in_bytes ? "rate_min" : "rate_iops_min", miss->message);
    display_message(message);
}

static void print_warnings(const struct fio_run *run, const struct error *error)
{
    const struct document *document = run->document;
    struct buffer text = {0};
    if (!keeps_quiet(run) && !run->warned)
        report_warnings(document,
                        &(struct report_style){.colour = display_has_colour(STDERR_FILENO)}, &text);
    display_clear();
    display_write(STDERR_FILENO, &text);
    FOR_EACH (const struct result, result, document->results) {
        print_first_fault(result);
        print_miss(result);
    }
    FOR_EACH (const struct message, failure, document->errors)
        if (!text_equal(failure->message, error->message))
            display_message(failure->message);
    buffer_free(&text);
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
    running = &run;
    WITHHOLD(run.arguments.set.jobs);
    WITHHOLD(run.clones);
    WITHHOLD(run.files);
    bool ok = parsed && perform(&run, error);
    running = NULL;
    withhold_no_more(&run.arguments.set.jobs);
    withhold_no_more(&run.clones);
    withhold_no_more(&run.files);
    placements_close(&run.placements, &document->notes);
    print_warnings(&run, error);
    fio_destination_close(&run.destination);
    fio_idleness_free(&run.idleness);
    fio_recorder_close(run.recorder);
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
