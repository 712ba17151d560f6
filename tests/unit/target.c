#include <stdlib.h>

#include "base/random.h"
#include "base/units.h"
#include "check.h"
#include "platform/platform.h"
#include "target/areas.h"
#include "target/range.h"

#ifdef __linux__
#include <scsi/sg.h>
#include <stdarg.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/text.h"
#include "platform/linux/nvme_node.h"
#include "platform/linux/sector_format.h"

static uint32_t scsi_sector;

/* Stands in for a SCSI disk: neither QEMU nor scsi_debug has one with such sectors. */
int ioctl(int fd, unsigned long request, ...);
int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    sg_io_hdr_t *command = va_arg(arguments, sg_io_hdr_t *);
    va_end(arguments);
    CHECK(fd == -1 && (unsigned)request == SG_IO && command->cmdp[0] == 0x25);
    unsigned char *capacity = command->dxferp;
    capacity[6] = (unsigned char)(scsi_sector >> 8);
    capacity[7] = (unsigned char)scsi_sector;
    return 0;
}

/* The block node bears its subsystem's number, and the character node its controller's. */
static void finds_a_character_node_whose_number_differs(void)
{
    static const char *const tree[][2] = {{"uevent", "DEVNAME=nvme1n2"},
                                          {"nsid", "7"},
                                          {"device", NULL},
                                          {"device/ng3n12", NULL},
                                          {"device/ng3n12/dev", "240:1"},
                                          {"device/ng3n2", NULL},
                                          {"device/ng3n2/dev", "240:2"}};
    struct sysfs disk = {"/tmp/rawio-XXXXXX"};
    CHECK(mkdtemp(disk.path));
    for (size_t i = 0; i < COUNT_OF(tree); i++) {
        struct sysfs entry = sysfs_child(&disk, tree[i][0]);
        FILE *file = tree[i][1] ? fopen(entry.path, "w") : NULL;
        CHECK(file ? fputs(tree[i][1], file) >= 0 && fclose(file) == 0
                   : mkdir(entry.path, 0700) == 0);
    }
    CHECK_EQUAL(nvme_node_beside(&disk), makedev(240, 2));
    for (size_t i = COUNT_OF(tree); i-- > 0;)
        CHECK(remove(sysfs_child(&disk, tree[i][0]).path) == 0);
    CHECK(rmdir(disk.path) == 0);
}

static void names_sectors_that_linux_cannot_use(void)
{
    static const struct {
        uint32_t sector;
        const char *cause, *remedy;
    } cases[] = {
        {520, "520-byte", "--size=512"}, {4160, "4160-byte", "--size=4096"}, {512, "", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct target_facts facts = {0};
        scsi_sector = cases[i].sector;
        sector_format_describe(-1, &(struct sysfs){"/nonexistent"}, &facts);
        CHECK_CONTAINS(facts.format, cases[i].cause);
        CHECK_CONTAINS(facts.format, cases[i].remedy);
        CHECK(!facts.format[0] == !cases[i].cause[0]);
    }
}

/* These nodes exist only here, so nothing could be opened even if the judgement were wrong. */
static void refuses_dangerous_nodes_by_number(void)
{
    static const struct {
        unsigned high, low;
        const char *name;
    } cases[] = {
        {1, 1, "memory"},   {1, 2, "memory"},     {1, 4, "I/O ports"},     {4, 64, "terminal"},
        {5, 0, "terminal"}, {136, 3, "terminal"}, {10, 130, "watchdog"},   {9, 0, "tape"},
        {9, 128, "tape"},   {1, 8, "not a disk"}, {4000, 0, "not a disk"},
    };
    enum target_kind kind;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct stat node = {.st_mode = S_IFCHR, .st_rdev = makedev(cases[i].high, cases[i].low)};
        struct error error = {0};
        CHECK(!target_kind_of("node", &node, &kind, &error));
        CHECK_EQUAL(error.class, ERROR_REFUSED);
        CHECK_CONTAINS(error.message, cases[i].name);
    }
    struct error error = {0};
    CHECK(target_kind_of("any", &(struct stat){.st_mode = S_IFCHR, .st_rdev = makedev(1, 5)}, &kind,
                         &error));
    CHECK_EQUAL(kind, TARGET_NULL);
}
#endif

static void will_not_open_a_node_that_was_replaced(void)
{
    struct stat zero;
    struct error error = {0};
    CHECK(stat("/dev/zero", &zero) == 0);
    CHECK(node_open("/dev/null", 0, &zero, &error) < 0);
    CHECK_CONTAINS(error.message, "replaced");
}

