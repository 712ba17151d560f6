#include "compat/fio/fio_files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/random.h"
#include "compat/fio/input/fio_values.h"
#include "process/interrupt.h"
#include "process/process.h"
#include "target/range.h"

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

struct fio_file *fio_file_named(fio_files *files, const char *path)
{
    return &files->items[*string_map_at(&files->numbers, "%s", path) - 1];
}

static struct fio_file *file_at(fio_files *files, const char *path, struct error *error)
{
    size_t *number = string_map_at(&files->numbers, "%s", path);
    if (*number)
        return &files->items[*number - 1];
    struct fio_file *file = LIST_ADD(*files);
    *number = files->count;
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
    file->may_fill_up |= load_may_fill_up(&clone->spec.load);
    file->until_full |= clone->spec.load.until_full;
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

/* The same in every run and job, so that each finds the files that another laid out. */
static uint64_t file_size(const struct fio_job *job, size_t file)
{
    struct fio_bounds bounds = job->filesize;
    if (bounds.least == bounds.most)
        return bounds.most;
    struct random random = random_stream(job->randseed, file);
    uint64_t record = fio_job_least_record(job);
    uint64_t size = bounds.least + random_below(&random, bounds.most - bounds.least + 1);
    return max_u64(round_down(size, record), round_up(bounds.least, record));
}

/* Sets the range as for a job like the clone's with one file. */
static bool set_range_as(const struct fio_job_set *set, struct fio_clone *clone,
                         struct fio_job like, uint64_t whole, struct error *error)
{
    const struct fio_job *job = clone->job;
    clone->job = &like;
    bool ok = fio_clone_set_range(set, clone, whole, error);
    clone->job = job;
    return ok;
}

static bool find_file(struct fio_job_set *set, struct fio_clone *clone, fio_files *files,
                      struct error *error)
{
    const struct fio_job *job = clone->job;
    struct fio_job one = *job;
    uint64_t count = max_u64(1, clone->spec.load.file_count);
    one.filesize.most = file_size(job, clone->file);
    one.size.bytes = job->size.bytes ? max_u64(1, job->size.bytes / count) : 0;
    struct fio_file *file = file_at(files, fio_clone_path(set, clone), error);
    if (!file)
        return false;
    clone->spec.on = file->path;
    file->one_of_many |= count > 1;
    if (clone->spec.load.until_full && file->regular && !extent_given(job->size) &&
        !job->filesize.most)
        one.size.bytes = max_u64(file->found_size, target_room_for(file->path).most);
    return set_range_as(set, clone, one, file->size, error) &&
           (fit_range(clone, file, error) || fio_job_blame(set, job, "", error));
}

static void take_files(struct load_spec *spec, load_files list)
{
    spec->on = list.items->path;
    spec->offset = (struct extent){.bytes = list.items->range.offset};
    spec->size = (struct extent){.bytes = list.items->range.length};
    spec->files = list.count > 1 ? list : (load_files){0};
    spec->load.file_count = (uint32_t)spec->files.count;
}

/* `size` is shared among the files, and the amount of work is that of them all. */
static bool find_several(struct fio_job_set *set, struct fio_clone *clone, fio_files *files,
                         struct error *error)
{
    struct load_spec *spec = &clone->spec;
    load_files *list = LIST_ADD(files->lists);
    uint64_t total = 0;
    for (clone->file = 0; clone->file < spec->load.file_count; clone->file++) {
        if (!find_file(set, clone, files, error))
            return false;
        *LIST_ADD(*list) =
            (struct load_file){.path = spec->on, .range = {spec->offset.bytes, spec->size.bytes}};
        total = min_u64(total + spec->size.bytes, INT64_MAX);
    }
    struct fio_job all = *clone->job;
    all.offset = all.offset_increment = (struct extent){0};
    all.filesize.most = total;
    all.size = (struct extent){.bytes = all.size.bytes};
    bool ok = set_range_as(set, clone, all, total, error);
    clone->file = 0;
    take_files(spec, *list);
    return ok;
}

static bool find_files(struct fio_job_set *set, struct fio_clone *clone, fio_files *files,
                       struct error *error)
{
    if (!check_directory(clone, error))
        return fio_job_blame(set, clone->job, "directory", error);
    return (clone->spec.load.file_count ? find_several : find_file)(set, clone, files, error);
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
    bool picks = spec->load.step_back || spec->load.gap ||
                 (!test_is_sequential(spec->load.test) &&
                  (!spec->load.each_once || spec->bytes || spec->load.count));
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
        if (!find_files(set, clone, files, error))
            return false;
    FOR_EACH (struct fio_file, file, *files) {
        /* One that is meant to run out of room stays a hole until the jobs write it. */
        file->may_fill_up =
            file->until_full ||
            (file->may_fill_up && file->size - file->found_size > target_room_for(file->path).free);
        file->fill &= !file->verified && !file->may_fill_up;
        if (file->lacking && !file->written && file->one_of_many)
            return FAIL(error, ERROR_VERDICT, "%s lacks the last %s that is to be verified",
                        file->path, size_label(file->size - file->found_size).text);
        if (file->lacking && !file->written)
            keep_length(file, clones);
    }
    FOR_EACH (struct fio_clone, clone, *clones) {
        clone->unready = clone->spec.on && fio_file_named(files, clone->spec.on)->maker;
        FOR_EACH (const struct load_file, file, clone->spec.files)
            clone->unready |= fio_file_named(files, file->path)->maker != NULL;
    }
    return true;
}

static struct target_access access_to(const struct fio_file *file, struct target_access access)
{
    access.one_of_many = file->one_of_many;
    return access;
}

bool fio_files_guard(const fio_files *files, const struct target_access *access, message_list *plan,
                     struct error *error)
{
    FOR_EACH (const struct fio_file, file, *files) {
        struct target_access own = access_to(file, *access);
        if (!file->missing && (file->maker || file->unlink) &&
            !target_guard_file(file->path, &own, file->unlink, plan, error)) {
            error_prefix(error, file->maker ? "a job needs a longer file: " : "for unlink=1: ");
            return false;
        }
    }
    return true;
}

/* How many files, from this one on, one job lays out in one way. */
static size_t laid_out_alike(const fio_files *files, const struct fio_file *first)
{
    const struct fio_file *next = first + 1;
    while (next < files->items + files->count && first->one_of_many && next->one_of_many &&
           next->maker == first->maker && next->fill == first->fill)
        next++;
    return (size_t)(next - first);
}

void fio_files_announce(const fio_files *files, struct buffer *text)
{
    for (size_t first = 0, count; first < files->count; first += count) {
        const struct fio_file *file = &files->items[first];
        uint64_t bytes = 0;
        count = laid_out_alike(files, file);
        if (!file->maker || (file->maker->create_on_open && !file->fill))
            continue;
        for (size_t i = 0; i < count; i++)
            bytes += file[i].size;
        buffer_add_visible(text, file->maker->name);
        buffer_format(text, ": Laying out IO file%s (%zu file%s%" PRIu64 "MiB)\n",
                      count > 1 ? "s" : "", count, count > 1 ? "s / total " : " / ", bytes / MIB);
    }
}

/* It is not as it was found. Either it has two names in this run, or another run has it. */
static bool join_namesake(fio_files *files, struct fio_file *file, struct error *error)
{
    struct extension *own = &file->extension;
    for (struct fio_file *other = files->items; other < file; other++)
        if (other->extended && other->extension.identity.device == own->identity.device &&
            other->extension.identity.inode == own->identity.inode) {
            other->extension.size = own->old_size = own->size;
            other->extension.modified = own->modified;
            return true;
        }
    return FAIL(error, ERROR_REFUSED, "another program %s %s while it was being checked; run again",
                file->missing ? "made" : "changed", file->path);
}

static bool extend(fio_files *files, struct fio_file *file, const struct target_access *access,
                   struct error *error)
{
    /* The guard has seen the ones that were there, so the user is not asked again. */
    struct target_access judged = access_to(file, *access);
    struct extension *done = &file->extension;
    judged.overwrite |= !file->missing;
    bool reserve = file->maker->fallocate.value == FIO_ALLOCATE && !file->maker->create_on_open &&
                   !file->may_fill_up;
    file->extended =
        interrupt_check(error) &&
        target_extend_file(file->path, file->size, reserve, &judged, &file->made, done, error);
    return file->extended &&
           (done->made || (!file->missing && done->old_size == file->found_size) ||
            join_namesake(files, file, error));
}

static void add_filling(fio_files *files, const struct fio_file *first, size_t count,
                        load_list *loads)
{
    load_files *list = LIST_ADD(files->lists);
    for (const struct fio_file *file = first; file < first + count; file++)
        *LIST_ADD(*list) = (struct load_file){.path = file->path, .range = {0, file->size}};
    struct load_spec *spec = LIST_ADD(*loads);
    *spec = load_spec_of(TEST_SW);
    spec->fill = FILL_ONLY;
    spec->load.cached = !first->maker->direct;
    spec->exact_range = true;
    spec->load.compressible_pct = fio_job_compressible_pct(first->maker);
    take_files(spec, *list);
}

bool fio_files_extend(fio_files *files, const struct target_access *access, load_list *loads,
                      struct error *error)
{
    FOR_EACH (struct fio_file, file, *files)
        if (file->maker && !file->on_open && !extend(files, file, access, error))
            return false;
    for (size_t first = 0, count; first < files->count; first += count) {
        const struct fio_file *file = &files->items[first];
        count = laid_out_alike(files, file);
        if (file->maker && file->fill)
            add_filling(files, file, count, loads);
    }
    FOR_EACH (const load_files, list, files->lists)
        FOR_EACH (struct load_file, each, *list) {
            const struct fio_file *file = fio_file_named(files, each->path);
            each->made = file->extended && file->extension.made;
            each->identity = file->extension.identity;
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

void fio_files_undo(const fio_files *files, const struct error *failure, message_list *errors)
{
    FOR_EACH (const struct fio_file, file, *files) {
        struct error error = {0};
        /* A refusal comes before the first write. */
        bool filled = file->fill && failure->class == ERROR_FAILED;
        if (file->extended && !target_undo_extension(file->path, &file->extension, filled, &error))
            message_add(errors, "%s", error.message);
    }
    /* Last first. One that another program has put a file in is now that program's, and stays. */
    for (size_t i = files->count; i-- > 0;)
        for (size_t deepest = files->items[i].made.count; deepest-- > 0;)
            rmdir(files->items[i].made.items[deepest].data);
}

void fio_files_finish(const fio_files *files, message_list *errors)
{
    FOR_EACH (const struct fio_file, file, *files) {
        struct error error = {0};
        /* What has its name then is somebody else's. */
        if (file->on_open && atomic_load(&files->to_make[file - files->items].state) != FILE_MADE)
            continue;
        if (file->unlink && unlink(file->path) != 0 && errno != ENOENT)
            message_add(errors, "cannot remove %s: %s", file->path, strerror(errno));
        if (!file->unlink && file->until_full && file->extended &&
            !target_drop_unwritten_end(file->path, &file->extension, &error))
            message_add(errors, "%s", error.message);
    }
}

void fio_files_free(fio_files *files)
{
    FOR_EACH (struct fio_file, file, *files) {
        FOR_EACH (struct buffer, directory, file->made)
            buffer_free(directory);
        free(file->made.items);
    }
    FOR_EACH (load_files, list, files->lists)
        free(list->items);
    free(files->lists.items);
    FOR_EACH (struct buffer, directory, files->directories)
        buffer_free(directory);
    free(files->directories.items);
    if (files->to_make)
        process_unmap(files->to_make, fio_to_make_size(files));
    string_map_free(&files->numbers);
    free(files->items);
}
