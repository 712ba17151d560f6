#include "compat/fio/jobs_option.h"

#include <stdlib.h>

#include "compat/fio/fio_clones.h"
#include "compat/fio/input/fio_values.h"
#include "compat/fio/input/job_file.h"
#include "platform/node.h"

static bool is_directory(const char *path)
{
    struct stat node;
    return stat(path, &node) == 0 && S_ISDIR(node.st_mode);
}

/* Where fio would name a file for each clone, each gets a scratch file in that directory. */
static const char *own_target(struct fio_job_set *set, const struct fio_clone *clone)
{
    struct buffer path = {0};
    if (clone->job->filename)
        return fio_clone_path(set, clone);
    fio_path_pick(clone->job->directory ? clone->job->directory : ".", clone->number, &path);
    const char *kept = fio_keep(set, buffer_text(&path));
    buffer_free(&path);
    return kept;
}

static bool add_load(struct fio_job_set *set, struct fio_clone *clone, struct request *request,
                     struct error *error)
{
    const struct fio_job *job = clone->job;
    bool as_one = fio_job_clones_are_alike(job);
    if (as_one && clone->number > 0)
        return true;
    if (job->create_only) {
        error_set(error, ERROR_USAGE, 0, "only rawio fio makes files that stay");
        return fio_job_blame(set, job, "create_only", error);
    }
    if (clone->spec.load.file_count && (job->filename || job->filesize.most || job->numjobs > 1)) {
        error_set(error, ERROR_USAGE, 0,
                  "only rawio fio takes several files with filename, filesize or numjobs");
        return fio_job_blame(set, job, job->filename ? "filename" : "nrfiles", error);
    }
    if (!fio_clone_set_range(set, clone, 0, error))
        return false;
    struct load_spec spec = as_one ? fio_clones_as_one(clone) : clone->spec;
    spec.on = request->targets.count ? NULL : own_target(set, clone);
    spec.load.file_per_worker =
        !job->filename && spec.load.workers > 1 && (!spec.on || is_directory(spec.on));
    FOR_EACH (const char *, target, request->targets)
        spec.load.file_per_worker &= is_directory(*target);
    *LIST_ADD(request->loads) = spec;
    return true;
}

static void note_unused(const struct fio_job_set *set, struct request *request)
{
    FOR_EACH (const struct fio_job, job, set->jobs)
        if (job->create_on_open && !job->filename)
            request_note(
                request,
                "%s: making its files is in no figure; only rawio fio heeds create_on_open.",
                job->name);
    FOR_EACH (const struct fio_job, job, set->jobs)
        if (job->logs[FIO_LOG_BW] || job->logs[FIO_LOG_IOPS] || job->logs[FIO_LOG_LAT] ||
            job->unlink) {
            request_note(request, "Only rawio fio writes a job's logs and removes its files; here, "
                                  "--log takes the place of write_*_log.");
            return;
        }
}

bool fio_jobs_to_loads(const char *path, struct request *request, struct error *error)
{
    struct fio_job_set set = {0};
    struct fio_reader reader;
    fio_clones clones = {0};
    message_list notes = {0};
    fio_reader_open(&reader, &set, NULL);
    bool ok = job_file_read(&reader, path, error) &&
              (set.jobs.count > 0 ||
               FAIL(error, ERROR_USAGE, "%s has no section other than [global]", path)) &&
              fio_make_clones(&set, true, &clones, &notes, error);
    fio_reader_close(&reader);
    FOR_EACH (struct fio_clone, clone, clones)
        ok = ok && add_load(&set, clone, request, error);
    FOR_EACH (const struct message, note, notes)
        request_note(request, "%s", note->message);
    note_unused(&set, request);
    FOR_EACH (const char *, file, set.files)
        *LIST_ADD(request->job_files) = *file;
    FOR_EACH (char *, string, set.strings)
        *LIST_ADD(request->owned) = *string;
    set.strings.count = 0;
    fio_job_set_free(&set);
    free(clones.items);
    free(notes.items);
    return ok;
}
