/* Finds the targets and ranges that the loads use, and opens each target once. */
#include <stdlib.h>
#include <sys/stat.h>

#include "platform/node.h"
#include "process/process.h"
#include "session/file_sets.h"
#include "session/session.h"
#include "target/changes.h"
#include "target/trim.h"

#define MOST_OPEN_FILES 64

struct session_target *session_target_for(const struct session *session,
                                          const struct load_spec *spec, size_t index)
{
    return &session->targets
                .items[spec->on ? string_map_number(&session->by_path, spec->on) - 1 : index];
}

/* The command may name one path several times. */
struct session_target *session_target_with(const struct session *session,
                                           const struct target *target)
{
    size_t first = string_map_number(&session->by_path, target->facts.path);
    struct session_target *tested = &session->targets.items[first - 1];
    while (tested->target != target)
        tested++;
    return tested;
}

struct session_target *session_target_of(const struct session *session,
                                         const struct phase_job *fitted)
{
    return session_target_with(session, fitted->target);
}

struct phase_job session_job_part(const struct phase_job *fitted, size_t file)
{
    struct phase_job part = *fitted;
    if (fitted->job.files.count == 0)
        return part;
    part.target = fitted->job.files.items[file].target;
    part.job.offset = fitted->job.files.items[file].range.offset;
    part.job.size = fitted->job.files.items[file].range.length;
    part.job.files = (load_files){0};
    return part;
}

static bool same_extent(struct extent a, struct extent b)
{
    return a.bytes == b.bytes && a.percent == b.percent;
}

struct used_range *used_range_of(const struct session_target *tested, const struct load_spec *spec)
{
    FOR_EACH (struct used_range, range, tested->ranges)
        if (same_extent(range->asked_offset, spec->offset) &&
            same_extent(range->asked_size, spec->size) && range->asked_exactly == spec->exact_range)
            return range;
    return NULL;
}

struct span session_load_span(const struct session_target *tested, const struct load_spec *spec)
{
    const struct used_range *range = used_range_of(tested, spec);
    uint64_t start = range->offset, end = range->offset + range->size;
    if (spec->exact_range && spec->offset.percent == 0) {
        start = max_u64(start, spec->offset.bytes);
        if (spec->size.bytes && spec->size.percent == 0)
            end = min_u64(end, spec->offset.bytes + spec->size.bytes);
    }
    return (struct span){start, end - start};
}

