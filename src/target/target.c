#include "target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/terms.h"
#include "base/units.h"
#include "platform/files/files.h"
#include "platform/files/safe_path.h"
#include "platform/node.h"
#include "platform/platform.h"
#include "target/changes.h"
#include "target/contents.h"
#include "target/device_calls.h"
#include "target/guard.h"
#include "target/range.h"
#include "target/room.h"

#define DEFAULT_SCRATCH_BYTES GIB

/* A device's kind is left to device_describe(). */
static bool look_up(struct target *target, const char *path, uint64_t stall_ns, struct stat *node,
                    struct error *error)
{
    *target = (struct target){.fd = -1, .guard_fd = -1, .claim_fd = -1};
    target->stall_ns = stall_ns ? stall_ns : DEFAULT_IO_STALL_NS;
    if (!*path)
        return FAIL(error, ERROR_USAGE, "the target's path is empty; 'rawio info' lists the disks");
    if (!TEXT_COPY(target->facts.path, path))
        return FAIL(error, ERROR_USAGE, "the path %.60s... is longer than %d bytes", path,
                    PATH_LIMIT - 1);
    if (stat(path, node) == 0)
        return node_is_device(node) || target_kind_of(path, node, &target->facts.kind, error);
    error_set(error, ERROR_REFUSED, errno, "cannot open %s", path);
    if (error->code == ENOENT)
        error_append(error, "; rawio never creates a target, and 'rawio info' lists the disks");
    return false;
}

static int open_directory(const char *path, struct error *error)
{
    int fd = safe_path_open_directory(path, error);
    if (fd < 0) {
        error->class = ERROR_REFUSED;
        error_prefix(error, "cannot use %s: ", path);
    }
    return fd;
}

static bool describe_file_system(struct target *target, dev_t device,
                                 struct file_system_facts *last, struct error *error)
{
    struct target_facts *facts = &target->facts;
    if (last && last->device == device && last->facts.kind == facts->kind) {
        TEXT_COPY(last->facts.path, facts->path);
        *facts = last->facts;
        return true;
    }
    platform_describe_file_system(target->guard_fd, facts);
    if (!device_find_stack(target, error))
        return false;
    if (last)
        *last = (struct file_system_facts){device, *facts};
    return true;
}

/* Opens guard_fd and fills in the facts. *can_bypass says whether direct I/O would be direct. */
static bool describe(struct target *target, const struct stat *node, struct file_system_facts *last,
                     bool *can_bypass, struct error *error)
{
    struct target_facts *facts = &target->facts;
    *can_bypass = true;
    target->node = *node;
    if (node_is_device(node))
        return device_describe(target, node, error) && device_find_stack(target, error) &&
               ((facts->logical_block > 0 && facts->logical_block % DATA_SECTOR == 0) ||
                FAIL(error, ERROR_REFUSED, "%s has %u-byte sectors; rawio needs a multiple of 512",
                     facts->path, (unsigned)facts->logical_block));
    target->guard_fd = facts->kind == TARGET_DIRECTORY
                           ? open_directory(facts->path, error)
                           : node_open(facts->path, O_RDONLY, node, error);
    if (target->guard_fd < 0 || !describe_file_system(target, node->st_dev, last, error))
        return false;
    *can_bypass = platform_describe_file(target->guard_fd, facts);
    if (facts->kind == TARGET_FILE)
        facts->size_bytes = (uint64_t)node->st_size;
    return true;
}

static bool go_direct(struct target *target, bool can_bypass, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    target->direct = facts->kind == TARGET_NVME || facts->kind == TARGET_CHARACTER ||
                     (can_bypass && node_go_direct(target->fd));
    if (target->direct)
        return true;
    error_set(error, ERROR_REFUSED, can_bypass ? errno : 0, "cannot do direct I/O on %s",
              facts->path);
    error_append(error, "; %s tests it through the page cache instead", term(TERM_CACHED));
    return false;
}