static void slices_tile_the_range(void)
{
    struct random random = random_stream(2, 0);
    for (int round = 0; round < 200; round++) {
        struct target target = {.facts = {.logical_block = round % 2 ? 512 : 4096}};
        struct target_access access = {.offset.percent = (double)random_below(&random, 90)};
        struct error error = {0};
        target.facts.size_bytes = 8 * MIB + random_below(&random, GIB << random_below(&random, 16));
        CHECK(range_resolve(&target, &access, &error));
        uint64_t next = target.offset, end = target.offset + target.size;
        CHECK(target.facts.size_bytes - end < target.facts.logical_block);
        access.slices = 1 + (uint32_t)random_below(&random, 64);
        for (access.slice = 0; access.slice < access.slices; access.slice++) {
            CHECK(range_resolve(&target, &access, &error));
            CHECK_EQUAL(target.offset, next);
            CHECK(target.size > 0 && target.offset % 4096 == 0);
            next += target.size;
        }
        CHECK_EQUAL(next, end);
    }
}

static int by_value(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void samples_are_even_wherever_they_stop(void)
{
    struct random random = random_stream(3, 0);
    uint64_t places[1001];
    for (int round = 0; round < 200; round++) {
        uint64_t length = 64 * MIB + random_below(&random, GIB << random_below(&random, 20));
        uint64_t seed = random_next(&random), reached = 0;
        size_t count = 1 + (size_t)random_below(&random, COUNT_OF(places) - 1);
        for (size_t i = 0; i < count; i++)
            places[i] = sample_offset(length, i, seed);
        qsort(places, count, sizeof *places, by_value);
        CHECK(places[count - 1] < length);
        places[count] = length;
        for (size_t i = 0; i <= count; reached = places[i++])
            CHECK(places[i] - reached <= samples_gap(length, count));
        CHECK(samples_gap(length, count) <= 2 * length / count);
        CHECK(samples_gap(length, samples_wanted(length)) <= CLOSEST_SAMPLES);
    }
}

static void a_map_leaves_out_only_holes(void)
{
    static struct extent_map map;
    for (uint64_t i = 0; i < MOST_EXTENTS + 10; i++) {
        map_add(&map, 100 * i + 10, 100 * i + 30);
        map_add(&map, 100 * i + 20, 100 * i + 40);
    }
    for (uint64_t offset = 0; offset < 100 * (MOST_EXTENTS + 9) + 40; offset += 7) {
        bool data = (offset % 100 >= 10 && offset % 100 < 40) || offset >= 100 * MOST_EXTENTS - 90;
        uint64_t position = map_position(&map, offset);
        CHECK(map_position(&map, offset + 1) == position + data);
        CHECK(!data || map_locate(&map, position).offset == offset);
    }
}

static void pieces_cover_ranges_that_overlap_once(void)
{
    struct random random = random_stream(4, 0);
    for (int round = 0; round < 200; round++) {
        struct span spans[5];
        int wanted[200] = {0}, read[200] = {0};
        struct area area = {0};
        for (size_t i = 0; i < COUNT_OF(spans); i++) {
            spans[i] = (struct span){random_below(&random, 150), random_below(&random, 50)};
            for (uint64_t at = spans[i].offset; at < span_end(spans[i]); at++)
                wanted[at] = 1;
        }
        area_add_union(&area, (span_list){spans, COUNT_OF(spans)});
        for (uint64_t turn = 0; turn < (area.longest + 6) / 7 * area.stretches.count; turn++) {
            struct span piece = area_piece(&area, turn, 7);
            for (uint64_t at = piece.offset; at < span_end(piece); at++)
                read[at]++;
        }
        for (size_t at = 0; at < COUNT_OF(read); at++)
            CHECK(read[at] == wanted[at]);
        free(area.stretches.items);
    }
}

int main(void)
{
#ifdef __linux__
    RUN(finds_a_character_node_whose_number_differs);
    RUN(names_sectors_that_linux_cannot_use);
    RUN(refuses_dangerous_nodes_by_number);
#endif
    RUN(will_not_open_a_node_that_was_replaced);
    RUN(samples_are_even_wherever_they_stop);
    RUN(a_map_leaves_out_only_holes);
    RUN(pieces_cover_ranges_that_overlap_once);
    RUN(slices_tile_the_range);
    return check_summary();
}
