#include "terminal/output.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/terms.h"
#include "base/units.h"
#include "platform/files/files.h"
#include "platform/host.h"
#include "report/report.h"
#include "report/view.h"
#include "result/document_part.h"
#include "target/target.h"
#include "terminal/display.h"
#include "terminal/interval_log.h"

/* With these in its name, -o makes a file for each disk. */
#define ID "%{id}"
#define SERIAL "%{serial}"

static bool disk_files_named(const char *pattern)
{
    const char *name = text_base_name(pattern);
    return strstr(name, ID) || strstr(name, SERIAL);
}

static bool disk_files_made_by(const char *command)
{
    const struct section *section = view_of_command(command)->section;
    return section && section->file_for_each;
}

/* A disk chooses its own serial, so it must not choose the directory. */
static void add_plainly(struct buffer *name, const char *text)
{
    for (; *text; text++)
        if (isalnum((unsigned char)*text) || strchr("-_.#+", *text))
            buffer_add_bytes(name, text, 1);
        else
            buffer_format(name, "%%%02X", (unsigned char)*text);
}

static void add_serial(struct buffer *name, const disk_name_list *disks,
                       const struct disk_name *disk)
{
    const char *serial = disk->target->kind == TARGET_FILE ? "" : disk->target->serial;
    bool shared = false;
    FOR_EACH (const struct disk_name, other, *disks)
        shared |= other != disk && text_equal(other->target->serial, serial);
    add_plainly(name, serial);
    buffer_add(name, *serial && shared ? "-" : "");
    add_plainly(name, !*serial || shared ? disk->id : "");
}

/* A disk with no serial gets its ID instead, and one that shares its serial gets both. */
static void disk_file_name(const char *pattern, const disk_name_list *disks,
                           const struct disk_name *disk, struct buffer *name)
{
    const char *at = text_base_name(pattern);
    buffer_add_bytes(name, pattern, (size_t)(at - pattern));
    while (*at)
        if (text_starts_with(at, ID)) {
            add_plainly(name, disk->id);
            at += strlen(ID);
        } else if (text_starts_with(at, SERIAL)) {
            add_serial(name, disks, disk);
            at += strlen(SERIAL);
        } else {
            buffer_add_bytes(name, at++, 1);
        }
}

#define LARGEST_WITHOUT_RESULTS MIB

static bool is_worth_keeping(const char *path, enum format format)
{
    struct buffer text = {0};
    struct error error = {0};
    bool worth = file_read(path, LARGEST_WITHOUT_RESULTS, &text, &error)
                     ? text.length > 0 && !report_lacks_results(&text, format)
                     : error.code != ENOENT;
    buffer_free(&text);
    return worth;
}

/* A run with no results still replaces its file, so earlier results move to NAME.prev. */
static bool keep_earlier_results(const file_uses *uses, const struct document *document,
                                 const char *path, enum format format, struct error *error)
{
    if (document_has_findings(document) || !is_worth_keeping(path, format))
        return true;
    struct buffer previous = {0};
    buffer_format(&previous, "%s.prev", path);
    bool ok = file_uses_admit(uses, "the earlier results", previous.data, error) &&
              file_set_aside(path, previous.data, error);
    if (!ok)
        error_prefix(error, "%s still holds an earlier run's results: ", path);
    buffer_free(&previous);
    return ok;
}

static bool format_of(const char *path, enum format *format)
{
    static const struct {
        const char *extension;
        enum format format;
    } known[] = {{".txt", FORMAT_TEXT},  {".text", FORMAT_TEXT}, {".classic", FORMAT_CLASSIC},
                 {".json", FORMAT_JSON}, {".csv", FORMAT_CSV},   {".html", FORMAT_HTML},
                 {".htm", FORMAT_HTML}};
    const char *extension = strrchr(text_base_name(path), '.');
    for (size_t i = 0; extension && i < COUNT_OF(known); i++)
        if (strcasecmp(extension, known[i].extension) == 0) {
            *format = known[i].format;
            return true;
        }
    return false;
}

