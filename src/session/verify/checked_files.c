/* The files that --verify follows: each once, whichever loads use it and by whatever name. */
#include "base/terms.h"
#include "platform/node.h"
#include "session/file_sets.h"
#include "session/session.h"

static void add_open_files(struct verified_run *run, struct session_target *tested)
{
    tested->verify.first_file = run->files.count;
    for (unsigned i = 0; i < tested->files_open; i++)
        *LIST_ADD(run->files) = (struct checked_file){.tested = tested,
                                                      .target = &tested->target[i],
                                                      .written = session_written_span(tested)};
    uint64_t end = tested->target->facts.size_bytes;
    FOR_EACH (const struct used_range, range, tested->ranges)
        end = max_u64(end, range->offset + range->size);
    run->file_stride = max_u64(run->file_stride, end);
}

/* Where `numbers` keeps the file's place among the run's, from 1. */
static size_t *number_of(struct string_map *numbers, const struct load_file *file)
{
    struct stat node;
    return stat(file->path, &node) == 0 ? node_entry(numbers, &node)
                                        : string_map_at(numbers, "/%s", file->path);
}

static void follow_closed(struct verified_run *run, struct load_file *file)
{
    struct checked_file *checked = &run->files.items[file->verified - 1];
    /* Only whole sectors can be verified. */
    file->range.length =
        round_down(file->range.length, checked->tested->target->facts.logical_block);
    uint64_t start = min_u64(checked->written.offset, file->range.offset);
    uint64_t end = max_u64(span_end(checked->written), span_end(file->range));
    checked->written = (struct span){start, end - start};
    run->file_stride = max_u64(run->file_stride, end);
}

/* With `adds`, a load verifies the set; without, some of its files may be verified all the same. */
static void follow_set(struct session *session, struct file_set *set, bool adds,
                       struct string_map *numbers)
{
    struct verified_run *run = &session->verify;
    FOR_EACH (struct load_file, file, set->files) {
        if (file->target) {
            const struct verified_target *open =
                &session_target_with(session, file->target)->verify;
            file->verified = open->asked ? open->first_file + 1 : 0;
        } else {
            size_t *number = number_of(numbers, file);
            if (adds && !*number) {
                *LIST_ADD(run->files) = (struct checked_file){
                    .tested = set->tested, .closed = file, .written = file->range};
                *number = run->files.count;
            }
            file->verified = *number;
        }
        if (file->verified && !file->target)
            follow_closed(run, file);
        if (file->verified)
            run->files.items[file->verified - 1].named = true;
    }
}

static bool is_verified(const struct session *session, const struct file_set *set)
{
    FOR_EACH (const struct load_spec, spec, session->request->loads)
        if (spec->load.verify && spec->files.items == set->spec->files.items)
            return set->tested->verify.asked;
    return false;
}

bool verify_find_files(struct session *session, struct error *error)
{
    struct verified_run *run = &session->verify;
    struct string_map numbers = {0};
    FOR_EACH (struct session_target, tested, session->targets)
        if (tested->verify.asked)
            add_open_files(run, tested);
    if (run->files.count == 0)
        return true;
    FOR_EACH (struct file_set, set, session->file_sets)
        if (is_verified(session, set))
            follow_set(session, set, true, &numbers);
    FOR_EACH (struct file_set, set, session->file_sets)
        if (!is_verified(session, set) && set->spec->fill != FILL_ONLY)
            follow_set(session, set, false, &numbers);
    string_map_free(&numbers);
    /* With a gap, so that no fault joins one of the next file. */
    run->file_stride = round_up(run->file_stride, MOST_RECORD) + MOST_RECORD;
    return run->files.count <= UINT64_MAX / run->file_stride ||
           FAIL(error, ERROR_USAGE, "%s cannot follow %zu files when one is as long as %s",
                term(TERM_VERIFY), run->files.count, size_label(run->file_stride).text);
}

size_t verify_file_count(const struct job *job)
{
    return job->load.file_per_worker ? job->load.workers : job_file_count(job);
}

struct checked_file *verify_file_of(const struct session *session, const struct phase_job *fitted,
                                    size_t index)
{
    struct checked_file *files = session->verify.files.items;
    if (fitted->job.files.count) {
        size_t number = fitted->job.files.items[index].verified;
        return number ? &files[number - 1] : NULL;
    }
    const struct verified_target *open = &session_target_of(session, fitted)->verify;
    return open->asked ? &files[open->first_file + index] : NULL;
}
