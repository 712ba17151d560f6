/* The list that `e2fsck -l` and `mke2fs -l` take: a block number a line. */
#include "cmd/accept/bad_blocks.h"

#include <inttypes.h>

#include "base/units.h"
#include "cmd/accept/options.h"
#include "cmd/accept/state/store.h"
#include "platform/files/files.h"

#define DEFAULT_BLOCK (4 * KIB)
#define MOST_BLOCK (64 * KIB)
#define MOST_LISTED (1U << 20)

static uint64_t block_of(const struct request *request)
{
    return accept_options_of(request)->block_size ? accept_options_of(request)->block_size
                                                  : DEFAULT_BLOCK;
}

bool bad_blocks_check(const struct accept_state *state, const struct request *request,
                      struct error *error)
{
    uint64_t block = block_of(request), last = (span_end(state->range) - 1) / block;
    if (request->targets.count > 1)
        return FAIL(error, ERROR_USAGE, "--bad-blocks lists one disk's blocks; name one target");
    if (block < KIB || block > MOST_BLOCK || (block & (block - 1)) != 0)
        return FAIL(error, ERROR_USAGE, "--block-size must be a power of two from 1k to 64k");
    if (store_is_state_name(text_base_name(accept_options_of(request)->bad_blocks)))
        return FAIL(error, ERROR_USAGE, "cannot save to %s: that is the name of a run's state file",
                    accept_options_of(request)->bad_blocks);
    if (last > UINT32_MAX)
        return FAIL(error, ERROR_USAGE,
                    "--bad-blocks: the list's block numbers have 32 bits, which reach %s in blocks "
                    "of %s, and the range on %s goes further; raise --block-size, or take the "
                    "faults from the JSON",
                    size_label(block << 32).text, size_label(block).text, state->target.path);
    return file_check_output(accept_options_of(request)->bad_blocks, error);
}

/* The file system that the list is for, or NULL. */
static const struct volume_hit *first_ext_volume(const struct acceptance *acceptance)
{
    FOR_EACH (const struct volume_hit, volume, acceptance->volumes)
        if (volume->ext_block_bytes)
            return volume;
    return NULL;
}

/* Gives their number, which is over MOST_LISTED if there are too many. */
static uint64_t list_blocks(const fault_list *faults, struct span within, uint64_t block,
                            struct buffer *list)
{
    uint64_t next = 0, count = 0;
    FOR_EACH (const struct fault, fault, *faults) {
        uint64_t from = max_u64(fault->offset, within.offset);
        uint64_t end = min_u64(fault_end(fault), span_end(within));
        if (from >= end)
            continue;
        for (next = max_u64(next, (from - within.offset) / block);
             next * block < end - within.offset && count <= MOST_LISTED; next++, count++)
            buffer_format(list, "%" PRIu64 "\n", next);
    }
    return count;
}

static void add_command(struct buffer *advice, const char *start, const char *list,
                        const char *device)
{
    buffer_format(advice, "%s ", start);
    buffer_add_shell_word(advice, list);
    buffer_add(advice, " ");
    buffer_add_shell_word(advice, device);
}

static void advise_e2fsck(const struct acceptance *acceptance, const struct volume_hit *listed,
                          const char *list, struct buffer *advice)
{
    if (acceptance->volumes.count > 1)
        buffer_add(advice, "Other partitions have faults too: scan each by itself for its list. ");
    buffer_format(advice,
                  "To have its %s avoid them, back it up, unmount it and run: ", listed->holds);
    add_command(advice, "e2fsck -l", list, listed->path);
}

/* mke2fs is advised only where the target was given over to rawio's own data. */
static void advise(const struct acceptance *acceptance, const char *list, uint64_t block,
                   struct buffer *advice)
{
    const struct volume_hit *listed = first_ext_volume(acceptance);
    if (listed) {
        advise_e2fsck(acceptance, listed, list, advice);
    } else if (acceptance->mode == ACCEPT_READ_ONLY) {
        buffer_add(advice, "rawio found no ext2, ext3 or ext4 file system on the faults, so the "
                           "list is not for e2fsck; for one on a volume above, scan that volume. "
                           "Only mke2fs takes it, and that destroys what the target holds.");
    } else if (acceptance->target.size_bytes - acceptance->size_bytes >=
               acceptance->target.logical_block) {
        buffer_format(advice,
                      "Only a part of the target was tested. mke2fs -b %" PRIu64
                      " -l takes the list, but destroys what the rest holds.",
                      block);
    } else {
        buffer_format(
            advice, "To make a new, empty file system that avoids them: mke2fs -b %" PRIu64, block);
        add_command(advice, " -l", list, acceptance->target.path);
    }
}

bool bad_blocks_are_known(const struct acceptance *acceptance)
{
    return acceptance->unlisted_bytes == 0 && !acceptance_has_unreached(acceptance);
}

bool bad_blocks_save(struct acceptance *acceptance, const struct request *request,
                     struct error *error)
{
    const char *path = accept_options_of(request)->bad_blocks;
    const struct volume_hit *ext = first_ext_volume(acceptance);
    struct span within =
        ext ? (struct span){ext->offset, ext->size_bytes} : (struct span){0, UINT64_MAX};
    struct buffer list = {0}, advice = {0};
    uint64_t block = ext ? ext->ext_block_bytes : block_of(request);
    uint64_t count = list_blocks(&acceptance->faults, within, block, &list);
    bool ok = count <= MOST_LISTED && bad_blocks_are_known(acceptance)
                  ? file_save(path, buffer_text(&list), list.length, error)
                  : FAIL(error, ERROR_FAILED, "%s was not saved: %s has too many faults to list",
                         path, acceptance->target.path);
    if (count > 0)
        advise(acceptance, path, block, &advice);
    if (ok)
        TEXT_FORMAT(acceptance->bad_blocks,
                    "%s lists %" PRIu64 " bad block%s of %" PRIu64
                    " bytes, counted from the start of %s.%s%s",
                    path, count, count == 1 ? "" : "s", block,
                    ext ? ext->path : acceptance->target.path, count > 0 ? " " : "",
                    buffer_text(&advice));
    buffer_free(&advice);
    buffer_free(&list);
    return ok;
}
