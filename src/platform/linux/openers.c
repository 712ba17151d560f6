/* Linux: the processes that have a target open, as far as /proc shows them to us. */
#include "platform/linux/overlap.h"

#ifdef __linux__
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "platform/lock.h"

struct hold {
    const struct overlap *written, *locked;
    bool rank;
    bool standard; /* as its standard input, output or error */
};

/* The process has ended, or is not ours to look at. */
static bool is_gone_or_hidden(int code)
{
    return code == ENOENT || code == ESRCH || code == EACCES || code == EPERM;
}

static void read_descriptor(const struct sysfs *process, const char *number,
                            const struct overlap *overlap, struct hold *hold, struct usage *usage)
{
    char details[4096], mark[32];
    struct sysfs all = sysfs_child(process, "fdinfo");
    if (!SYSFS_TEXT(&all, number, details) && !is_gone_or_hidden(errno))
        usage_doubt(usage, errno, "which processes have it open");
    const char *flags = strstr(details, "flags:");
    unsigned long mode = flags ? strtoul(flags + strlen("flags:"), NULL, 8) : 0;
    if (mode & (O_WRONLY | O_RDWR))
        hold->written = overlap;
    hold->standard |= strtoul(number, NULL, 10) <= STDERR_FILENO;
    if (strstr(details, "\nlock:"))
        hold->locked = overlap;
    TEXT_FORMAT(mark, " %" PRId64 " ", (int64_t)LOCK_RANK_BYTE);
    hold->rank |= strstr(details, mark) != NULL;
}

/* The processes in /proc, or the descriptors of one. The items need free(). */
static entry_list numbers_in(const struct sysfs *directory, bool may_be_gone, struct usage *usage)
{
    entry_list names = {0};
    int code = directory_entries(directory->path, &names);
    if (code != 0 && !(may_be_gone && is_gone_or_hidden(code)))
        usage_doubt(usage, code, "which processes have it open");
    size_t count = 0;
    FOR_EACH (const struct entry_name, name, names)
        if (isdigit((unsigned char)name->text[0]))
            names.items[count++] = *name;
    names.count = count;
    return names;
}

static struct hold find_hold(const struct sysfs *process, const overlap_list *overlaps,
                             struct usage *usage)
{
    struct hold hold = {0};
    struct sysfs descriptors = sysfs_child(process, "fd");
    entry_list numbers = numbers_in(&descriptors, true, usage);
    FOR_EACH (const struct entry_name, number, numbers) {
        struct stat node;
        if (stat_cached(sysfs_child(&descriptors, number->text).path, &node) != 0)
            continue;
        const struct overlap *overlap = overlaps_match(overlaps, &node);
        if (overlap)
            read_descriptor(process, number->text, overlap, &hold, usage);
    }
    free(numbers.items);
    return hold;
}

void overlaps_list_open(struct string_map *nodes, struct usage *usage)
{
    const struct sysfs proc = {"/proc"};
    entry_list pids = numbers_in(&proc, false, usage);
    FOR_EACH (const struct entry_name, pid, pids) {
        struct sysfs process = sysfs_child(&proc, pid->text);
        struct sysfs descriptors = sysfs_child(&process, "fd");
        entry_list numbers = numbers_in(&descriptors, true, usage);
        struct stat node;
        FOR_EACH (const struct entry_name, number, numbers)
            if (stat_cached(sysfs_child(&descriptors, number->text).path, &node) == 0)
                *node_entry(nodes, &node) = 1;
        free(numbers.items);
    }
    free(pids.items);
}

/* A device's users are sought by a child of the rawio that wants to know. */
static bool is_our_own(const struct sysfs *proc, const char *pid)
{
    char self_pid[32], status[1024], parent[64], name[32], own_name[32];
    struct sysfs self = sysfs_child(proc, "self"), process = sysfs_child(proc, pid);
    sysfs_link_name(proc, "self", self_pid, sizeof self_pid);
    SYSFS_TEXT(&self, "status", status);
    TEXT_FORMAT(parent, "\nPPid:\t%s\n", pid);
    return text_equal(pid, self_pid) ||
           (strstr(status, parent) && SYSFS_TEXT(&self, "comm", own_name) &&
            SYSFS_TEXT(&process, "comm", name) && text_equal(name, own_name));
}

/* This process, its parent, and so on up to the first process, which has not called it. */
static bool is_a_caller(const struct sysfs *proc, const char *pid)
{
    char each[32], status[1024];
    sysfs_link_name(proc, "self", each, sizeof each);
    while (!text_equal(each, pid)) {
        struct sysfs process = sysfs_child(proc, each);
        const char *line =
            SYSFS_TEXT(&process, "status", status) ? strstr(status, "\nPPid:") : NULL;
        long parent = line ? strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
        if (parent == 0 || (parent == 1 && getppid() != 1))
            return false;
        TEXT_FORMAT(each, "%ld", parent);
    }
    return true;
}

static bool is_spared(const struct sysfs *proc, const char *pid, const struct hold *hold,
                      const struct usage *usage)
{
    return usage->spares_callers && hold->written && !hold->written->via[0] && !hold->locked &&
           !hold->standard && is_a_caller(proc, pid);
}

void overlaps_find_process(const overlap_list *overlaps, enum usage_scope scope,
                           struct usage *usage)
{
    const struct sysfs proc = {"/proc"};
    entry_list entries = numbers_in(&proc, false, usage);
    char name[32];
    FOR_EACH (const struct entry_name, pid, entries) {
        if (usage->user[0])
            continue;
        struct sysfs process = sysfs_child(&proc, pid->text);
        struct hold hold = find_hold(&process, overlaps, usage);
        const struct overlap *held = hold.written ? hold.written : hold.locked;
        if (is_spared(&proc, pid->text, &hold, usage)) {
            SYSFS_TEXT(&process, "comm", name);
            if (!usage->caller[0])
                TEXT_FORMAT(usage->caller, "open for writing in process %.20s, %s", pid->text,
                            name);
        } else if (held && is_our_own(&proc, pid->text)) {
            usage_found(usage, "%snamed twice in this command, or open as its output", held->via);
        } else if (held && !(hold.rank && scope == USAGE_OUTSIDE)) {
            SYSFS_TEXT(&process, "comm", name);
            usage_found(usage, "%s%s process %s, %s", held->via,
                        hold.written ? "open for writing in" : "locked by", pid->text, name);
            /* udev locks a disk while it probes it, and a rank may have been caught leaving. */
            usage->transient = !hold.written || scope == USAGE_OUTSIDE;
        }
    }
    free(entries.items);
}
#endif