/* For a target that is as large as it is asked to be. Shares are shares of `whole`. */
static bool assume_size(struct target *target, const struct target_access *access, uint64_t whole,
                        struct error *error)
{
    struct target_access fixed = *access;
    fixed.offset = (struct extent){.bytes = extent_bytes(access->offset, whole, MIB)};
    fixed.size = (struct extent){.bytes = extent_given(access->size)
                                              ? max_u64(1, extent_bytes(access->size, whole, MIB))
                                              : DEFAULT_SCRATCH_BYTES};
    if (fixed.size.bytes > INT64_MAX - fixed.offset.bytes)
        return FAIL(error, ERROR_USAGE, "%s and %s add up to more than 8 EiB", term(TERM_OFFSET),
                    term(TERM_SIZE));
    target->facts.size_bytes = fixed.offset.bytes + fixed.size.bytes;
    return range_resolve(target, &fixed, error);
}

static bool open_null(struct target *target, const struct stat *node,
                      const struct target_access *access, struct error *error)
{
    if (access->size.bytes == 0 || access->size.percent > 0 || access->offset.percent > 0)
        return FAIL(error, ERROR_USAGE, "%s has no size; give one in bytes, such as %s 1g",
                    target->facts.path, term(TERM_SIZE));
    if (!assume_size(target, access, 0, error))
        return false;
    target->writable = access->write && !access->dry_run;
    target->fd = node_open(target->facts.path, target->writable ? O_RDWR : O_RDONLY, node, error);
    return target->fd >= 0;
}