file_uses output_list_files(const struct request *request)
{
    file_uses uses = {0};
    string_list targets = request_all_targets(request);
    FOR_EACH (const char *, path, targets)
        file_uses_add(&uses, FILE_WORKED_ON, "the target", *path);
    free(targets.items);
    FOR_EACH (const char *, path, request->job_files)
        file_uses_add(&uses, FILE_INPUT, "the job file", *path);
    file_uses_add(&uses, FILE_WORKED_ON, "--meet", request->meet);
    FOR_EACH (const struct file_use, use, request->files)
        *LIST_ADD(uses) = *use;
    file_uses_add(&uses, FILE_OUTPUT, "--log", request->log);
    FOR_EACH (const char *, path, request->outputs)
        file_uses_add(&uses, FILE_OUTPUT, term(TERM_OUTPUT), *path);
    return uses;
}

struct named_target {
    char id[ID_LIMIT];
    struct target target; /* closed */
};

/* For the name of a target's file, where there is no verdict to take it from. */
static struct disk_name name_disk(const struct request *request, size_t index,
                                  struct named_target *named)
{
    struct target_access look = {.dry_run = true};
    target_default_id(request->targets.items[index], named->id);
    if (index < request->ids.count)
        TEXT_COPY(named->id, request->ids.items[index]);
    if (target_open(&named->target, request->targets.items[index], &look, &(struct error){0}))
        target_close(&named->target);
    return (struct disk_name){.id = named->id, .target = &named->target.facts};
}

static bool check_disk_files(const struct request *request, const file_uses *uses,
                             const char *pattern, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < request->targets.count; i++) {
        struct named_target named;
        struct disk_name disk = name_disk(request, i, &named);
        struct buffer name = {0};
        disk_file_name(pattern, &(disk_name_list){0}, &disk, &name);
        ok = file_uses_admit(uses, term(TERM_OUTPUT), name.data, error);
        buffer_free(&name);
    }
    return ok;
}

static bool check_format(const char *path, struct error *error)
{
    enum format format;
    return format_of(path, &format) ||
           FAIL(error, ERROR_USAGE,
                "%s %s: the extension names the format, so it must be .txt, .classic, "
                ".json, .csv or .html",
                term(TERM_OUTPUT), path);
}

bool output_check(const char *command, const struct request *request, const file_uses *uses,
                  struct error *error)
{
    if (!file_uses_check(uses, error))
        return false;
    FOR_EACH (const char *, path, request->outputs)
        if (!file_check_output(*path, error) || !check_format(*path, error) ||
            (disk_files_named(*path) && disk_files_made_by(command) &&
             !check_disk_files(request, uses, *path, error)))
            return false;
    return interval_log_check(request, error);
}

void output_begin(struct document *document, const char *command, int argc, char **argv)
{
    struct buffer line = {0};
    buffer_add(&line, "rawio");
    for (int i = 1; i < argc; i++) {
        buffer_add(&line, " ");
        buffer_add_shell_word(&line, argv[i]);
    }
    document->schema = DOCUMENT_SCHEMA;
    document->complete = true;
    TEXT_COPY(document->command, command);
    TEXT_COPY(document->version, RAWIO_VERSION);
    TEXT_COPY(document->command_line, line.data);
    TEXT_COPY(document->started, date_label(clock_unix_ns() / NS_PER_S).text);
    host_describe(&document->host);
    buffer_free(&line);
}

static bool save_as(const struct request *request, const file_uses *uses,
                    const struct document *document, const char *path, enum format format,
                    message_list *errors)
{
    const struct report_style style = {.verbose = request->verbose,
                                       .columns = request->columns.count ? &request->columns : NULL,
                                       .standalone = true};
    struct buffer out = {0};
    struct error error = {0};
    report_write(document, format, &style, &out);
    bool ok = keep_earlier_results(uses, document, path, format, &error) &&
              file_save(path, buffer_text(&out), out.length, &error);
    if (!ok)
        message_add(errors, "%s", error.message);
    buffer_free(&out);
    return ok;
}

static bool save(const struct request *request, const file_uses *uses,
                 const struct document *document, const char *path, message_list *errors)
{
    enum format format = FORMAT_TEXT;
    format_of(path, &format);
    return save_as(request, uses, document, path, format, errors);
}

