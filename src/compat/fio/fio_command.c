/* `rawio fio`, which takes fio's arguments and prints as fio does. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/command.h"
#include "cmd/run/measure.h"
#include "compat/fio/fio_files.h"
#include "compat/fio/input/fio_arguments.h"
#include "compat/fio/output/fio_recorder.h"
#include "compat/fio/output/fio_wording.h"
#include "compat/fio/results/reader.h"
#include "platform/files/files.h"
#include "process/interrupt.h"
#include "report/report.h"
#include "session/session.h"
#include "target/extend.h"
#include "terminal/display.h"
#include "terminal/output.h"

struct fio_run {
    struct fio_arguments arguments;
    fio_clones clones;
    fio_files files;
    file_uses uses;
    struct fio_recorder *recorder;
    const struct observer *display;
    struct observer observer;
    struct document *document;
    struct buffer saved; /* for --output */
    uint64_t started, status_ns, reported_ns;
};

/* An observer's functions have no context. */
static struct fio_run *running;

static bool is_to_file(const char *output)
{
    return output && !text_equal(output, "-") && !text_equal(output, "/dev/stdout");
}

static bool is_saved(const char *output)
{
    return is_to_file(output) && !text_equal(output, "/dev/null");
}

/* Frees the text. */
static bool emit(struct fio_run *run, struct buffer *text, struct error *error)
{
    display_clear();
    if (!is_to_file(run->arguments.output))
        return output_text(text, error);
    buffer_add(&run->saved, buffer_text(text));
    buffer_free(text);
    return true;
}

static bool print_report(struct fio_run *run, const struct document *document, int code,
                         struct error *error)
{
    unsigned formats = run->arguments.formats;
    struct fio_report report;
    struct buffer text = {0};
    fio_recorder_report(run->recorder, document, code, &report);
    fio_report_finish(&report, clock_now() - run->started);
    if (formats & FIO_TERSE)
        fio_write_terse(&report, &text);
    if (formats & FIO_JSON)
        fio_write_json(&report, formats & FIO_JSON_BINS, &text);
    if (formats & FIO_NORMAL)
        fio_write_normal(&report, &text);
    fio_report_free(&report);
    return emit(run, &text, error);
}

static void on_interval(const struct interval *interval)
{
    fio_recorder_add(running->recorder, interval);
    running->reported_ns = interval->end_ns;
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
    observer_progress(running->display, lines, count);
}

