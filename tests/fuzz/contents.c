/* What the guard reads from a target: the signatures of file systems and the like, and rawio's
 * data. */
#include "base/arith.h"
#include "data/data.h"
#include "fuzz.h"
#include "target/signature.h"

#define PATCH_HEADER 4

/* Signatures lie far apart, so an input is patches: three bytes of offset, a length, the bytes. */
static void apply_patches(const uint8_t *data, size_t size, unsigned char *disk, size_t length)
{
    while (size >= PATCH_HEADER) {
        size_t at = ((size_t)data[0] << 16 | (size_t)data[1] << 8 | data[2]) % length;
        size_t count = min_u64(data[3], size - PATCH_HEADER);
        memcpy(disk + at, data + PATCH_HEADER, min_u64(count, length - at));
        data += PATCH_HEADER + count;
        size -= PATCH_HEADER + count;
    }
}

static void look_at(const unsigned char *bytes, size_t length, uint64_t disk_size)
{
    const char *name = signature_name(&(struct disk_ends){disk_size, bytes, bytes, length, length});
    MUST(!name || *name);
    uint64_t offset;
    struct data_stamp stamp;
    if (length >= DATA_SECTOR && data_identify(bytes, &offset, &stamp))
        MUST(data_wrong_bits(bytes, offset, &stamp) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const size_t lengths[] = {1, 511, 1081, 4096, 66000, 300000, SIGNATURE_REACH};
    if (size == 0)
        return 0;
    look_at(data, size, size);
    size_t length = lengths[data[0] % COUNT_OF(lengths)];
    unsigned char *disk = memory_zeroed(length, 1);
    apply_patches(data + 1, size - 1, disk, length);
    look_at(disk, length, length);
    look_at(disk, length, length + (UINT64_C(1) << data[0] / 8 * 2));
    free(disk);
    return 0;
}
