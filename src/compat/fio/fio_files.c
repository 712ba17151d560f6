#include "compat/fio/fio_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "compat/fio/input/fio_values.h"

static bool measure_device(struct fio_file *file, struct error *error)
{
    struct target_access access = {.dry_run = true, .stall_ns = DEFAULT_IO_STALL_NS};
    struct target target;
    struct error failure = {0};
    if (!target_open(&target, file->path, &access, &failure)) {
        /* /dev/zero has no size to find. */
        *error = target.facts.kind == TARGET_NULL ? *error : failure;
        return target.facts.kind == TARGET_NULL;
    }
    file->size = file->found_size = target.facts.size_bytes;
    target_close(&target);
    return true;
}

static bool look_at(struct fio_file *file, struct error *error)
{
    struct stat node;
    if (strlen(file->path) >= PATH_LIMIT)
        return FAIL(error, ERROR_USAGE, "the path is longer than %d bytes", PATH_LIMIT - 1);
    if (stat(file->path, &node) != 0) {
        file->regular = file->missing = true;
        return errno == ENOENT
                   ? target_check_new_name(file->path, error)
                   : FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot open %s", file->path);
    }
    if (S_ISDIR(node.st_mode))
        return FAIL(error, ERROR_USAGE, "%s is a directory; name it with directory=", file->path);
    file->regular = S_ISREG(node.st_mode);
    file->size = file->found_size = file->regular ? (uint64_t)node.st_size : 0;
    return file->regular || measure_device(file, error);
}

static struct fio_file *file_at(fio_files *files, const char *path, struct error *error)
{
    FOR_EACH (struct fio_file, file, *files)
        if (text_equal(file->path, path))
            return file;
    struct fio_file *file = LIST_ADD(*files);
    file->path = path;
    return look_at(file, error) ? file : NULL;
}

static bool check_directory(const struct fio_clone *clone, struct error *error)
{
    struct buffer path = {0};
    struct stat node;
    if (!clone->job->directory)
        return true;
    fio_path_pick(clone->job->directory, clone->number, &path);
    bool ok = (stat(buffer_text(&path), &node) == 0 && S_ISDIR(node.st_mode)) ||
              FAIL(error, ERROR_REFUSED, "%s is not a directory", buffer_text(&path));
    buffer_free(&path);
    return ok;
}

/* A file for a job that only writes gets room but no data, unless overwrite=1 asks for it. */
static bool need_range(const struct fio_clone *clone, struct fio_file *file, struct error *error)
{
    const struct fio_job *job = clone->job;
    uint64_t end = clone->spec.offset.bytes + clone->spec.size.bytes;
    bool left_empty = file->maker && file->maker->fallocate.value == FIO_TRUNCATE && !file->fill;
    file->unlink |= job->unlink;
    file->verified |= clone->spec.load.verify_earlier;
    file->lacking |= clone->spec.load.verify_earlier && end > file->found_size;
    file->written |= load_spec_writes(&clone->spec) || job->create_only;
    if (end <= file->size && !left_empty)
        return true;
    if (end > INT64_MAX)
        return FAIL(error, ERROR_USAGE, "offset and size add up to more than 8 EiB");
    if (file->missing && !job->allow_file_create)
        return FAIL(error, ERROR_REFUSED, "there is no %s, and allow_file_create=0", file->path);
    file->size = max_u64(file->size, end);
    file->maker = job;
    file->fill |= job->rw.value % FIO_RANDREAD != FIO_WRITE || job->overwrite;
    return true;
}

static bool fit_range(struct fio_clone *clone, struct fio_file *file, struct error *error)
{
    struct load_spec *spec = &clone->spec;
    if (spec->size.bytes == 0 || spec->offset.percent > 0)
        return file->size > 0
                   ? FAIL(error, ERROR_USAGE, "it starts past the end of %s, which has %s",
                          file->path, size_label(file->size).text)
                   : FAIL(error, ERROR_USAGE, "%s %s, so give size and offset in bytes", file->path,
                          file->missing ? "does not exist" : "has no size");
    if (file->regular)
        return need_range(clone, file, error);
    if (file->size > spec->offset.bytes)
        spec->size.bytes = min_u64(spec->size.bytes, file->size - spec->offset.bytes);
    return true;
}

static bool find_file(struct fio_job_set *set, struct fio_clone *clone, fio_files *files,
                      struct error *error)
{
    const struct fio_job *job = clone->job;
    if (!check_directory(clone, error))
        return fio_job_blame(set, job, "directory", error);
    struct fio_file *file = file_at(files, fio_clone_path(set, clone), error);
    if (!file)
        return false;
    clone->spec.on = file->path;
    return fio_clone_set_range(set, clone, file->size, error) &&
           (fit_range(clone, file, error) || fio_job_blame(set, job, "", error));
}

/* A job that picks some records at random would pick others from a shorter range, so it gets none.
 */