/* Disks that share an ID or a serial have names that were not known before the run. */
static bool save_for_disk(const struct request *request, const file_uses *uses,
                          struct document *document, const char *pattern,
                          const disk_name_list *disks, const struct disk_name *disk)
{
    struct buffer name = {0};
    struct document part;
    struct error error = {0};
    disk_file_name(pattern, disks, disk, &name);
    document_part(document, disk->id, &part);
    bool ok = file_uses_admit(uses, term(TERM_OUTPUT), name.data, &error);
    if (!ok)
        message_add(&document->errors, "%s", error.message);
    ok = ok && save(request, uses, &part, name.data, &document->errors);
    document_free(&part);
    buffer_free(&name);
    return ok;
}

/* After a refusal each target's file says so, lest a script read an earlier pass there. */
static bool save_for_each_disk(const struct request *request, const file_uses *uses,
                               struct document *document, const char *pattern,
                               const disk_name_list *disks)
{
    bool ok = true;
    FOR_EACH (const struct disk_name, disk, *disks)
        ok &= save_for_disk(request, uses, document, pattern, disks, disk);
    for (size_t i = 0; disks->count == 0 && i < request->targets.count; i++) {
        struct named_target named;
        struct disk_name disk = name_disk(request, i, &named);
        ok &= save_for_disk(request, uses, document, pattern, disks, &disk);
    }
    return ok;
}

bool output_save(const struct request *request, const file_uses *uses, struct document *document)
{
    bool all_saved = true;
    disk_name_list disks = document_disks(document);
    size_t kept = 0;
    FOR_EACH (const struct disk_name, disk, disks)
        if (disk->section->file_for_each)
            disks.items[kept++] = *disk;
    disks.count = kept;
    bool of_disks = disks.count > 0 || disk_files_made_by(document->command);
    FOR_EACH (const char *, path, request->outputs)
        all_saved &= of_disks && disk_files_named(*path)
                         ? save_for_each_disk(request, uses, document, *path, &disks)
                         : save(request, uses, document, *path, &document->errors);
    free(disks.items);
    return all_saved;
}

static const struct request *attached;

/* What fails here is tried again, and reported, by output_save(). */
static void save_ended_disk(struct document *document, const char *id)
{
    file_uses uses = output_list_files(attached);
    disk_name_list disks = document_disks(document);
    FOR_EACH (const struct disk_name, disk, disks)
        FOR_EACH (const char *, path, attached->outputs)
            if (text_equal(disk->id, id) && disk_files_named(*path))
                save_for_disk(attached, &uses, document, *path, &disks, disk);
    free(disks.items);
    free(uses.items);
}

void output_attach(const struct request *request, struct observer *observer)
{
    attached = request;
    observer->disk_ended = request->outputs.count > 0 ? save_ended_disk : NULL;
}

void output_save_failure(const file_uses *uses, struct document *document, const char *path)
{
    save_as(&(struct request){0}, uses, document, path, FORMAT_TEXT, &document->errors);
}

bool output_text(struct buffer *text, struct error *error)
{
    bool ok = display_write(STDOUT_FILENO, text) ||
              FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot write to standard output");
    buffer_free(text);
    return ok;
}

static struct report_style style_for(int fd, const struct request *request)
{
    return (struct report_style){.terminal = display_is_terminal(fd),
                                 .colour = display_has_colour(fd),
                                 .verbose = request->verbose,
                                 .columns = request->columns.count ? &request->columns : NULL};
}

bool output_show(const struct request *request, const struct document *document,
                 struct error *error)
{
    struct buffer out = {0};
    /* A log on standard output has it to itself. */
    bool aside = request->log && text_equal(request->log, "-");
    struct report_style style = style_for(aside ? STDERR_FILENO : STDOUT_FILENO, request);
    display_clear();
    report_write(document, request->format, &style, &out);
    bool ok = aside || output_text(&out, error);
    style = style_for(STDERR_FILENO, request);
    report_warnings(document, &style, &out);
    display_write(STDERR_FILENO, &out);
    buffer_free(&out);
    return ok;
}
