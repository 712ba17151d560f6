#include "target/trim.h"

#include <errno.h>
#include <inttypes.h>

#include "base/arith.h"
#include "base/units.h"
#include "load/io.h"
#include "platform/platform.h"

#define LARGEST_PART GIB

static bool is_file(const struct target_facts *facts)
{
    return facts->kind == TARGET_FILE || facts->kind == TARGET_DIRECTORY;
}

static bool cannot_trim(const struct target_facts *facts, struct error *error)
{
    return FAIL(error, ERROR_REFUSED, "cannot trim %s: %s", facts->path,
                is_file(facts) ? "its file system cannot punch holes"
                               : "the device, or a bridge on the way, does not support discard");
}

bool target_check_trim(const struct target *target, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    if (!is_file(facts))
        return facts->max_trim >= facts->logical_block || cannot_trim(facts, error);
    /* A hole past the end changes nothing. */
    return !target->writable ||
           platform_trim(target->fd, facts, 0, facts->size_bytes, 1) != -EOPNOTSUPP ||
           cannot_trim(facts, error);
}

static bool trim_failed(const struct target_facts *facts, uint64_t offset, int32_t result,
                        struct error *error)
{
    bool has_status = result <= IO_DEVICE_STATUS;
    error_set(error, ERROR_FAILED, has_status ? 0 : -result, "cannot trim %s at offset %" PRIu64,
              facts->path, offset);
    if (has_status)
        error_append(error, ": device error, NVMe status %#x",
                     (unsigned)(IO_DEVICE_STATUS - result));
    return false;
}

bool target_trim(const struct target *target, uint64_t offset, uint64_t length, struct error *error)
{
    const struct target_facts *facts = &target->facts;
    uint64_t end = target->offset + target->size;
    /* An NVMe command heeds no open mode. */
    if (!target->writable || offset < target->offset || offset > end || length > end - offset ||
        offset % facts->logical_block != 0 || length % facts->logical_block != 0)
        return FAIL(error, ERROR_REFUSED,
                    "cannot trim %s: only whole blocks of a range that is open for writing can be",
                    facts->path);
    uint64_t most = is_file(facts) ? LARGEST_PART : min_u64(facts->max_trim, LARGEST_PART);
    most = round_down(most, facts->logical_block);
    for (uint64_t done = 0; done < length; done += most) {
        int32_t result = most == 0 ? -EOPNOTSUPP
                                   : platform_trim(target->fd, facts, target->nvme_namespace,
                                                   offset + done, min_u64(most, length - done));
        if (result == -EOPNOTSUPP)
            return cannot_trim(facts, error);
        if (result < 0)
            return trim_failed(facts, offset + done, result, error);
    }
    return true;
}
