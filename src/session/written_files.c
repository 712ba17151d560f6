#include "session/written_files.h"

#include <stdlib.h>
#include <unistd.h>

#include "platform/node.h"
#include "process/interrupt.h"
#include "target/set_file.h"

#define MOST_FILLED_FILES 256

struct written_file {
    const struct load_file *file;
    const struct target *first; /* of its job */
    int fd;                     /* that holds its lock, or -1 */
};

size_t written_files_most_filled(void)
{
    long limit = sysconf(_SC_OPEN_MAX);
    return limit < 0 ? MOST_FILLED_FILES
                     : (size_t)min_u64(MOST_FILLED_FILES, max_u64(1, (uint64_t)limit / 8));
}

/* One that is suspended was guarded when it was resumed. */
bool written_target_begin(const struct session_target *tested, struct error *error)
{
    return !tested->watched || tested->suspended ||
           target_guard_again(tested->target, &tested->access, error);
}

void written_target_end(const struct session_target *tested)
{
    if (tested->watched)
        target_note_own_writes(tested->target);
}

/* Jobs may share a file. One that a worker is still to make is known by its place. */
static bool is_new_to(struct string_map *listed, const struct load_file *file)
{
    struct stat node = file_identity_node(file->identity);
    size_t *entry = file->to_make ? string_map_at(listed, "%p", (const void *)file->to_make)
                                  : node_entry(listed, &node);
    return (*entry)++ == 0;
}

struct guarding {
    struct target_access access;
    struct string_map listed, open_nodes;
};

/* A filling that fails is undone, so no other run may write meanwhile. Workers take no locks. */
static bool add_set_file(struct written_files *written, struct guarding *guarding,
                         const struct phase_job *fitted, const struct load_file *file,
                         struct error *error)
{
    if (!file->writable || !is_new_to(&guarding->listed, file))
        return true;
    struct written_file *added = LIST_ADD(written->set_files);
    *added = (struct written_file){file, fitted->target, -1};
    if (!load_file_exists(file))
        return true;
    if (!interrupt_check(error))
        return false;
    int fd = closed_file_guard_again(file->path, set_file_identity(file), &guarding->access,
                                     &guarding->open_nodes, error);
    bool fills = !fitted->spec;
    if (fills)
        added->fd = fd;
    else if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static bool add_job(struct written_files *written, struct guarding *guarding,
                    const struct session *session, const struct phase_job *fitted,
                    struct error *error)
{
    bool ok =
        fitted->job.files.count || written_target_begin(session_target_of(session, fitted), error);
    FOR_EACH (const struct load_file, file, fitted->job.files)
        ok = ok &&
             (file->target ? written_target_begin(session_target_with(session, file->target), error)
                           : add_set_file(written, guarding, fitted, file, error));
    return ok;
}

bool written_files_begin(struct written_files *written, const struct session *session,
                         const struct phase *phase, struct error *error)
{
    struct guarding guarding = {.access = session_own_access(session, true)};
    bool ok = true;
    guarding.access.one_of_many = true;
    FOR_EACH (const struct phase_job, fitted, *phase)
        ok = ok &&
             (!job_writes(&fitted->job) || add_job(written, &guarding, session, fitted, error));
    string_map_free(&guarding.listed);
    string_map_free(&guarding.open_nodes);
    return written->passed = ok;
}

static void note_targets(const struct session *session, const struct phase_job *fitted)
{
    if (fitted->job.files.count == 0)
        written_target_end(session_target_of(session, fitted));
    FOR_EACH (const struct load_file, file, fitted->job.files)
        if (file->target && !fitted->target->hung)
            written_target_end(session_target_with(session, file->target));
}

void written_files_end(struct written_files *written, const struct session *session,
                       const struct phase *phase)
{
    FOR_EACH (const struct phase_job, fitted, *phase)
        if (written->passed && job_writes(&fitted->job))
            note_targets(session, fitted);
    FOR_EACH (const struct written_file, each, written->set_files) {
        /* A file system that hangs would hold the parent too. */
        if (each->first->hung)
            continue;
        if (written->passed)
            set_file_note_own_writes(each->file);
        if (each->fd >= 0)
            close(each->fd);
    }
    free(written->set_files.items);
}
