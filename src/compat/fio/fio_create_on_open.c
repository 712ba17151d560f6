#include "compat/fio/fio_create_on_open.h"

#include <string.h>

#include "platform/files/file_uses.h"
#include "process/process.h"

#define SCRATCH_BYTES (64 * KIB) /* whole blocks of any disk */

/* A load's only file is its target, and what is verified stays open, so those must be there. */
static bool can_make_its_files(fio_files *files, const struct fio_clone *clone)
{
    FOR_EACH (const struct load_file, each, clone->spec.files)
        if (!fio_file_named(files, each->path)->on_open)
            return false;
    return clone->spec.files.count > 0 && !clone->spec.load.verify && !clone->job->create_only;
}

/* True if that changed anything. */
static bool make_beforehand(struct fio_file *file)
{
    bool was_on_open = file->on_open;
    file->on_open = false;
    return was_on_open;
}

/* Only one of the names could make it. */
static void exclude_files_named_twice(fio_files *files)
{
    struct string_map firsts = {0};
    FOR_EACH (struct fio_file, file, *files) {
        size_t *first = file->missing ? file_missing_entry(&firsts, file->path) : NULL;
        if (first && *first)
            file->on_open = files->items[*first - 1].on_open = false;
        else if (first)
            *first = (size_t)(file - files->items) + 1;
    }
    string_map_free(&firsts);
}

static void choose_files(fio_files *files, const fio_clones *clones)
{
    bool changed = false;
    FOR_EACH (struct fio_file, file, *files)
        changed |= file->on_open =
            file->missing && file->maker && file->maker->create_on_open && !file->fill;
    if (changed)
        exclude_files_named_twice(files);
    while (changed) {
        changed = false;
        FOR_EACH (const struct fio_clone, clone, *clones) {
            if (!clone->spec.on || can_make_its_files(files, clone))
                continue;
            changed |= make_beforehand(fio_file_named(files, clone->spec.on));
            FOR_EACH (const struct load_file, each, clone->spec.files)
                changed |= make_beforehand(fio_file_named(files, each->path));
        }
    }
}

static size_t directory_length(const char *path)
{
    return (size_t)(text_base_name(path) - path);
}

static bool make_directories(fio_files *files, struct error *error)
{
    const char *last = NULL;
    dev_t device = 0;
    FOR_EACH (struct fio_file, file, *files) {
        if (!file->on_open)
            continue;
        size_t length = directory_length(file->path);
        bool known =
            last && directory_length(last) == length && strncmp(last, file->path, length) == 0;
        if (!known && !target_make_way(file->path, &file->made, &device, error))
            return false;
        last = file->path;
        files->to_make[file - files->items].identity.device = device;
    }
    return true;
}

/* A scratch file beside them is the load's target, and tells what their file system can do. */
static void aim_at_directory(fio_files *files, struct load_spec *spec)
{
    FOR_EACH (struct load_file, each, spec->files) {
        const struct fio_file *file = fio_file_named(files, each->path);
        each->to_make = &files->to_make[file - files->items];
        /* As in fio, it grows as it is written, unless a job could read past its end. */
        if (load_spec_writes(spec) && !spec->load.mix.read_pct)
            continue;
        each->to_make->length = file->size;
    }
    struct buffer *directory = LIST_ADD(files->directories);
    size_t length = directory_length(spec->on);
    buffer_add_bytes(directory, length ? spec->on : ".", length > 1 ? length - 1 : 1);
    spec->on = buffer_text(directory);
    spec->offset = (struct extent){0};
    spec->size = (struct extent){.bytes = SCRATCH_BYTES};
    spec->exact_range = false;
    spec->fill = FILL_NEVER;
}

bool fio_leave_files_to_workers(fio_files *files, fio_clones *clones, message_list *notes,
                                struct error *error)
{
    choose_files(files, clones);
    FOR_EACH (struct fio_clone, clone, *clones) {
        const struct fio_job *job = clone->job;
        const struct fio_file *first =
            clone->spec.on ? fio_file_named(files, clone->spec.on) : NULL;
        if (first && first->on_open) {
            if (!files->to_make &&
                !(files->to_make = process_map_shared(fio_to_make_size(files), error)))
                return false;
            aim_at_directory(files, &clone->spec);
        } else if (job->create_on_open && clone->unready && !job->create_only) {
            message_add_once(notes,
                             "%s: making its files is in no figure. Under create_on_open a job "
                             "makes them itself if it has several, all missing, and they are "
                             "first written, never verified and named only one way.",
                             job->name);
        }
    }
    return make_directories(files, error);
}
