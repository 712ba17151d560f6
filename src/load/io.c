#include "load/io.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

bool io_fail(const struct io *io, const char *path, struct error *error)
{
    if (!io_op_traits(io->op)->has_range)
        error_set(error, ERROR_FAILED, 0, "cannot %s %s", io_op_name((enum io_op)io->op), path);
    else
        error_set(error, ERROR_FAILED, 0, "cannot %s %" PRIu32 " bytes at offset %" PRIu64 " of %s",
                  io_op_name((enum io_op)io->op), io->length, io->offset, path);
    if (io->result >= 0) {
        error_append(error, ": only %" PRId32 " were moved; it is full, or has shrunk", io->result);
    } else if (io->result <= IO_DEVICE_STATUS) {
        error->device_status = (unsigned)(IO_DEVICE_STATUS - io->result);
        error_append(error, ": device error, NVMe status %#x", error->device_status);
    } else {
        error->code = -io->result;
        error_append(error, ": %s", strerror(error->code));
        if (error->code == ENOSPC)
            error_append(error, "; on a copy-on-write file system or a thin volume, even a rewrite "
                                "takes new space");
        if (error->code == EOPNOTSUPP && io->op == IO_TRIM)
            error_append(error, "; the device does not support discard");
    }
    return false;
}

/* By status type and code: an internal error, and the media errors up to "compare failure". */
static bool status_blames_medium(uint32_t status)
{
    status &= 0x7ff;
    return status == 0x006 || (status >= 0x280 && status <= 0x285);
}

bool result_blames_medium(int32_t result)
{
    /* Linux tells apart a medium error, a failed integrity check and a device that gave up. */
    static const int codes[] = {
        EIO,       EILSEQ, EBADMSG,
#ifdef ENODATA
        ENODATA,
#endif
#ifdef EREMOTEIO
        EREMOTEIO,
#endif
    };
    if (result <= IO_DEVICE_STATUS)
        return status_blames_medium((uint32_t)(IO_DEVICE_STATUS - result));
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (result == -codes[i])
            return true;
    return false;
}
