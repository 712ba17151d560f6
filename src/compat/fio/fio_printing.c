#include "compat/fio/fio_printing.h"

#include <inttypes.h>
#include <unistd.h>

#include "analysis/floor.h"
#include "base/clock.h"
#include "compat/fio/fio_layout.h"
#include "compat/fio/input/fio_help.h"
#include "compat/fio/output/fio_wording.h"
#include "process/interrupt.h"
#include "report/report.h"
#include "terminal/display.h"

#define MOST_FAILED_JOBS (SIGNAL_STATUS - 1)

/* An observer's functions have no context. */
static struct fio_run *running;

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
        count += row->failed;
    return (int)min_u64(count, MOST_FAILED_JOBS);
}

bool fio_print_report(struct fio_run *run, const struct document *document, int code,
                      struct error *error)
{
    unsigned formats = run->arguments.formats;
    struct fio_report report;
    struct buffer text = {0};
    fio_recorder_report(run->recorder, document, code, &report);
    fio_report_finish(&report, clock_now() - run->started);
    report.document = document;
    report.idleness = document && run->idleness.asked ? &run->idleness : NULL;
    run->failed_jobs = count_failed_jobs(&report);
    if (formats & FIO_TERSE)
        fio_write_terse(&report, run->arguments.terse_version, &text);
    if (formats & FIO_JSON)
        fio_write_json(&report, formats & FIO_JSON_BINS, &text);
    if (formats & FIO_NORMAL)
        fio_write_normal(&report, &text);
    if (formats & FIO_NORMAL && document && run->by_link) {
        add_warnings(document, &text);
        run->warned = !fio_report_is_saved(run) && isatty(run->destination.fd);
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
    if (fio_print_report(run, NULL, 0, &lost))
        fio_destination_save(&run->destination, &lost);
}

/* It follows the intervals of all jobs, so a status has the same moment for each. */
static void on_progress(const struct progress *lines, size_t count)
{
    uint64_t every_ns = running->arguments.status_interval_ns;
    struct error lost = {0}; /* the last report meets it again */
    if (every_ns && running->reported_ns / every_ns != running->status_ns / every_ns) {
        if (running->reported_ns >= every_ns)
            fio_print_report(running, NULL, 0, &lost);
        running->status_ns = running->reported_ns;
    }
    answer_signal(running);
    observer_progress(running->display, lines, count);
}

bool fio_observe(struct fio_run *run, struct error *error)
{
    const struct fio_arguments *arguments = &run->arguments;
    running = run;
    run->recorder = fio_recorder_open(arguments, &run->clones);
    run->observer = *(run->display = display_open(arguments->request.quiet || keeps_quiet(run)));
    run->observer.progress = on_progress;
    run->observer.interval = on_interval;
    run->observer.ios = on_ios;
    run->observer.filled = on_filled;
    run->observer.interval_ns = fio_recorder_period(run->recorder);
    run->idleness.asked = arguments->idle_prof != FIO_IDLE_NOT;
    run->idleness.per_cpu = arguments->idle_prof == FIO_IDLE_PER_CPU;
    return fio_idleness_start(&run->idleness, error) &&
           fio_destination_find(&run->destination, arguments->output, error);
}

void fio_stop_observing(struct fio_run *run)
{
    fio_destination_close(&run->destination);
    fio_idleness_free(&run->idleness);
    fio_recorder_close(run->recorder);
    running = NULL;
}

bool fio_print_banner(struct fio_run *run, struct error *error)
{
    struct buffer text = {0};
    if (!(run->arguments.formats & FIO_NORMAL))
        return true;
    fio_write_banner(&run->arguments.set, &text);
    fio_files_announce(&run->files, &text);
    return fio_destination_add(&run->destination, &text, error);
}

bool fio_print_answer(const struct fio_arguments *arguments, struct error *error)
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

bool fio_print_dry_run(struct fio_run *run, struct error *error)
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
    return output_text(&text, error);
}

bool fio_print_plan(const struct fio_run *run, struct error *error)
{
    struct buffer text = {0};
    FOR_EACH (const struct message, step, run->document->plan) {
        buffer_add(&text, "# ");
        buffer_add_visible(&text, step->message);
        buffer_add(&text, "\n");
    }
    return output_text(&text, error);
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

void fio_print_warnings(const struct fio_run *run, const struct error *error)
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
