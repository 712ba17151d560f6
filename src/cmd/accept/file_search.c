#include "cmd/accept/file_search.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/clock.h"
#include "platform/mounts.h"
#include "process/interrupt.h"

struct walk {
    struct file_search *search;
    uint64_t longest; /* of the pieces, which may overlap */
    dev_t device;
    char path[PATH_LIMIT];
};

static size_t first_from(const piece_list *pieces, uint64_t offset)
{
    size_t low = 0, high = pieces->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (pieces->items[middle].span.offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The file's earlier entries begin at `first`. */
static void add_hit(struct walk *walk, size_t first, size_t fault)
{
    struct files_hit *hit = walk->search->hit;
    for (size_t i = first; i < hit->count; i++)
        if (hit->items[i].fault == fault)
            return;
    if (hit->count == MOST_FILES_HIT) {
        walk->search->unfinished = true;
        return;
    }
    hit->items[hit->count].fault = fault;
    TEXT_COPY(hit->items[hit->count].path, walk->path);
    hit->count++;
}

static void examine(struct walk *walk, int fd)
{
    struct file_search *search = walk->search;
    const piece_list *pieces = search->pieces;
    size_t first = search->hit->count;
    span_list extents = {0};
    search->unfinished |= !platform_file_extents(fd, &extents);
    FOR_EACH (const struct span, extent, extents)
        for (size_t i = first_from(pieces, extent->offset - min_u64(extent->offset, walk->longest));
             i < pieces->count && pieces->items[i].span.offset < span_end(*extent); i++)
            if (span_end(pieces->items[i].span) > extent->offset)
                add_hit(walk, first, pieces->items[i].fault);
    search->files += search->hit->count > first;
    free(extents.items);
}

static void visit(struct walk *walk, int parent_fd, const char *name);

/* Takes the descriptor. */
static void visit_entries(struct walk *walk, int fd)
{
    DIR *directory = fdopendir(fd);
    if (!directory) {
        walk->search->unfinished = true;
        close(fd);
        return;
    }
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(directory)) && clock_now() < walk->search->deadline &&
                          !interrupt_pending())
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            visit(walk, fd, entry->d_name);
    walk->search->unfinished |= entry || errno != 0;
    closedir(directory);
}

/* Opens only files and directories, since opening a device or a pipe has effects. */
static void visit(struct walk *walk, int parent_fd, const char *name)
{
    struct stat node;
    size_t length = strlen(walk->path);
    if (fstatat(parent_fd, name, &node, AT_SYMLINK_NOFOLLOW) != 0) {
        walk->search->unfinished |= errno != ENOENT;
        return;
    }
    if (length == 0)
        walk->device = node.st_dev;
    if (node.st_dev != walk->device || (!S_ISREG(node.st_mode) && !S_ISDIR(node.st_mode)))
        return;
    bool slash = S_ISDIR(node.st_mode) && !text_equal(name, "/");
    int fd = TEXT_APPEND(walk->path, "%s%s", name, slash ? "/" : "")
                 ? platform_open_untouched(parent_fd, name)
                 : -1;
    walk->search->unfinished |= fd < 0;
    if (fd >= 0)
        examine(walk, fd);
    if (fd >= 0 && S_ISDIR(node.st_mode))
        visit_entries(walk, fd);
    else if (fd >= 0)
        close(fd);
    walk->path[length] = '\0';
}

void file_search_run(struct file_search *search, const char *directory)
{
    struct walk walk = {.search = search};
    FOR_EACH (const struct fault_piece, piece, *search->pieces)
        walk.longest = max_u64(walk.longest, piece->span.length);
    visit(&walk, AT_FDCWD, directory);
}
