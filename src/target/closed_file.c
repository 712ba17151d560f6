#include "target/closed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "platform/lock.h"
#include "platform/node.h"
#include "platform/platform.h"
#include "target/changes.h"
#include "target/guard.h"

bool closed_file_open(struct target *target, const char *path, const struct target_access *asked,
                      struct error *error)
{
    struct target_access access = *asked;
    struct stat node;
    access.write = access.cached = true;
    access.any_size = true;
    access.offset = access.size = (struct extent){0};
    access.slices = 0;
    if (stat(path, &node) != 0 || !S_ISREG(node.st_mode))
        return FAIL(error, ERROR_REFUSED, "%s is no longer a regular file", path);
    changes_watch(&node);
    return target_open(target, path, &access, error);
}

bool closed_file_guard(const char *path, const struct target_access *access, bool destroys,
                       message_list *plan, struct error *error)
{
    struct target target;
    if (!closed_file_open(&target, path, access, error))
        return false;
    span_list all = {&(struct span){0, target.facts.size_bytes}, 1};
    bool ok = !guard_reads_first(access->guard, destroys) ||
              guard_read_first(&target, access, all, plan, error);
    if (ok)
        changes_judged(&target.node);
    target_close(&target);
    return ok;
}

int closed_file_lock(const char *path, struct file_identity identity,
                     const struct target_access *access, struct string_map *open_nodes,
                     struct error *error)
{
    struct stat node = file_identity_node(identity);
    struct usage usage;
    unsigned tries = 0;
    int fd = node_open(path, O_RDONLY, &node, error);
    if (fd < 0)
        return -1;
    do {
        usage = (struct usage){.spares_callers = access->script != NULL,
                               .trusts_lease = true,
                               .open_nodes = open_nodes};
        platform_find_user(&node, fd, USAGE_ALL, &usage);
    } while (usage.transient && usage_retry(&tries));
    close(fd);
    if (usage_is_free(&usage)) {
        if ((fd = node_open(path, O_RDWR, &node, error)) < 0)
            return -1;
        lock_range(fd, true, 0, 0, &usage);
        if (usage_is_free(&usage))
            return fd;
        close(fd);
    }
    error_set(error, ERROR_REFUSED, 0, "%s stays as it is, since it %s in use (%s)", path,
              usage.user[0] ? "is" : "may be", usage.user[0] ? usage.user : usage.doubt);
    return -1;
}

static enum change unjudged_change(int fd)
{
    struct stat node;
    return fstat(fd, &node) == 0 ? changes_look(&node).unjudged : CHANGE_SEEN;
}

int closed_file_guard_again(const char *path, struct file_identity identity,
                            const struct target_access *access, struct string_map *open_nodes,
                            struct error *error)
{
    int fd = closed_file_lock(path, identity, access, open_nodes, error);
    enum change change = fd >= 0 ? unjudged_change(fd) : CHANGE_NONE;
    if (change == CHANGE_NONE)
        return fd;
    close(fd);
    if (!closed_file_guard(path, access, true, NULL, error)) {
        error_prefix(error, "%s stays, since it %s during the run: ", path,
                     change == CHANGE_SEEN ? "changed" : "may have changed");
        return -1;
    }
    fd = closed_file_lock(path, identity, access, open_nodes, error);
    if (fd < 0 || unjudged_change(fd) != CHANGE_SEEN)
        return fd;
    close(fd);
    error_set(error, ERROR_REFUSED, 0, "%s stays, since it changed while it was being checked",
              path);
    return -1;
}
