/* The list that `mke2fs -l` takes: a block number a line, counted from the start of the target. */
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

bool bad_blocks_save(struct acceptance *acceptance, const struct request *request,
                     struct error *error)
{
    struct buffer list = {0};
    uint64_t block = block_of(request), next = 0, count = 0;
    FOR_EACH (const struct fault, fault, acceptance->faults)
        for (next = max_u64(next, fault->offset / block);
             next * block < fault_end(fault) && count <= MOST_LISTED; next++, count++)
            buffer_format(&list, "%" PRIu64 "\n", next);
    bool ok = count <= MOST_LISTED && acceptance->unlisted_bytes == 0
                  ? file_save(accept_options_of(request)->bad_blocks, buffer_text(&list),
                              list.length, error)
                  : FAIL(error, ERROR_FAILED, "%s was not saved: %s has too many faults to list",
                         accept_options_of(request)->bad_blocks, acceptance->target.path);
    buffer_free(&list);
    if (ok)
        TEXT_FORMAT(acceptance->bad_blocks,
                    "%s lists %" PRIu64 " bad block%s of %" PRIu64 " bytes, counted from the start "
                    "of the target. It suits only mke2fs -b %" PRIu64 " -l on that same target.",
                    accept_options_of(request)->bad_blocks, count, count == 1 ? "" : "s", block,
                    block);
    return ok;
}