struct span session_written_span(const struct session_target *tested)
{
    uint64_t start = UINT64_MAX, end = 0;
    FOR_EACH (const struct used_range, range, tested->ranges)
        if (range->written || range->filled) {
            start = min_u64(start, range->offset);
            end = max_u64(end, range->offset + range->size);
        }
    return end > 0 ? (struct span){start, end - start} : (struct span){0, 0};
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static uint32_t write_streams(const struct load_spec *spec)
{
    if (!load_spec_writes(spec) ||
        (!test_is_sequential(spec->load.test) && spec->load.sequential_pct < 100))
        return spec->fill == FILL_ALWAYS;
    return spec->load.stream == STREAM_SPLIT ? load_spec_workers(spec) : 1;
}

static void add_use(struct session_target *tested, const struct load_spec *spec)
{
    struct used_range *range = used_range_of(tested, spec);
    if (!range)
        *(range = LIST_ADD(tested->ranges)) =
            (struct used_range){.asked_offset = spec->offset,
                                .asked_size = spec->size,
                                .asked_exactly = spec->exact_range};
    range->written |= load_spec_writes(spec) || spec->fill == FILL_ALWAYS || spec->trim_first;
    range->trimmed |= spec->trim_first;
    range->filled |= spec->fill == FILL_ALWAYS || spec->fill == FILL_ONLY ||
                     (spec->fill == FILL_SCRATCH && is_directory(tested->path));
    tested->streams = (uint32_t)max_u64(tested->streams, write_streams(spec));
    if (spec->fill == FILL_ONLY)
        range->fill_compressible_pct = spec->load.compressible_pct;
    if (!spec->files.count)
        tested->file_count = (uint32_t)max_u64(tested->file_count, spec->load.file_count);
    tested->direct |= !spec->load.cached;
    tested->verify.asked |= spec->load.verify;
    tested->files =
        (unsigned)max_u64(tested->files, spec->load.file_per_worker ? load_spec_workers(spec) : 1);
}

/* Of targets with one path or node, the first is found. `node` is NULL if there is none. */
static struct session_target *add_target(struct session *session, const char *path,
                                         const struct stat *node)
{
    struct session_target *tested = LIST_ADD(session->targets);
    tested->path = path;
    if (node && !*node_entry(&session->by_node, node))
        *node_entry(&session->by_node, node) = session->targets.count;
    if (!string_map_number(&session->by_path, path))
        *string_map_at(&session->by_path, "%s", path) = session->targets.count;
    return tested;
}

static void find_target(struct session *session, const char *path)
{
    struct stat node;
    if (string_map_number(&session->by_path, path))
        return;
    bool exists = stat(path, &node) == 0;
    size_t number = exists ? *node_entry(&session->by_node, &node) : 0;
    if (number)
        *string_map_at(&session->by_path, "%s", path) = number;
    else
        add_target(session, path, exists ? &node : NULL);
}

/*
 * A device must keep its claim. A file that is verified is taken to have the sectors of its load's
 * first, so one on another file system needs facts of its own.
 */
static bool stays_open(const struct load_spec *spec, const struct stat *node)
{
    struct stat first;
    return !S_ISREG(node->st_mode) ||
           (spec->load.verify &&
            (stat(spec->files.items->path, &first) != 0 || first.st_dev != node->st_dev));
}

static void find_named_targets(struct session *session)
{
    struct stat node;
    FOR_EACH (const struct load_spec, spec, session->request->loads)
        FOR_EACH (const struct load_file, file, spec->files)
            if (stat(file->path, &node) == 0 && !*node_entry(&session->by_node, &node) &&
                stays_open(spec, &node))
                add_target(session, file->path, &node)->one_of_many = true;
    FOR_EACH (const struct load_spec, spec, session->request->loads)
        FOR_EACH (const struct load_file, file, spec->files) {
            size_t number =
                stat(file->path, &node) == 0 ? *node_entry(&session->by_node, &node) : 0;
            struct load_spec one = file_set_one(spec, file);
            if (number)
                add_use(&session->targets.items[number - 1], &one);
        }
}

static void find_targets(struct session *session)
{
    const struct request *request = session->request;
    struct stat node;
    FOR_EACH (const char *, path, request->targets)
        add_target(session, *path, stat(*path, &node) == 0 ? &node : NULL);
    FOR_EACH (const struct load_spec, spec, request->loads) {
        if (spec->on)
            find_target(session, spec->on);
        for (size_t i = 0; i < (spec->on ? 1 : request->targets.count); i++)
            add_use(session_target_for(session, spec, i), spec);
    }
    find_named_targets(session);
    session_name_targets(session);
}

static struct target_access access_to(const struct session *session,
                                      const struct session_target *tested,
                                      const struct used_range *range)
{
    struct target_access access = session_own_access(session, range->written);
    access.cached = !tested->direct;
    access.streams = tested->streams;
    access.one_of_many = tested->one_of_many;
    /* Only whole sectors can be verified. */
    access.widen = range->asked_exactly && !tested->verify.asked;
    access.offset = range->asked_offset;
    access.size = range->asked_size;
    return access;
}

/* Shares and slices depend on the target, so it is asked, but nothing is made or written. */
static bool resolve_range(const struct session *session, const struct session_target *tested,
                          struct used_range *range, bool *size_assumed, struct error *error)
{
    struct target_access access = access_to(session, tested, range);
    struct target target;
    access.write = false;
    access.dry_run = true;
    if (!target_open(&target, tested->path, &access, error))
        return false;
    range->offset = target.offset;
    range->size = target.size;
    *size_assumed = target.scratch || target.facts.kind == TARGET_NULL;
    target_close(&target);
    return true;
}

/*
 * With several ranges, the target is opened over the span of those that are written, and the guard
 * looks at each of them. A target that is as large as it is asked to be gets the span of them all.
 */
static bool span_ranges(const struct session *session, struct session_target *tested,
                        struct target_access *access, struct error *error)
{
    bool size_assumed = false;
    size_t written = 0;
    FOR_EACH (struct used_range, range, tested->ranges) {
        if (!resolve_range(session, tested, range, &size_assumed, error))
            return false;
        if (range->written && written++ == 0)
            *access = access_to(session, tested, range);
    }
    if (written <= 1 && !size_assumed)
        return true;
    if (access->slices && !size_assumed)
        return FAIL(error, ERROR_USAGE,
                    "under --slice, the loads that write to %s must have the same range",
                    tested->path);
    uint64_t start = UINT64_MAX, end = 0;
    FOR_EACH (const struct used_range, range, tested->ranges)
        if (range->written || size_assumed) {
            start = min_u64(start, range->offset);
            end = max_u64(end, range->offset + range->size);
            if (!size_assumed)
                *LIST_ADD(tested->written_parts) = (struct span){range->offset, range->size};
        }
    access->parts = tested->written_parts;
    access->offset = (struct extent){.bytes = start};
    access->size = (struct extent){.bytes = end - start};
    access->slices = 0;
    access->widen = true;
    return true;
}

/* The target is the first of the scratch files, and has its part of the range. */
static bool share_range(const struct session *session, struct session_target *tested,
                        struct target_access *access, struct error *error)
{
    struct used_range *range = tested->ranges.items;
    bool size_assumed;
    if (!is_directory(tested->path))
        return FAIL(error, ERROR_USAGE, "--file-count needs a directory, and %s is none",
                    tested->path);
    bool alike = tested->ranges.count == 1 && tested->files == 1;
    FOR_EACH (const struct load_spec, spec, session->request->loads)
        alike &= spec->load.file_count == tested->file_count ||
                 (spec->on ? session_target_for(session, spec, 0) != tested
                           : tested >= session->targets.items + session->request->targets.count);
    if (!alike)
        return FAIL(error, ERROR_USAGE,
                    "the loads in %s share its scratch files, so give them all one --file-count "
                    "and one range, and no --file-per-worker",
                    tested->path);
    if (!resolve_range(session, tested, range, &size_assumed, error))
        return false;
    access->offset = (struct extent){.bytes = range->offset};
    access->size = (struct extent){.bytes = round_down(range->size / tested->file_count, 4 * KIB)};
    access->slices = 0;
    return access->size.bytes > 0 ||
           FAIL(error, ERROR_USAGE, "%s is less than 4 KiB for each of %u files; raise -s",
                size_label(range->size).text, (unsigned)tested->file_count);
}

static bool open_target(struct session *session, struct session_target *tested, struct error *error)
{
    struct used_range *only = tested->ranges.count == 1 ? tested->ranges.items : NULL;
    struct target_access access = access_to(session, tested, tested->ranges.items);
    if (session->request->read_only && is_directory(tested->path))
        return FAIL(error, ERROR_USAGE,
                    "--read-only forbids the scratch file that testing the directory %s needs",
                    tested->path);
    if (tested->file_count > 1 && !share_range(session, tested, &access, error))
        return false;
    if (!only && !span_ranges(session, tested, &access, error))
        return false;
    tested->access = access;
    struct target *target = tested->target;
    do {
        if (!target_open(&target[tested->files_open], tested->path, &access, error)) {
            if (tested->files_open > 0)
                error_prefix(error, "scratch file %u of %u: ", tested->files_open + 1,
                             tested->files);
            return false;
        }
        /* A share of the free space would shrink from file to file. */
        access.offset = (struct extent){.bytes = target->offset};
        access.size = (struct extent){.bytes = target->size};
        access.slices = 0;
    } while (++tested->files_open < tested->files && target->scratch);
    if (only) {
        only->offset = target->offset;
        only->size = target->size;
    }
    FOR_EACH (const struct used_range, range, tested->ranges)
        if (range->trimmed && !target_check_trim(target, error))
            return false;
    if (access.dry_run && target->facts.contents[0])
        message_add(&session->document->plan, "%s now: %s.", tested->path,
                    facts_contents(&target->facts).text);
    if (target->facts.in_use[0])
        message_add(&session->document->notes,
                    "%s is in use (%s). The tests only read it, but they load it.", tested->path,
                    target->facts.in_use);
    return true;
}

/* The command's own files are never suspended, so that their locks show one that is named twice. */
static bool watch(const struct session *session, const struct session_target *tested)
{
    struct stat node;
    if (tested < session->targets.items + session->request->targets.count ||
        stat(tested->path, &node) != 0 || !S_ISREG(node.st_mode))
        return false;
    changes_watch(&node);
    return true;
}

/* Workers read the targets, and a fork need not copy the page tables of shared memory. */
static bool map_targets(struct session *session, struct error *error)
{
    size_t files = 0, count = session->targets.count;
    FOR_EACH (const struct session_target, tested, session->targets)
        files += tested->files;
    size_t bytes = count * sizeof(struct session_target) + files * sizeof(struct target);
    struct session_target *mapped = process_map_shared(bytes, error);
    if (!mapped)
        return false;
    struct target *next = (void *)(mapped + count);
    for (size_t i = 0; i < count; next += mapped[i++].files) {
        mapped[i] = session->targets.items[i];
        mapped[i].target = next;
    }
    free(session->targets.items);
    session->targets.items = mapped;
    session->mapped_bytes = bytes;
    return true;
}

bool session_open_targets(struct session *session, struct error *error)
{
    find_targets(session);
    if (!map_targets(session, error))
        return false;
    process_allow_many_files();
    session_begin_access(session);
    FOR_EACH (struct session_target, tested, session->targets) {
        bool watched = watch(session, tested);
        if (!open_target(session, tested, error))
            return false;
        tested->watched = watched && tested->target->facts.kind == TARGET_FILE;
        /* Files may outnumber the descriptors, and each fork copies those that are open. */
        tested->suspended = tested->watched && session->targets.count > MOST_OPEN_FILES;
        session_suspend(tested);
    }
    bool ok = file_sets_open(session, error);
    string_map_free(&session->by_node);
    return ok;
}

void session_close_targets(struct session *session)
{
    file_sets_close(session);
    FOR_EACH (struct session_target, tested, session->targets) {
        for (unsigned i = 0; i < tested->files_open; i++) {
            tested->target[i].hung = tested->target->hung;
            target_close(&tested->target[i]);
        }
        free(tested->ranges.items);
        free(tested->written_parts.items);
    }
    if (session->mapped_bytes)
        process_unmap(session->targets.items, session->mapped_bytes);
    else
        free(session->targets.items);
    free(session->pattern_loads.items);
    free(session->access.last_file_system);
    string_map_free(&session->by_path);
    string_map_free(&session->by_node);
}