static bool print_banner(struct fio_run *run, struct error *error)
{
    struct buffer text = {0};
    if (!(run->arguments.formats & FIO_NORMAL))
        return true;
    fio_write_banner(&run->arguments.set, &text);
    FOR_EACH (const struct fio_file, file, run->files)
        if (file->maker) {
            buffer_add_visible(&text, file->maker->name);
            buffer_format(&text, ": Laying out IO file (1 file / %" PRIu64 "MiB)\n",
                          file->size / MIB);
        }
    return emit(run, &text, error);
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
    FOR_EACH (struct fio_clone, clone, run->clones)
        file_uses_add(&run->uses, FILE_WORKED_ON, "a job", fio_clone_path(&arguments->set, clone));
    if (is_saved(arguments->output))
        file_uses_add(&run->uses, FILE_OUTPUT, "--output", arguments->output);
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

static bool is_ready(const struct fio_run *run, const char *path)
{
    FOR_EACH (const struct fio_file, file, run->files)
        if (file->path == path)
            return !file->maker || file->extended;
    return false;
}

/* A dry run makes no file, so it can try only the jobs whose files are there. */
static bool run_loads(struct fio_run *run, struct error *error)
{
    struct request *request = &run->arguments.request;
    bool begins_phase = true;
    FOR_EACH (const struct fio_clone, clone, run->clones) {
        begins_phase |= !clone->spec.joined;
        if (clone->job->create_only || clone->spec.size.bytes == 0 ||
            !is_ready(run, clone->spec.on))
            continue;
        *LIST_ADD(request->loads) = clone->spec;
        request->loads.items[request->loads.count - 1].joined = !begins_phase;
        begins_phase = false;
    }
    return request->loads.count == 0 || measure(request, &run->observer, run->document, error);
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
    const char *output = run->arguments.output;
    int code = interrupt_pending() ? EINTR : failure->code ? failure->code : EIO;
    if (failure->class > ERROR_VERDICT)
        document_fail(document, failure);
    bool ok = print_report(run, document, failure->class ? code : 0, error) &&
              (!is_saved(output) || file_save(output, run->saved.data, run->saved.length, error));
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
    if (is_saved(run->arguments.output))
        output_save_failure(&run->uses, run->document, run->arguments.output);
    output_save(&run->arguments.request, &run->uses, run->document);
}

static bool run_jobs(struct fio_run *run, const struct target_access *access, struct error *error)
{
    struct document *document = run->document;
    struct error lost = {0}, lacking = {0};
    run->started = clock_now();
    bool ok = print_banner(run, error) &&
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
    fio_files_unlink(&run->files, &document->errors);
    if (!deliver(run, error, &lost))
        document_fail(document, &lost);
    return ok && (document->errors.count == 0 || FAIL(error, ERROR_FAILED, "%s", ""));
}

static bool perform(struct fio_run *run, struct error *error)
{
    struct fio_arguments *arguments = &run->arguments;
    struct request *request = &arguments->request;
    if (arguments->help || arguments->version) {
        struct buffer text = {0};
        buffer_add(&text, arguments->help ? fio_usage : FIO_VERSION "\n");
        return output_text(&text, error);
    }
    if (!fio_make_clones(&arguments->set, false, &run->clones, &run->document->notes, error))
        return false;
    if (arguments->parse_only)
        return true;
    run->recorder = fio_recorder_open(&arguments->set, &run->clones, arguments->status_interval_ns);
    run->observer = *(run->display = display_open(request->quiet));
    run->observer.progress = on_progress;
    run->observer.interval = on_interval;
    run->observer.interval_ns = fio_recorder_period(run->recorder);
    request->script = consent_from_environment();
    struct target_access access = session_access(request, &run->observer, true);
    list_files(run);
    if (!check_outputs(run, error))
        return false;
    if (!fio_files_find(&arguments->set, &run->clones, &run->files, error) ||
        (request->read_only && !check_read_only(run, error)) ||
        !fio_files_guard(&run->files, &access, &run->document->plan, error)) {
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
                result->target.path,
                result->faults.count > 1 ? "; --rawio-output lists the other faults" : "");
    display_message(message);
}

static void print_warnings(const struct document *document, const struct error *error)
{
    struct buffer text = {0};
    report_warnings(document, &(struct report_style){.colour = display_has_colour(STDERR_FILENO)},
                    &text);
    display_clear();
    display_write(STDERR_FILENO, &text);
    FOR_EACH (const struct result, result, document->results)
        print_first_fault(result);
    FOR_EACH (const struct message, failure, document->errors)
        if (!text_equal(failure->message, error->message))
            display_message(failure->message);
    buffer_free(&text);
}

static bool command_fio(const struct request *request, const struct observer *observer,
                        struct document *document, struct error *error)
{
    struct fio_run run = {.document = document};
    (void)observer;
    /* Its own report is that of a plain run, which is what `report` and `compare` take. */
    TEXT_COPY(document->command, "run");
    terms_choose(fio_terms);
    bool parsed = fio_arguments_parse(request->foreign_argc, request->foreign_argv, &run.arguments,
                                      true, error);
    running = &run;
    bool ok = parsed && perform(&run, error);
    running = NULL;
    print_warnings(document, error);
    buffer_free(&run.saved);
    fio_recorder_close(run.recorder);
    free(run.clones.items);
    fio_files_free(&run.files);
    free(run.uses.items);
    consent_free(run.arguments.request.script);
    fio_arguments_free(&run.arguments);
    return ok;
}

const struct command fio_command = {
    .name = "fio",
    .operands = "ARGS",
    .summary = "run fio's jobs, with its flags and output",
    .run = command_fio,
    .reader = &fio_result_reader,
    .parses_itself = true,
};
