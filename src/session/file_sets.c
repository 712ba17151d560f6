#include "session/file_sets.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/terms.h"
#include "platform/node.h"
#include "process/interrupt.h"
#include "target/changes.h"
#include "target/extend.h"
#include "target/room.h"
#include "target/set_file.h"

#define SCRATCH_NAME_ROOM 48

struct load_spec file_set_one(const struct load_spec *spec, const struct load_file *file)
{
    struct load_spec one = *spec;
    one.on = file->path;
    one.offset = (struct extent){.bytes = file->range.offset};
    one.size = (struct extent){.bytes = file->range.length};
    one.files = (load_files){0};
    one.load.file_count = 0;
    return one;
}

const struct file_set *session_file_set(const struct session *session,
                                        const struct session_target *tested,
                                        const struct load_spec *spec)
{
    if (spec->load.file_count > 1)
        FOR_EACH (const struct file_set, set, session->file_sets)
            if (set->tested == tested && set->spec->files.items == spec->files.items)
                return set;
    return NULL;
}

/* One engine serves them all, so they must be alike. */
static bool check_kind(const struct file_set *set, const struct load_file *file,
                       struct error *error)
{
    const struct target_facts *first = &set->tested->target->facts;
    enum target_kind kind = file->target ? file->target->facts.kind : TARGET_FILE;
    if (kind == TARGET_NVME)
        return FAIL(error, ERROR_USAGE, "%s is an NVMe character node, and needs a load of its own",
                    file->path);
    return kind == first->kind || file->to_make ||
           FAIL(error, ERROR_USAGE, "%s and %s are of different kinds; give each a load of its own",
                first->path, file->path);
}

static bool add_named(struct session *session, struct file_set *set, struct error *error)
{
    const struct load_spec *spec = set->spec;
    struct stat first = {0}, node;
    FOR_EACH (const struct load_file, asked, spec->files) {
        struct load_file *file = LIST_ADD(set->files);
        *file = *asked;
        if (file->to_make)
            node = file_identity_node(file->to_make->identity);
        else if (stat(file->path, &node) != 0)
            return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot open %s", file->path);
        first = asked == spec->files.items ? node : first;
        set->apart |=
            node_is_device(&node) ? !node_same(&node, &first) : node.st_dev != first.st_dev;
        size_t number = *node_entry(&session->by_node, &node);
        if (number) {
            const struct session_target *tested = &session->targets.items[number - 1];
            struct load_spec one = file_set_one(spec, asked);
            if (!used_range_of(tested, &one))
                return FAIL(error, ERROR_REFUSED, "%s was replaced while it was being checked",
                            file->path);
            file->target = tested->target;
            file->range = session_load_span(tested, &one);
        } else if (!spec->load.cached && spec->fill != FILL_ONLY) {
            file->range.length =
                round_down(file->range.length, set->tested->target->facts.logical_block);
        }
        if (!check_kind(set, file, error))
            return false;
    }
    return true;
}

static void remove_directory(const void *context, atomic_uint *steps)
{
    private_dir_remove(context, steps, &(struct error){0});
}

static bool make_directory(struct file_set *set, struct error *error)
{
    atomic_uint steps = 0;
    if (!private_dir_make(&set->directory, set->tested->target->guard_fd, set->tested->path, error))
        return false;
    set->made = cleanup_start(&set->cleanup, remove_directory, &set->directory, error);
    if (!set->made) {
        remove_directory(&set->directory, &steps);
        close(set->directory.fd);
    }
    return set->made;
}

static bool check_room(const struct target *first, uint64_t others, struct error *error)
{
    uint64_t room;
    return room_free(first, &room, error) &&
           (first->offset + first->size <= room / others ||
            FAIL(error, ERROR_REFUSED,
                 "not enough space in %s for %ju more files of %s: its file system has %s free; "
                 "make room or lower %s",
                 first->facts.path, (uintmax_t)others, size_label(first->size).text,
                 size_label(room).text, term(TERM_SIZE)));
}

