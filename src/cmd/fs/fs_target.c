#include "cmd/fs/fs_target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/arith.h"
#include "platform/files/safe_path.h"
#include "target/target.h"

#define ENTRY_BYTES 24

bool fs_target_open(struct fs_target *target, const char *path, struct error *error)
{
    *target = (struct fs_target){.fd = safe_path_open_directory(path, error), .path = path};
    if (target->fd < 0) {
        error->class = ERROR_REFUSED;
        if (error->code == ENOTDIR)
            error_append(error, "; name a directory on the file system to be tested");
        return false;
    }
    target_describe_directory(target->fd, path, &target->facts);
    return true;
}

void fs_target_close(struct fs_target *target)
{
    close(target->fd);
    target->fd = -1;
}

bool fs_target_room(const struct fs_target *target, struct volume_room *room, struct error *error)
{
    return volume_room(target->fd, room) ||
           FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot learn the free space in %s",
                      target->path);
}

/* What the files take on average, each rounded up to whole blocks. */
static double mean_allocation(const struct fs_detail *load, uint64_t block)
{
    uint64_t least = round_up(load->file_min_bytes, block);
    if (least == round_up(load->file_max_bytes, block))
        return (double)least;
    return fmax((double)least, (double)(load->file_min_bytes + load->file_max_bytes + block) / 2);
}

static bool check_big_file(const struct fs_target *target, const struct fs_plan *plan,
                           const struct volume_room *room, struct error *error)
{
    const struct fs_detail *load = &plan->load;
    if (load->file_bytes > room->bytes)
        return FAIL(error, ERROR_REFUSED,
                    "too little space in %s: the file needs %s and %s is free; lower -s",
                    target->path, size_label(load->file_bytes).text, size_label(room->bytes).text);
    if (load->direct && load->file_bytes > 0 && load->chunk_bytes < target->facts.logical_block)
        return FAIL(error, ERROR_REFUSED, "direct I/O in %s needs chunks of at least %s",
                    target->path, size_label(target->facts.logical_block).text);
    return true;
}

static bool check_small_files(const struct fs_target *target, const struct fs_plan *plan,
                              const struct volume_room *room, struct error *error)
{
    const struct fs_detail *load = &plan->load;
    uint64_t directories = (uint64_t)plan->workers * load->directories;
    uint64_t inodes = (load->file_kind == FS_HARD_LINKS ? directories : load->files) + 1 +
                      directories + (load->directories > 1 ? plan->workers : 0);
    double bytes = (double)load->files * (mean_allocation(load, room->block) + ENTRY_BYTES);
    if (inodes > room->inodes)
        return FAIL(error, ERROR_REFUSED,
                    "too few inodes in %s: the small files need %" PRIu64 " and %" PRIu64
                    " are free; ask for fewer files",
                    target->path, inodes, room->inodes);
    if (room->bytes != UINT64_MAX && bytes > (double)room->bytes)
        return FAIL(error, ERROR_REFUSED,
                    "too little space in %s: the small files need about %s and %s is free; ask "
                    "for fewer or smaller files",
                    target->path, size_label((uint64_t)fmin(bytes, 0x1p63)).text,
                    size_label(room->bytes).text);
    return true;
}

bool fs_target_check(const struct fs_target *target, const struct fs_plan *plan,
                     struct error *error)
{
    const struct fs_detail *load = &plan->load;
    struct volume_room room;
    if (!fs_target_room(target, &room, error))
        return false;
    if (room.read_only)
        return FAIL(error, ERROR_REFUSED, "%s is on a read-only file system", target->path);
    if (faccessat(target->fd, ".", W_OK | X_OK, 0) != 0)
        return FAIL_ERRNO(error, ERROR_REFUSED, errno, "user %u cannot make files in %s",
                          (unsigned)getuid(), target->path);
    uint64_t largest = max_u64(load->file_bytes / plan->workers, load->file_max_bytes);
    if (largest > room.largest_file)
        return FAIL(error, ERROR_REFUSED,
                    "a file of %s would pass the file size limit of %s; %s lower -s",
                    size_label(largest).text, size_label(room.largest_file).text, room.larger_file);
    return check_big_file(target, plan, &room, error) &&
           (load->files == 0 || check_small_files(target, plan, &room, error));
}
