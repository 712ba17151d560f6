#include "compat/fio/fio_clones.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/string_map.h"
#include "compat/fio/fio_conflicts.h"
#include "compat/fio/fio_load.h"
#include "compat/fio/fio_order.h"
#include "compat/fio/fio_placement.h"
#include "compat/fio/fio_schedule.h"
#include "compat/fio/input/fio_values.h"

static void name_load(struct string_map *taken, bool numbered, struct fio_clone *clone)
{
    char *name = clone->spec.name;
    unsigned number = clone->number;
    text_format(name, LOAD_NAME_LIMIT, "%.50s", clone->job->name);
    for (; numbered || *string_map_at(taken, "%s", name); numbered = false)
        text_format(name, LOAD_NAME_LIMIT, "%.50s.%u", clone->job->name, number++);
    *string_map_at(taken, "%s", name) = 1;
}

static bool runs_for_its_time(const struct fio_job *job)
{
    return job->time_based && job->runtime_ns && !fio_job_only_verifies(job);
}

static void add_notes(const struct fio_job_set *set, const struct fio_job *job, message_list *notes)
{
    const struct fio_setting *range = fio_job_setting(set, job, "bsrange");
    if (range && strchr(range->value, '/') && !strchr(range->value, '('))
        message_add(notes,
                    "%s: bsrange has no shares, so only its first two sizes count, as in fio. Use "
                    "bssplit.",
                    job->name);
    if (fio_job_has_depth_of_one(job) && job->iodepth > 1)
        message_add(notes,
                    "%s: the depth is 1, not %" PRIu64 ", as in fio: ioengine=%s does one I/O at a "
                    "time. Use libaio or io_uring.",
                    job->name, job->iodepth, job->ioengine.word);
    if (fio_job_does(job, IO_TRIM) && fio_job_records(job, IO_TRIM).max > MOST_TRIM)
        message_add(notes, "%s: no trim is longer than %s.", job->name, size_label(MOST_TRIM).text);
    if (job->dedupe_percentage && fio_job_does(job, IO_WRITE) && !fio_job_duplicates(job))
        message_add(notes, "%s: data that is to be verified has no duplicates, as in fio.",
                    job->name);
    if (job->verify_dropped)
        message_add(notes, "%s: nothing is verified, since ioengine=null keeps no data.",
                    job->name);
    if (job->late_directory)
        message_add(notes,
                    "%s: directory=%s does nothing, as in fio, because filename comes before it.",
                    job->name, job->late_directory);
    if (job->time_based && !job->runtime_ns)
        message_add(notes, "%s: time_based does nothing without runtime.", job->name);
}

/* fio counts startdelay from its own start, so the phases before use some of it up. */
static void set_delays(fio_clones *clones)
{
    uint64_t phase_start = 0, phase_end = 0;
    FOR_EACH (struct fio_clone, clone, *clones) {
        const struct fio_job *job = clone->job;
        phase_start = clone->spec.joined ? phase_start : phase_end;
        clone->spec.load.delay_ns = job->startdelay_ns - min_u64(job->startdelay_ns, phase_start);
        phase_end = max_u64(phase_end, phase_start + clone->spec.load.delay_ns + job->ramp_time_ns +
                                           (runs_for_its_time(job) ? job->runtime_ns : 0));
    }
}

bool fio_make_clones(struct fio_job_set *set, bool to_merge, fio_clones *clones,
                     message_list *notes, struct error *error)
{
    struct string_map names = {0};
    uint64_t together = 0, duplicate_key = random_fresh();
    bool ok = true;
    FOR_EACH (const struct fio_job, job, set->jobs) {
        together = (job->stonewall ? 0 : together) + job->numjobs;
        if (ok && together > MOST_WORKERS) {
            error_set(error, ERROR_USAGE, 0, "at most %d jobs run at one time", MOST_WORKERS);
            ok = fio_job_blame(set, job, "numjobs", error);
        }
        add_notes(set, job, notes);
        fio_note_placement(job, notes);
        for (unsigned number = 0; ok && number < job->numjobs; number++) {
            struct fio_clone clone = {job, number, .index = (unsigned)clones->count};
            ok = fio_make_load(set, &clone, error);
            clone.spec.load.duplicate_key = duplicate_key;
            clone.spec.load.fails_alone = !to_merge;
            /* rawio's own report gives the read-back a line of its own. */
            clone.spec.load.verify_each_pass &= !to_merge;
            name_load(&names,
                      job->numjobs > 1 && !(to_merge && !number && fio_job_clones_are_alike(job)),
                      &clone);
            *LIST_ADD(*clones) = clone;
        }
    }
    string_map_free(&names);
    ok = ok && fio_schedule(set, clones, error);
    set_delays(clones);
    return ok && fio_check_overlaps(set, clones, error);
}

static uint64_t times(uint64_t amount, uint64_t factor)
{
    return amount > INT64_MAX / factor ? INT64_MAX : amount * factor;
}

static uint64_t share_of(uint64_t whole, double pct)
{
    return (uint64_t)fmin((double)whole * pct / 100, 0x1p62);
}

static bool set_offset(struct fio_clone *clone, uint64_t whole, struct error *error)
{
    const struct fio_job *job = clone->job;
    struct extent *offset = &clone->spec.offset, step = job->offset_increment;
    *offset = (struct extent){job->offset.bytes + times(step.bytes, clone->number + 1) - step.bytes,
                              job->offset.percent + step.percent * clone->number};
    if (whole && offset->percent > 0)
        *offset = (struct extent){
            .bytes = round_up(min_u64(offset->bytes, INT64_MAX) + share_of(whole, offset->percent),
                              job->offset_align ? job->offset_align : fio_job_least_record(job))};
    if (offset->bytes && offset->percent > 0)
        return FAIL(error, ERROR_USAGE, "give it and offset_increment both in bytes or both in %%");
    uint64_t end = job->filesize.most ? job->filesize.most : INT64_MAX;
    return (offset->bytes < end && offset->percent < 100) ||
           FAIL(error, ERROR_USAGE, "job %u of %s would start past the end of its file",
                clone->number, job->name);
}