static void clip_range(struct fio_clone *clone, uint64_t file_size)
{
    struct load_spec *spec = &clone->spec;
    uint64_t there = file_size - min_u64(file_size, spec->offset.bytes);
    if (there >= spec->size.bytes)
        return;
    if (spec->load.verify_earlier)
        clone->lacking = (struct span){spec->offset.bytes + there, spec->size.bytes - there};
    bool picks = !test_is_sequential(spec->load.test) &&
                 (!spec->load.each_once || spec->bytes || spec->load.count);
    spec->size.bytes = picks ? 0 : round_down(there, spec->records.max);
}

/* A verified file that is too short is evidence of a loss, so it stays as it is. */
static void keep_length(struct fio_file *file, fio_clones *clones)
{
    file->maker = NULL;
    file->size = file->found_size;
    FOR_EACH (struct fio_clone, clone, *clones)
        if (clone->spec.on == file->path)
            clip_range(clone, file->size);
}

bool fio_files_find(struct fio_job_set *set, fio_clones *clones, fio_files *files,
                    struct error *error)
{
    FOR_EACH (struct fio_clone, clone, *clones)
        if (!find_file(set, clone, files, error))
            return false;
    FOR_EACH (struct fio_file, file, *files) {
        file->fill &= !file->verified;
        if (file->lacking && !file->written)
            keep_length(file, clones);
    }
    return true;
}

bool fio_files_guard(const fio_files *files, const struct target_access *access, message_list *plan,
                     struct error *error)
{
    FOR_EACH (const struct fio_file, file, *files)
        if (!file->missing && (file->maker || file->unlink) &&
            !target_guard_file(file->path, access, file->unlink, plan, error)) {
            error_prefix(error, file->maker ? "a job needs a longer file: " : "for unlink=1: ");
            return false;
        }
    return true;
}

bool fio_files_extend(fio_files *files, const struct target_access *access, load_list *loads,
                      struct error *error)
{
    FOR_EACH (struct fio_file, file, *files) {
        if (!file->maker)
            continue;
        /* The guard has seen the ones that were there, so the user is not asked again. */
        struct target_access judged = *access;
        judged.overwrite |= !file->missing;
        if (!target_extend_file(file->path, file->size,
                                file->maker->fallocate.value == FIO_ALLOCATE, &judged, &file->made,
                                error))
            return false;
        file->extended = true;
        if (!file->fill)
            continue;
        struct load_spec *spec = LIST_ADD(*loads);
        *spec = load_spec_of(TEST_SW);
        spec->on = file->path;
        spec->fill = FILL_ONLY;
        spec->load.cached = !file->maker->direct;
        spec->exact_range = true;
        spec->load.compressible_pct = fio_job_compressible_pct(file->maker);
    }
    return true;
}

static struct result *row_of(const struct fio_clone *clone, struct document *document)
{
    FOR_EACH (struct result, row, document->results)
        if (text_equal(row->load, clone->spec.name))
            return row;
    struct result *row = LIST_ADD(document->results);
    result_init(row, clone->spec.load.test, text_base_name(clone->spec.on));
    TEXT_COPY(row->load, clone->spec.name);
    TEXT_COPY(row->target.path, clone->spec.on);
    row->job.load = clone->spec.load;
    row->complete = false;
    return row;
}

bool fio_files_check_lengths(const fio_clones *clones, struct document *document,
                             struct error *error)
{
    bool whole = true;
    FOR_EACH (const struct fio_clone, clone, *clones) {
        struct span lacking = clone->lacking;
        if (lacking.length == 0)
            continue;
        struct fault fault = {
            .kind = FAULT_STALE, .offset = lacking.offset, .length = lacking.length};
        *LIST_ADD(row_of(clone, document)->faults) = fault;
        whole = FAIL(error, ERROR_VERDICT, "%s lacks the last %s that job %s is to verify",
                     clone->spec.on, size_label(lacking.length).text, clone->job->name);
    }
    return whole;
}

static void report_failure(bool failed, const char *verb, const char *path, message_list *errors)
{
    if (failed && errno != ENOENT)
        message_add(errors, "cannot %s %s: %s", verb, path, strerror(errno));
}

void fio_files_undo(const fio_files *files, message_list *errors)
{
    FOR_EACH (const struct fio_file, file, *files)
        if (file->extended && file->missing)
            report_failure(unlink(file->path) != 0, "remove", file->path, errors);
        else if (file->extended)
            report_failure(truncate(file->path, (off_t)file->found_size) != 0, "shorten",
                           file->path, errors);
    /* Last first. One that another program has put a file in is now that program's, and stays. */
    for (size_t i = files->count; i-- > 0;)
        for (size_t deepest = files->items[i].made.count; deepest-- > 0;)
            rmdir(files->items[i].made.items[deepest].data);
}

void fio_files_unlink(const fio_files *files, message_list *errors)
{
    FOR_EACH (const struct fio_file, file, *files)
        if (file->unlink)
            report_failure(unlink(file->path) != 0, "remove", file->path, errors);
}

void fio_files_free(fio_files *files)
{
    FOR_EACH (struct fio_file, file, *files) {
        FOR_EACH (struct buffer, directory, file->made)
            buffer_free(directory);
        free(file->made.items);
    }
    free(files->items);
}
