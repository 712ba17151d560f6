#include "compat/fio/fio_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arith.h"
#include "base/random.h"
#include "compat/fio/input/fio_values.h"
#include "process/process.h"
#include "target/range.h"

#define RANDOM_FILL_PASSES UINT64_C(16) /* which leave about one block in ten million unwritten */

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
    file->identity = (struct file_identity){node.st_dev, node.st_ino};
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

/* Then the number of its writes says where its data ends, and there is no hole before that. */
static bool fills_in_order(const struct fio_clone *clone)
{
    const struct load_spec *spec = &clone->spec;
    const struct load *load = &spec->load;
    return load->until_full && load->test == TEST_SW && spec->records.min == spec->records.max &&
           !spec->offset.bytes && !load->gap && !load->step_back && !load->file_count &&
           !(load->tolerated & 1U << IO_WRITE);
}

/* A file for a job that only writes gets room but no data, unless overwrite=1 asks for it. */
static bool need_range(const struct fio_clone *clone, struct fio_file *file, struct error *error)
{
    const struct fio_job *job = clone->job;
    uint64_t end = clone->spec.offset.bytes + clone->spec.size.bytes;
    bool left_empty = file->maker && file->maker->fallocate.value == FIO_TRUNCATE && !file->fill;
    file->unlink |= job->unlink;
    file->may_fill_up |= load_may_fill_up(&clone->spec.load);
    if (clone->spec.load.until_full && !file->filler)
        file->filler = clone;
    file->scattered |= load_spec_writes(&clone->spec) && !fills_in_order(clone);
    file->verified |= clone->spec.load.verify_earlier;
    file->lacking |= clone->spec.load.verify_earlier && end > file->found_size;
    file->written |= load_spec_writes(&clone->spec) || job->create_only;
    if (clone->spec.ends_with_data || (end <= file->size && !left_empty))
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

/* The length that fill_device may reach is no size for another job, which would read a hole. */
static uint64_t whole_size(const struct fio_file *file)
{
    return file->open_ended ? file->found_size : file->size;
}

static bool refuse_range(const struct load_spec *spec, const struct fio_file *file,
                         struct error *error)
{
    if (spec->ends_with_data)
        return FAIL(error, ERROR_USAGE, "it starts past the end of %s, which can have at most %s",
                    file->path, size_label(file->size).text);
    if (whole_size(file) > 0)
        return FAIL(error, ERROR_USAGE, "it starts past the end of %s, which has %s", file->path,
                    size_label(whole_size(file)).text);
    if (file->filler)
        return FAIL(error, ERROR_USAGE,
                    "%s has no size until fill_device has ended, and then only for a job that "
                    "only reads, after a stonewall; give size and offset in bytes",
                    file->path);
    return FAIL(error, ERROR_USAGE, "%s %s, so give size and offset in bytes", file->path,
                file->missing ? "does not exist" : "has no size");
}

static bool fit_range(struct fio_clone *clone, struct fio_file *file, struct error *error)
{
    struct load_spec *spec = &clone->spec;
    if (spec->size.bytes == 0 || spec->offset.percent > 0)
        return refuse_range(spec, file, error);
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

static bool is_open_ended(const struct fio_clone *clone)
{
    return clone->spec.load.until_full && !extent_given(clone->job->size) &&
           !clone->job->filesize.most;
}

static bool lacks_room(const struct fio_file *file)
{
    return file->size - file->found_size > target_room_for(file->path).free;
}

/* Whether the job reads, once fill_device has ended, a file whose length is not known till then. */
static bool reads_what_is_filled(const struct fio_clone *clone, const struct fio_file *file)
{
    if (!file->filler || load_spec_writes(&clone->spec) || clone->job->size.bytes ||
        clone->job->filesize.most)
        return false;
    bool later = clone->spec.load.follows;
    for (const struct fio_clone *each = clone; !later && each > file->filler; each--)
        later = !each->spec.joined;
    return later && (file->open_ended || lacks_room(file));
}

static bool check_reader(const struct fio_clone *clone, const struct fio_file *file,
                         struct error *error)
{
    const struct fio_job *job = clone->job;
    const struct load *load = &clone->spec.load;
    bool has_share = job->size.percent > 0 || job->io_size.percent > 0 || job->offset.percent > 0 ||
                     job->offset_increment.percent > 0;
    const char *remedy = NULL;
    if (file->scattered)
        remedy = "its writers may leave holes; give each fill_device, rw=write, one bs and one "
                 "file, and no offset, gap or errors to pass over";
    else if (load->follows)
        remedy = "this job waits while others run; use stonewall";
    else if (has_share || load->gap || load->step_back || load->file_count)
        remedy = "a share in %, a gap or several files need it beforehand; run this job "
                 "afterwards, with --section";
    return !remedy || FAIL(error, ERROR_USAGE, "fill_device decides the size of %s, but %s",
                           file->path, remedy);
}

static bool find_file(struct fio_job_set *set, struct fio_clone *clone, fio_files *files,
                      struct error *error)
{
    const struct fio_job *job = clone->job;
    struct fio_job one = *job;
    uint64_t count = clone->spec.load.file_count ? clone->spec.load.file_count : 1;
    one.filesize.most = file_size(job, clone->file);
    one.size.bytes = job->size.bytes ? max_u64(1, job->size.bytes / count) : 0;
    struct fio_file *file = file_at(files, fio_clone_path(set, clone), error);
    if (!file)
        return false;
    clone->spec.on = file->path;
    file->one_of_many |= count > 1;
    if (is_open_ended(clone) && file->regular) {
        one.size.bytes = max_u64(file->found_size, target_room_for(file->path).most);
        file->open_ended = true;
    }
    bool later = clone->spec.ends_with_data = reads_what_is_filled(clone, file);
    if (later && !check_reader(clone, file, error))
        return fio_job_blame(set, job, "", error);
    return set_range_as(set, clone, one, later ? file->size : whole_size(file), error) &&
           (fit_range(clone, file, error) || fio_job_blame(set, job, "", error));
}

void fio_give_files(struct load_spec *spec, load_files list)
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
    fio_give_files(spec, *list);
    return ok;
}

/* A pass leaves holes where it read, or drew no offset, so it takes more to fill the room. */
static void allow_for_holes(const struct fio_job *job, struct load_spec *spec)
{
    bool in_order = !fio_job_is_random(job);
    uint32_t write_pct = 100 - spec->load.mix.read_pct;
    if (extent_given(job->io_size) || write_pct == 0 ||
        (write_pct == 100 && (in_order || spec->load.each_once)))
        return;
    uint64_t passes = (in_order ? 2 : RANDOM_FILL_PASSES) * 100 / write_pct;
    spec->load.passes *= passes;
    spec->bytes = min_u64(spec->bytes, INT64_MAX / passes) * passes;
}

static bool find_files(struct fio_job_set *set, struct fio_clone *clone, fio_files *files,
                       struct error *error)
{
    if (!check_directory(clone, error))
        return fio_job_blame(set, clone->job, "directory", error);
    if (!(clone->spec.load.file_count ? find_several : find_file)(set, clone, files, error))
        return false;
    if (is_open_ended(clone) && fio_file_named(files, clone->spec.on)->regular)
        allow_for_holes(clone->job, &clone->spec);
    return true;
}

/* A job that picks only some records would pick others from a shorter range, so it gets none. */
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
            (file->filler && !file->fill) || (file->may_fill_up && lacks_room(file));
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
    string_map_free(&files->to_fill);
    free(files->items);
}