static bool open_scratch(struct target *target, const struct target_access *access, bool can_bypass,
                         struct error *error)
{
    const char *path = target->facts.path;
    uint64_t room;
    target->scratch = true;
    if (!room_free(target, &room, error) || !assume_size(target, access, room, error) ||
        !room_claim(target, access->parts, error))
        return false;
    if (access->dry_run) {
        target->direct = !access->cached;
        if (faccessat(target->guard_fd, ".", W_OK, 0) == 0)
            target->fd = fcntl(target->guard_fd, F_DUPFD_CLOEXEC, 0);
    } else {
        target->fd = file_make_nameless(target->guard_fd);
    }
    if (target->fd < 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot make a scratch file in %s", path);
    if (access->dry_run)
        return true;
    target->writable = true;
    can_bypass = platform_describe_file(target->fd, &target->facts) && can_bypass;
    if (!assume_size(target, access, room, error) ||
        (!access->cached && !go_direct(target, can_bypass, error)))
        return false;
    int code = ftruncate(target->fd, (off_t)(target->offset + target->size)) != 0
                   ? errno
                   : platform_reserve(target->fd, target->offset, target->size);
    /* What has been set aside is no longer in the file system's own count. */
    if (code == 0)
        room_release(target);
    return code == 0 || code == EOPNOTSUPP ||
           FAIL_ERRNO(error, ERROR_REFUSED, code, "cannot make a scratch file of %s in %s",
                      size_label(target->size).text, path);
}

/* Whoever held the lock that we waited for may have removed the file. */
static bool check_still_named(const char *path, const struct stat *node, struct error *error)
{
    struct stat now;
    return (stat(path, &now) == 0 && node_same(&now, node)) ||
           FAIL(error, ERROR_REFUSED, "%s was removed or replaced while it was being checked",
                path);
}

/* Nothing else makes a device or an existing file writable. */
static bool open_for_writing(struct target *target, const struct stat *node,
                             const struct target_access *access, struct error *error)
{
    const char *path = target->facts.path;
    if (!guard_before_opening(target, access, error))
        return false;
    if (access->dry_run && faccessat(AT_FDCWD, path, W_OK, 0) != 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot open %s for writing", path);
    target->writable = !access->dry_run;
    target->fd =
        device_open(target, target->writable ? O_RDWR : O_RDONLY, node, &target->hung, error);
    return target->fd >= 0 && guard_after_opening(target, access, error) &&
           (target->facts.kind != TARGET_FILE ||
            (check_still_named(path, node, error) &&
             (access->may_fill_up || room_claim(target, access->parts, error))));
}

static bool open_for_reading(struct target *target, const struct stat *node, struct error *error)
{
    guard_note_user(target, USAGE_SYSTEM);
    target->fd = device_open(target, O_RDONLY, node, &target->hung, error);
    return target->fd >= 0;
}

static bool open_judged(struct target *target, const struct stat *node,
                        const struct target_access *access, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    bool can_bypass;
    if (!describe(target, node, access->last_file_system, &can_bypass, error))
        return false;
    if (facts->kind == TARGET_NULL)
        return open_null(target, node, access, error);
    if (facts->kind == TARGET_DIRECTORY)
        return open_scratch(target, access, can_bypass, error);
    if (facts->format[0])
        return FAIL(error, ERROR_REFUSED, "cannot use %s: %s", facts->path, facts->format);
    if (access->any_size && facts->kind == TARGET_FILE && facts->size_bytes < facts->logical_block)
        return open_for_writing(target, node, access, error);
    if (facts->size_bytes == 0)
        return FAIL(error, ERROR_REFUSED, "%s is empty: its size is 0; %s", facts->path,
                    facts->kind == TARGET_FILE
                        ? "give it a size with truncate, or name its directory for a scratch file"
                        : "it has no medium, or nothing is attached to it");
    if (facts->kind == TARGET_NVME && access->cached)
        return FAIL(error, ERROR_USAGE, "%s has no page cache; %s or use its block node",
                    facts->path, term(TERM_GO_DIRECT));
    return range_resolve(target, access, error) &&
           (access->write ? open_for_writing(target, node, access, error)
                          : open_for_reading(target, node, error)) &&
           (access->cached || go_direct(target, can_bypass, error));
}

bool target_open(struct target *target, const char *path, const struct target_access *access,
                 struct error *error)
{
    struct stat node;
    if (look_up(target, path, access->stall_ns, &node, error) &&
        open_judged(target, &node, access, error))
        return true;
    if (target->hung)
        error->class = ERROR_FAILED;
    target_close(target);
    return false;
}

int target_open_flags(bool writable, enum write_sync write_sync)
{
    static const int sync_flags[] = {[WRITE_SYNC_DATA] = O_DSYNC, [WRITE_SYNC_FILE] = O_SYNC};
    return (writable ? O_RDWR : O_RDONLY) | sync_flags[write_sync];
}

int target_reopen(const struct target *target, bool cached, enum write_sync write_sync,
                  struct error *error)
{
    const char *path = target->facts.path;
    struct stat node;
    if (fstat(target->fd, &node) != 0) {
        error_set(error, ERROR_REFUSED, errno, "cannot open %s again", path);
        return -1;
    }
    int flags = target_open_flags(target->writable, write_sync);
    int fd = target->scratch ? node_open_nameless(target->fd, flags, &node, error)
                             : device_open(target, flags, &node, NULL, error);
    if (fd < 0 || cached || !target->direct || S_ISCHR(node.st_mode) || node_go_direct(fd))
        return fd;
    error_set(error, ERROR_REFUSED, errno, "cannot do direct I/O on %s", path);
    close(fd);
    return -1;
}

void target_close(struct target *target)
{
    room_release(target);
    device_close(target);
    target->fd = target->claim_fd = target->guard_fd = -1;
}

void target_suspend(struct target *target)
{
    if (target->hung)
        return;
    device_close(target);
    target->fd = target->guard_fd = -1;
}

static bool look_for_change(struct target *target, const struct target_access *access,
                            bool *changed, struct error *error)
{
    struct stat now;
    if (fstat(target->fd, &now) != 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot look at %s", target->facts.path);
    enum change change = changes_look(&now).latest;
    target->changed |= change == CHANGE_SEEN;
    /* Nobody is asked twice for the same data. */
    *changed = change == CHANGE_SEEN || (change == CHANGE_POSSIBLE && !target->given_up);
    /* The ranges, and where the guard looks, were fitted to the old size. */
    return !access->write || now.st_size == target->node.st_size ||
           FAIL(error, ERROR_REFUSED, "refusing to write to %s: another program changed its size",
                target->facts.path);
}

static bool open_again(struct target *target, const struct target_access *access,
                       struct error *error)
{
    const char *path = target->facts.path;
    bool changed = false;
    if (access->write &&
        ((target->guard_fd = node_open(path, O_RDONLY, &target->node, error)) < 0 ||
         !guard_before_opening(target, access, error)))
        return false;
    target->fd = node_open(path, target->writable ? O_RDWR : O_RDONLY, &target->node, error);
    return target->fd >= 0 && look_for_change(target, access, &changed, error) &&
           (!access->write || (guard_after_resuming(target, access, changed, error) &&
                               check_still_named(path, &target->node, error))) &&
           (!target->direct || go_direct(target, true, error));
}

bool target_resume(struct target *target, const struct target_access *access, struct error *error)
{
    if (open_again(target, access, error))
        return true;
    if (error->code == EMFILE)
        error_append(error, "; raise ulimit -n, or run fewer loads at once");
    device_close(target);
    target->fd = target->guard_fd = -1;
    return false;
}

bool target_guard_again(struct target *target, const struct target_access *access,
                        struct error *error)
{
    bool changed = false;
    struct stat now;
    /* Other runs are then expected to change it. Whoever removes it must still learn of that. */
    if (guard_shares_target(target, access)) {
        if (fstat(target->fd, &now) == 0)
            changes_look(&now);
        return true;
    }
    return look_for_change(target, access, &changed, error) &&
           (!changed || guard_after_resuming(target, access, true, error));
}

void target_note_own_writes(struct target *target)
{
    if (!target->hung)
        changes_note_own(target->fd);
}

void target_close_guard(struct target *target, const struct target_access *access)
{
    if (target->guard_fd < 0 || guard_shares_target(target, access))
        return;
    close(target->guard_fd);
    target->guard_fd = -1;
}

bool target_inspect(const char *path, uint64_t stall_ns, struct target_facts *facts,
                    struct error *error)
{
    struct target target;
    struct stat node;
    bool can_bypass;
    bool ok = look_up(&target, path, stall_ns, &node, error) &&
              describe(&target, &node, NULL, &can_bypass, error);
    if (ok && target.facts.size_bytes > 0) {
        struct contents contents;
        target.size = target.facts.size_bytes;
        guard_note_user(&target, USAGE_ALL);
        ok = contents_survey(&target, &(struct target_access){.stall_ns = stall_ns}, &contents,
                             error);
    }
    *facts = target.facts;
    target_close(&target);
    return ok;
}

bool target_describe_directory(int directory_fd, const char *path, struct target_facts *facts)
{
    struct target target = {.guard_fd = directory_fd, .facts.kind = TARGET_DIRECTORY};
    platform_describe_file_system(directory_fd, &target.facts);
    platform_describe_file(directory_fd, &target.facts);
    device_find_stack(&target, &(struct error){0});
    *facts = target.facts;
    return TEXT_COPY(facts->path, path);
}

bool target_check_flush(const struct target *target, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    return !facts->no_flush[0] ||
           FAIL(error, ERROR_REFUSED, "this test needs flushes, and %s cannot be flushed: %s",
                facts->path, facts->no_flush);
}

bool target_counters(const struct target *target, struct disk_counters *counters)
{
    return descriptor_counters(target->fd, counters);
}

void target_default_id(const char *path, char id[ID_LIMIT])
{
    char trimmed[PATH_LIMIT];
    struct stat node;
    TEXT_COPY(trimmed, path);
    for (size_t end = strlen(trimmed); end > 1 && trimmed[end - 1] == '/'; end--)
        trimmed[end - 1] = '\0';
    const char *name = text_base_name(trimmed);
    if (RAW_NODES_START_WITH_R && name[0] == 'r' && name[1] && stat(path, &node) == 0 &&
        S_ISCHR(node.st_mode))
        name++;
    text_copy(id, ID_LIMIT, *name ? name : trimmed);
}

const char *const guard_reading_names[] = {"auto", "full", "samples", NULL};
