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

bool target_trims_to_zeros(const struct target_facts *facts)
{
    return is_file(facts);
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

int32_t trim_range(int fd, const struct target_facts *facts, uint32_t nvme_namespace,
                   struct span range)
{
    if (!is_file(facts) && facts->max_trim < facts->logical_block)
        return -EOPNOTSUPP;
    /* Everywhere else the kernel divides what is too long for the device. */
    uint64_t most =
        facts->kind == TARGET_NVME ? min_u64(facts->max_trim, LARGEST_PART) : LARGEST_PART;
    int32_t result = 0;
    for (uint64_t done = 0, part; result == 0 && done < range.length; done += part) {
        part = range.length - done <= most ? range.length - done
                                           : round_down(most, facts->logical_block);
        result = platform_trim(fd, facts, nvme_namespace, range.offset + done, part);
    }
    return result;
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
    int32_t result =
        trim_range(target->fd, facts, target->nvme_namespace, (struct span){offset, length});
    if (result == -EOPNOTSUPP)
        return cannot_trim(facts, error);
    return result == 0 || trim_failed(facts, offset, result, error);
}