/* More than can be open at once need names. They lie in a directory that a process removes. */
static bool add_scratch(const struct session *session, struct file_set *set, struct error *error)
{
    struct target *first = set->tested->target;
    struct span range = {first->offset, first->size};
    size_t count = set->spec->load.file_count, room = strlen(set->tested->path) + SCRATCH_NAME_ROOM;
    bool makes = !session->request->dry_run;
    if (!check_room(first, count - 1, error) || (makes && !make_directory(set, error)))
        return false;
    set->paths = memory_zeroed(count, room);
    *LIST_ADD(set->files) =
        (struct load_file){.path = set->tested->path, .range = range, .target = first};
    for (size_t i = 1; i < count; i++) {
        char *path = set->paths + i * room;
        text_format(path, room, "%s/%s/%zu", set->tested->path, set->directory.name, i);
        struct load_file *file = LIST_ADD(set->files);
        *file = (struct load_file){.path = path, .range = range, .made = true};
        if (makes &&
            !(interrupt_check(error) &&
              target_make_file(set->directory.fd, path, span_end(range), &file->identity, error)))
            return false;
    }
    return true;
}

static bool add_set(struct session *session, const struct load_spec *spec, size_t index,
                    struct error *error)
{
    struct session_target *tested = session_target_for(session, spec, index);
    if (session_file_set(session, tested, spec))
        return true;
    struct file_set *set = LIST_ADD(session->file_sets);
    *set = (struct file_set){.spec = spec, .tested = tested};
    return spec->files.count ? add_named(session, set, error) : add_scratch(session, set, error);
}

bool file_sets_open(struct session *session, struct error *error)
{
    const struct request *request = session->request;
    bool ok = true;
    FOR_EACH (const struct load_spec, spec, request->loads)
        for (size_t i = 0; spec->load.file_count > 1 && i < (spec->on ? 1 : request->targets.count);
             i++)
            ok = ok && add_set(session, spec, i, error);
    return ok;
}

/* False if another program is using a scratch file, or has put data in it. */
static bool may_go(const struct session *session, const struct load_file *file,
                   struct string_map *open_nodes)
{
    struct target_access access = session_own_access(session, true);
    struct error refusal = {0};
    int fd = closed_file_guard_again(file->path, file->identity, &access, open_nodes, &refusal);
    if (fd >= 0) {
        close(fd);
        return true;
    }
    /* A call that failed is no sign of another program. */
    struct stat node;
    return refusal.code != 0 &&
           (stat(file->path, &node) != 0 || changes_look(&node).unjudged != CHANGE_SEEN);
}

/* Such a file is moved out of the directory, which is about to be removed whole. */
static void keep_others_files(const struct session *session, const struct file_set *set)
{
    struct string_map open_nodes = {0};
    FOR_EACH (const struct load_file, file, set->files) {
        if (!file->made || !file->identity.inode || may_go(session, file, &open_nodes))
            continue;
        const char *name = text_base_name(file->path);
        char kept[2 * SCRATCH_NAME_ROOM];
        TEXT_FORMAT(kept, "%s.%s", set->directory.name, name);
        if (renameat(set->directory.fd, name, set->directory.parent, kept) == 0)
            message_add(&session->document->notes,
                        "Another program has written or opened %s, so it stays as %s/%s.",
                        file->path, set->tested->path, kept);
    }
    string_map_free(&open_nodes);
}

/* Last first, since each one's process holds the earlier ones back. */
void file_sets_close(struct session *session)
{
    for (size_t i = session->file_sets.count; i-- > 0;) {
        struct file_set *set = &session->file_sets.items[i];
        atomic_uint steps = 0;
        struct error failure = {0};
        if (set->made) {
            if (!set->tested->target->hung)
                keep_others_files(session, set);
            if (!cleanup_release(&set->cleanup, request_stall_ns(session->request)))
                message_add(&session->document->notes, "%s/%s is still being removed.",
                            set->tested->path, set->directory.name);
            else if (!private_dir_remove(&set->directory, &steps, &failure))
                message_add(&session->document->notes, "%s.", failure.message);
            close(set->directory.fd);
        }
        free(set->paths);
        free(set->files.items);
    }
    free(session->file_sets.items);
}
