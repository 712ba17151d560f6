#include "compat/fio/fio_layout.h"

#include <inttypes.h>
#include <unistd.h>

#include "platform/node.h"
#include "process/interrupt.h"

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
            !closed_file_guard(file->path, &own, file->unlink, plan, error)) {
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
static bool join_same_file(fio_files *files, struct fio_file *file, struct error *error)
{
    struct extension *own = &file->extension;
    for (struct fio_file *other = files->items; other < file; other++)
        if (other->extended && other->extension.identity.device == own->identity.device &&
            other->extension.identity.inode == own->identity.inode) {
            other->extension.size = own->old_size = own->size;
            return true;
        }
    return FAIL(error, ERROR_REFUSED, "another program %s %s while it was being checked; run again",
                file->missing ? "made" : "changed", file->path);
}

static size_t *extension_number(fio_files *files, struct file_identity identity)
{
    struct stat node = file_identity_node(identity);
    return node_entry(&files->to_fill, &node);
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
    if (file->extended && file->missing)
        file->identity = done->identity;
    if (file->extended && file->fill && !*extension_number(files, done->identity))
        *extension_number(files, done->identity) = (size_t)(file - files->items) + 1;
    return file->extended &&
           (done->made || (!file->missing && done->old_size == file->found_size) ||
            join_same_file(files, file, error));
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
    fio_give_files(spec, *list);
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

void fio_files_filled(fio_files *files, struct file_identity identity, uint64_t end)
{
    size_t number = *extension_number(files, identity);
    if (number && end >= files->items[number - 1].extension.size)
        files->items[number - 1].filled = true;
}

static bool undo(const struct fio_file *file, const struct target_access *access,
                 struct string_map *open_nodes, struct error *error)
{
    if (file->filled)
        return !file->unlink ||
               target_remove_file(file->path, file->identity, access, open_nodes, error);
    return !file->extended ||
           target_undo_extension(file->path, &file->extension, access, open_nodes, error);
}

void fio_files_undo(const fio_files *files, const struct target_access *access,
                    message_list *errors)
{
    struct string_map open_nodes = {0};
    FOR_EACH (const struct fio_file, file, *files) {
        struct error error = {0};
        if (!undo(file, access, &open_nodes, &error))
            message_add(errors, "%s", error.message);
    }
    string_map_free(&open_nodes);
    /* Last first. One that another program has put a file in is now that program's, and stays. */
    for (size_t i = files->count; i-- > 0;)
        for (size_t deepest = files->items[i].made.count; deepest-- > 0;)
            rmdir(files->items[i].made.items[deepest].data);
}

static bool finish(const fio_files *files, const struct fio_file *file,
                   const struct target_access *access, struct string_map *open_nodes,
                   struct error *error)
{
    const struct file_to_make *to_make =
        file->on_open ? &files->to_make[file - files->items] : NULL;
    /* What has its name then is somebody else's. */
    if (to_make ? atomic_load(&to_make->state) != FILE_MADE : file->missing && !file->extended)
        return true;
    if (file->unlink)
        return target_remove_file(file->path, to_make ? to_make->identity : file->identity, access,
                                  open_nodes, error);
    return !(file->filler && file->may_fill_up && file->extended) ||
           target_drop_unwritten_end(file->path, &file->extension, access, error);
}

void fio_files_finish(const fio_files *files, const struct target_access *access,
                      message_list *errors)
{
    struct string_map open_nodes = {0};
    FOR_EACH (const struct fio_file, file, *files) {
        struct error error = {0};
        if (!finish(files, file, access, &open_nodes, &error))
            message_add(errors, "%s", error.message);
    }
    string_map_free(&open_nodes);
}
