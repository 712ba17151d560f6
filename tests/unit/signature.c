#include "target/signature.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/compiler.h"
#include "base/memory.h"
#include "base/random.h"
#include "check.h"

#define MARK(literal) literal, sizeof(literal) - 1
#define SIZE (8 * 1024 * 1024 + 37 * 512)

/* Each end is a block of its own, so that the sanitizer sees any read past it. */
static const char *name_of(uint64_t size, uint64_t offset, const char *mark, size_t length)
{
    size_t reach = (size_t)min_u64(size, SIGNATURE_REACH);
    unsigned char *head = memory_zeroed(reach ? reach : 1, 1);
    unsigned char *tail = memory_zeroed(reach ? reach : 1, 1);
    if (offset + length <= reach)
        memcpy(head + offset, mark, length);
    if (offset >= size - reach && offset + length <= size)
        memcpy(tail + (offset - (size - reach)), mark, length);
    const char *name = signature_name(&(struct disk_ends){size, head, tail, reach, reach});
    free(head);
    free(tail);
    return name ? name : "nothing";
}

static void names_each_format_at_each_of_its_offsets(void)
{
    static const struct {
        uint64_t offset;
        const char *mark;
        size_t length;
        const char *name;
    } cases[] = {
        {510, MARK("\x55\xaa"), "MBR"},
        {4096, MARK("EFI PART"), "GPT"},
        {SIZE - 512, MARK("EFI PART"), "backup GPT"},
        {512, MARK("\x57\x45\x56\x82"), "BSD disklabel"},
        {64, MARK("\x82\x56\x45\x57"), "BSD disklabel"},
        {8192 + 1372, MARK("\x54\x19\x01\x00"), "UFS"},
        {65536 + 1372, MARK("\x19\x54\x01\x19"), "UFS"},
        {262144 + 1372, MARK("\x19\x01\x54\x19"), "UFS"},
        {131072 + 5 * 1024, MARK("\x0c\xb1\xba\0\0\0\0\0"), "ZFS"},
        {8388608 - 1024, MARK("\0\0\0\0\0\xba\xb1\x0c"), "ZFS"},
        {16404, MARK("\0\0\0\7version"), "ZFS"},
        {32, MARK("NXSB"), "APFS"},
        {3, MARK("-FVE-FS-"), "BitLocker"},
        {0, MARK("bluestore block device\n"), "BlueStore"},
        {65526, MARK("SWAPSPACE2"), "swap"},
        {4086, MARK("S1SUSPEND"), "hibernated"},
        {1536, MARK("LABELONE"), "LVM"},
        {0, MARK("\xfc\x4e\x2b\xa9"), "md"},
        {4096, MARK("\xfc\x4e\x2b\xa9"), "md"},
        {8388608 + 8192, MARK("\xfc\x4e\x2b\xa9"), "md"},
        {8388608 - 65536, MARK("\xa9\x2b\x4e\xfc"), "md"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CHECK_CONTAINS(name_of(SIZE, cases[i].offset, cases[i].mark, cases[i].length),
                       cases[i].name);
        CHECK_TEXT(name_of(SIZE, cases[i].offset + 1, cases[i].mark, cases[i].length), "nothing");
    }
}

static void stays_within_a_disk_of_any_size(void)
{
    struct random random = random_stream(1, 0);
    for (uint64_t size = 0; size < 1100; size++)
        CHECK_TEXT(name_of(size, 510, MARK("\x55\xaa")),
                   size < 512 ? "nothing" : "MBR partition table");
    for (unsigned shift = 1; shift < 63; shift++)
        CHECK_TEXT(name_of(random_next(&random) >> shift, 0, MARK("")), "nothing");
}

int main(void)
{
    RUN(names_each_format_at_each_of_its_offsets);
    RUN(stays_within_a_disk_of_any_size);
    return check_summary();
}
