#include "target/changes.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "platform/node.h"

#define LONGEST_WAIT_NS (25 * NS_PER_MS) /* for the clock's next tick */

struct watched_file {
    off_t size;
    struct timespec modified, changed;
    struct timespec found; /* `modified` before this command wrote it */
    bool telling;          /* any write from now on will leave other stamps */
    struct changes changes;
};

static LIST(struct watched_file) files;
static struct string_map numbers; /* from 1 */

static struct watched_file *entry_of(const struct stat *node, bool *known)
{
    size_t *number = node_entry(&numbers, node);
    *known = *number != 0;
    if (!*known) {
        (void)LIST_ADD(files);
        *number = files.count;
    }
    return &files.items[*number - 1];
}

static int compare_times(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? (a.tv_sec > b.tv_sec) - (a.tv_sec < b.tv_sec)
                                : (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

static bool has_changed(const struct watched_file *file, const struct stat *node)
{
    return file->size != node->st_size || compare_times(file->modified, node->st_mtim) != 0 ||
           compare_times(file->changed, node->st_ctim) != 0;
}

/* How much longer a write could get its stamp. FAT keeps even seconds, and exFAT hundredths. */
static uint64_t still_current_ns(const struct stat *node)
{
    uint64_t fraction = (uint64_t)node->st_ctim.tv_nsec, hundredth = 10 * NS_PER_MS;
    uint64_t step = fraction == 0 ? 2 * NS_PER_S : fraction % hundredth == 0 ? hundredth : 1;
    uint64_t end = (uint64_t)node->st_ctim.tv_sec * NS_PER_S + fraction + step;
    uint64_t now = node_earliest_stamp_ns();
    return node->st_ctim.tv_sec >= 0 && end > now ? end - now : 0;
}

static void keep_stamps(struct watched_file *file, const struct stat *node)
{
    file->size = node->st_size;
    file->modified = node->st_mtim;
    file->changed = node->st_ctim;
    file->telling = still_current_ns(node) == 0;
}

/* One wait serves all the files that were written before it. */
static void wait_for_next_tick(const struct stat *node)
{
    for (uint64_t waited = 0; waited < LONGEST_WAIT_NS; waited += NS_PER_MS) {
        uint64_t left = still_current_ns(node);
        if (left == 0 || left > LONGEST_WAIT_NS)
            return;
        clock_sleep(NS_PER_MS);
    }
}

void changes_watch(const struct stat *node)
{
    bool known;
    struct watched_file *file = entry_of(node, &known);
    if (known)
        return;
    wait_for_next_tick(node);
    keep_stamps(file, node);
    file->found = node->st_mtim;
}

static enum change surer(enum change a, enum change b)
{
    return a > b ? a : b;
}

struct changes changes_look(const struct stat *node)
{
    bool known;
    struct watched_file *file = entry_of(node, &known);
    struct changes *changes = &file->changes;
    changes->latest = known && has_changed(file, node) ? CHANGE_SEEN
                      : file->telling                  ? CHANGE_NONE
                                                       : CHANGE_POSSIBLE;
    changes->unjudged = surer(changes->unjudged, changes->latest);
    changes->ever = surer(changes->ever, changes->latest);
    if (changes->latest != CHANGE_NONE)
        keep_stamps(file, node);
    return *changes;
}

void changes_judged(const struct stat *node)
{
    bool known;
    entry_of(node, &known)->changes.unjudged = CHANGE_NONE;
}

/* By under a millisecond, and by another amount than a second run that writes in the same tick. */
static struct timespec set_back(struct timespec time)
{
    time.tv_nsec -= 1 + (long)(getpid() % 999999);
    return time.tv_nsec >= 0 ? time
                             : (struct timespec){.tv_sec = time.tv_sec - 1,
                                                 .tv_nsec = time.tv_nsec + (long)NS_PER_S};
}

/* The file system may round it down. A later one is that of a write since, or was not set. */
static bool set_modified_back(int fd, struct stat *node)
{
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, set_back(node->st_mtim)};
    return futimens(fd, times) == 0 && fstat(fd, node) == 0 &&
           compare_times(node->st_mtim, times[1]) <= 0;
}

/* The stamp of a write just made is the present one. Set back, it is changed by any other write. */
void changes_note_own(int fd)
{
    struct stat node;
    bool known;
    if (fstat(fd, &node) != 0)
        return;
    struct watched_file *file = entry_of(&node, &known);
    if (file->telling && !has_changed(file, &node))
        return;
    keep_stamps(file, &node);
    struct stat earlier = node;
    /* With the time that it was found with, a backup would take it for unchanged. */
    if (set_modified_back(fd, &earlier) &&
        (compare_times(earlier.st_mtim, file->found) != 0 || set_modified_back(fd, &earlier))) {
        keep_stamps(file, &earlier);
        file->telling = true;
    } else if (known) {
        /* Only its owner may set it. New files are not waited for: each would take a tick. */
        wait_for_next_tick(&node);
        keep_stamps(file, &node);
    }
}
