#include "compat/fio/input/fio_reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arith.h"
#include "compat/fio/input/fio_values.h"

#define MOST_SECTION_OPTIONS 1024

void fio_reader_open(struct fio_reader *reader, struct fio_job_set *set, const string_list *only)
{
    *reader = (struct fio_reader){.set = set, .only = only};
    fio_job_defaults(&reader->defaults);
}

void fio_reader_close(struct fio_reader *reader)
{
    free(reader->settings.items);
    reader->settings = (fio_settings){0};
}

/* In a job file, these count for their whole section, wherever they stand. */
static bool goes_first(const struct fio_setting *setting)
{
    return !text_equal(setting->where, "--") &&
           (text_equal(setting->name, "kb_base") || text_equal(setting->name, "directory"));
}

/* fio adds a file to the job as soon as it meets a filename, in the directory that it has then. */
static bool apply_one(const struct fio_setting *setting, struct fio_job *job, struct error *error)
{
    const char *filename = job->filename, *directory = job->directory;
    if (!fio_setting_apply(setting, job, error))
        return false;
    if (filename && !text_equal(filename, job->filename)) {
        error_set(error, ERROR_USAGE, 0,
                  "not supported: fio would use this file as well as %.200s; give filename once "
                  "for each job, as a:b for several",
                  filename);
        return fio_blame(setting, error);
    }
    if (filename && job->directory != directory) {
        job->late_directory = job->directory;
        job->directory = directory;
    }
    return true;
}

static bool apply(const fio_settings *settings, struct fio_job *job, struct error *error)
{
    FOR_EACH (const struct fio_setting, setting, *settings)
        if (goes_first(setting) && !apply_one(setting, job, error))
            return false;
    FOR_EACH (const struct fio_setting, setting, *settings)
        if (!goes_first(setting) && !apply_one(setting, job, error))
            return false;
    return true;
}

/* As in fio, a job with no filename that is named after a device or a link runs on that. */
static const char *file_of_name(struct fio_job_set *set, const char *name)
{
    struct buffer escaped = {0};
    struct stat node;
    if (lstat(name, &node) != 0 || S_ISREG(node.st_mode) || stat(name, &node) != 0 ||
        S_ISDIR(node.st_mode))
        return NULL;
    for (const char *at = name; *at; at++)
        buffer_format(&escaped, "%s%c", *at == ':' ? "\\" : "", *at);
    const char *kept = fio_keep(set, buffer_text(&escaped));
    buffer_free(&escaped);
    return kept;
}

/* Under the null engine fio opens no file, whatever the job names, and checks nothing. */
static void leave_files_alone(struct fio_job *job)
{
    uint64_t count = job->filename ? fio_path_pick(job->filename, 0, NULL) : job->nrfiles;
    uint64_t each = min_u64((job->filesize.least + job->filesize.most) / 2, INT64_MAX / count);
    job->filesize = (struct fio_bounds){each * count, each * count};
    job->filename = "/dev/zero";
    job->directory = job->late_directory = NULL;
    job->verify_dropped = fio_job_verifies(job);
    job->verify = (struct fio_choice){"0", false};
}

static bool add_job(struct fio_reader *reader, struct error *error)
{
    struct fio_job_set *set = reader->set;
    struct fio_job job = reader->defaults;
    job.name = job.section = reader->name;
    job.where = reader->where;
    job.globals = set->globals.count;
    if (!apply(&reader->settings, &job, error))
        return false;
    job.filename = job.filename ? job.filename : file_of_name(set, reader->name);
    if (job.ioengine.value == ENGINE_NULL)
        leave_files_alone(&job);
    if ((set->clones += job.numjobs) > FIO_MOST_JOBS)
        return FAIL(error, ERROR_USAGE, "%sthere are more than %d jobs", job.where, FIO_MOST_JOBS);
    job.stonewall |= reader->after_file;
    if (set->jobs.count > 0)
        job.group = set->jobs.items[set->jobs.count - 1].group + (job.stonewall || job.new_group);
    job.settings = reader->settings;
    *LIST_ADD(set->jobs) = job;
    reader->settings = (fio_settings){0};
    reader->after_file = false;
    return true;
}

bool fio_reader_end_section(struct fio_reader *reader, struct error *error)
{
    bool ok =
        reader->skipped || (reader->name ? add_job(reader, error)
                                         : apply(&reader->settings, &reader->defaults, error));
    FOR_EACH (const struct fio_setting, setting, reader->settings)
        *LIST_ADD(reader->set->globals) = *setting;
    fio_reader_close(reader);
    reader->name = NULL;
    reader->skipped = false;
    return ok;
}

static bool is_wanted(const string_list *only, const char *name)
{
    if (!only)
        return true;
    FOR_EACH (const char *const, wanted, *only)
        if (text_equal(*wanted, name))
            return true;
    return only->count == 0;
}

bool fio_reader_begin_section(struct fio_reader *reader, const char *name, const char *where,
                              struct error *error)
{
    if (!fio_reader_end_section(reader, error))
        return false;
    if (text_equal(name, "global"))
        return true;
    reader->name = fio_keep(reader->set, name);
    reader->where = fio_keep(reader->set, where);
    reader->skipped = !is_wanted(reader->only, name);
    return true;
}

/* An option that rawio does not know may be a refused engine's, which is the thing to say. */
static bool refuse_unknown(struct fio_reader *reader, const char *word, const char *where,
                           struct error *error)
{
    struct fio_job job = reader->defaults;
    return apply(&reader->settings, &job, error) &&
           FAIL(error, ERROR_USAGE, "%s%.100s: unknown option", where, word);
}

bool fio_reader_add(struct fio_reader *reader, const char *word, const char *value,
                    const char *where, struct error *error)
{
    struct fio_job_set *set = reader->set;
    char name[FIO_NAME_LIMIT];
    if (reader->skipped)
        return true;
    const struct fio_option *option = fio_option_find(word, name);
    if (!option)
        return refuse_unknown(reader, word, where, error);
    if (value && strlen(value) >= FIO_VALUE_LIMIT)
        return FAIL(error, ERROR_USAGE, "%s%s: the value is longer than %d bytes", where, word,
                    FIO_VALUE_LIMIT - 1);
    if (reader->settings.count + (reader->name ? 0 : set->globals.count) >= MOST_SECTION_OPTIONS)
        return FAIL(error, ERROR_USAGE, "%s%s: a section has at most %d options", where, word,
                    MOST_SECTION_OPTIONS);
    *LIST_ADD(reader->settings) = (struct fio_setting){
        option, fio_keep(set, name), value ? fio_keep(set, value) : NULL, fio_keep(set, where)};
    return true;
}