/* Without time_based a job covers its range, unless an option gives it less or more to do. */
static void set_amount(const struct fio_job *job, struct extent size, uint64_t whole,
                       struct load_spec *spec)
{
    uint64_t loops = max_u64(1, job->loops);
    uint64_t bytes = job->io_size.bytes + share_of(size.bytes, job->io_size.percent);
    if (!bytes && (spec->load.gap || spec->load.step_back))
        bytes = fio_gapped_bytes(spec, size.bytes, whole);
    if (!bytes && size.bytes && size.bytes < spec->size.bytes)
        bytes = size.bytes;
    /* Offsets that are drawn afresh never run out, so the last record may pass the amount. */
    if (!bytes && !spec->load.each_once && !test_is_sequential(spec->load.test) &&
        spec->load.sequential_pct < 100 && !spec->ends_with_data)
        bytes = size.bytes;
    /* fio rounds up to whole records in each loop. */
    if (spec->records.max > 0 && spec->records.min == spec->records.max && !spec->write_records.max)
        bytes = round_up(bytes, spec->records.max);
    spec->load.loops = loops;
    spec->load.passes = bytes ? 0 : loops;
    spec->bytes = times(bytes, loops);
    spec->load.count = times(job->number_ios, loops);
}

bool fio_clone_set_range(const struct fio_job_set *set, struct fio_clone *clone, uint64_t whole,
                         struct error *error)
{
    const struct fio_job *job = clone->job;
    struct load_spec *spec = &clone->spec;
    struct extent size = job->size;
    whole = job->filesize.most ? job->filesize.most : whole;
    if (!set_offset(clone, whole, error))
        return fio_job_blame(set, job, clone->number ? "offset_increment" : "offset", error);
    uint64_t rest = whole - min_u64(whole, spec->offset.bytes);
    if (whole && size.percent > 0)
        size = (struct extent){
            .bytes = min_u64(rest, max_u64(1, round_down(share_of(whole, size.percent),
                                                         fio_job_least_record(job))))};
    else if (!size.bytes && size.percent == 0)
        size.bytes = rest;
    spec->size = job->filesize.most ? (struct extent){.bytes = rest} : size;
    if (job->io_size.percent > 0 && !size.bytes) {
        error_set(error, ERROR_USAGE, 0, "a share needs size in bytes");
        return fio_job_blame(set, job, "io_size", error);
    }
    if (fio_job_duplicates(job) && job->dedupe_by_set)
        spec->load.duplicate_set_bytes =
            share_of(size.bytes, (double)job->dedupe_working_set_percentage);
    /* fio draws only lengths that fit. */
    if (spec->records.count == 0 && spec->records.min > 0 && spec->size.bytes >= spec->records.min)
        spec->records.max =
            min_u64(spec->records.max, round_down(spec->size.bytes, spec->records.min));
    if (!runs_for_its_time(job))
        set_amount(job, size, whole, spec);
    return true;
}

static void add_file_name(const struct fio_clone *clone, struct buffer *path)
{
    char number[16], file[24];
    TEXT_FORMAT(number, "%u", clone->number);
    TEXT_FORMAT(file, "%zu", clone->file);
    const char *const keywords[][2] = {
        {"$jobname", clone->job->section}, {"$jobnum", number}, {"$filenum", file}};
    for (const char *at = clone->job->filename_format; *at && path->length < PATH_LIMIT;) {
        size_t i = 0;
        while (i < COUNT_OF(keywords) && !text_starts_with(at, keywords[i][0]))
            i++;
        if (i == COUNT_OF(keywords)) {
            buffer_add_bytes(path, at++, 1);
        } else {
            buffer_add(path, keywords[i][1]);
            at += strlen(keywords[i][0]);
        }
    }
}

const char *fio_clone_path(struct fio_job_set *set, const struct fio_clone *clone)
{
    const struct fio_job *job = clone->job;
    struct buffer path = {0};
    if (job->directory) {
        fio_path_pick(job->directory, job->filename ? 0 : clone->number, &path);
        buffer_add(&path, "/");
    }
    if (job->filename)
        fio_path_pick(job->filename, clone->file, &path);
    else
        add_file_name(clone, &path);
    const char *kept = fio_keep(set, buffer_text(&path));
    buffer_free(&path);
    return kept;
}

bool fio_job_clones_are_alike(const struct fio_job *job)
{
    return !job->offset_increment.bytes && job->offset_increment.percent == 0 &&
           (!job->directory || job->filename || fio_path_pick(job->directory, 0, NULL) == 1);
}

struct load_spec fio_clones_as_one(const struct fio_clone *first)
{
    const struct fio_job *job = first->job;
    struct load_spec spec = first->spec;
    if (job->numjobs == 1)
        return spec;
    spec.load.workers = (uint32_t)job->numjobs;
    spec.load.stream = STREAM_SAME;
    TEXT_COPY(spec.load.cpus, spec.load.cpus[0] ? job->cpus_allowed : "");
    spec.load.rate *= (double)job->numjobs;
    spec.load.op_rates[IO_READ] *= (double)job->numjobs;
    spec.load.op_rates[IO_WRITE] *= (double)job->numjobs;
    spec.max_rate = times(spec.max_rate, job->numjobs);
    spec.bytes = times(spec.bytes, job->numjobs);
    spec.load.count = times(spec.load.count, job->numjobs);
    return spec;
}
