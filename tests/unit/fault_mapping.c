/* Faults carried up a stack. tests/vm holds the RAID layouts to the real kernel's. */
#include <stdlib.h>

#include "check.h"
#include "cmd/accept/judge/fault_mapping.h"

#define CHUNK UINT64_C(65536)

static struct layer members[3];

static struct layer volume(enum placement placement, const char *layout, uint32_t data_members)
{
    struct layer top = {.placement = placement,
                        .chunk_bytes = CHUNK,
                        .slots = 3,
                        .data_members = data_members,
                        .size_bytes = 10 * CHUNK * data_members,
                        .members = {members, 3}};
    TEXT_COPY(top.layout, layout);
    for (unsigned i = 0; i < 3; i++) {
        members[i] = (struct layer){.role = ROLE_DATA,
                                    .start_bytes = 10 * CHUNK * i,
                                    .offset_bytes = 4096,
                                    .used_bytes = 10 * CHUNK};
        TEXT_FORMAT(members[i].number, "8:%u", i);
    }
    return top;
}

/* Of a fault on the middle member, as "offset+length ...", or "unknown". */
static const char *mapped(struct layer top, uint64_t offset, uint64_t length)
{
    static char text[200];
    struct fault fault = {.offset = offset, .length = length};
    struct fault_mapping found = faults_map(&top, "8:1", &(fault_list){&fault, 1});
    TEXT_COPY(text, found.unknown ? "unknown" : "");
    FOR_EACH (const struct fault_piece, piece, found.pieces)
        TEXT_APPEND(text, "%" PRIu64 "+%" PRIu64 " ", piece->span.offset, piece->span.length);
    free(found.pieces.items);
    return text;
}

static void each_placement_has_its_arithmetic(void)
{
    CHECK_TEXT(mapped(volume(PLACEMENT_LINEAR, "3 segments", 3), 0, 4608), "655360+512 ");
    CHECK_TEXT(mapped(volume(PLACEMENT_MIRROR, "", 1), 8192, 512), "4096+512 ");
    CHECK_TEXT(mapped(volume(PLACEMENT_MIRROR, "", 1), 0, 4096), "");
    CHECK_TEXT(mapped(volume(PLACEMENT_STRIPE, "", 3), 4096 + CHUNK - 512, 1024),
               "130560+512 262144+512 ");
    /* The rows are 0 1 P, then 3 P 2, then P 4 5. */
    CHECK_TEXT(mapped(volume(PLACEMENT_PARITY, "left-symmetric", 2), 4096, 3 * CHUNK),
               "65536+65536 262144+65536 ");
}

static void a_layout_in_doubt_is_not_guessed(void)
{
    CHECK_TEXT(mapped(volume(PLACEMENT_UNKNOWN, "", 3), 8192, 512), "unknown");
    CHECK_TEXT(mapped(volume(PLACEMENT_LINEAR, "4 segments", 3), 8192, 512), "unknown");
    CHECK_TEXT(mapped(volume(PLACEMENT_PARITY, "right-asymmetric", 2), 8192, 512), "unknown");
    CHECK_TEXT(mapped(volume(PLACEMENT_STRIPED_MIRROR, "far=2", 3), 8192, 512), "unknown");
    struct layer uneven = volume(PLACEMENT_STRIPE, "", 3);
    members[0].used_bytes -= CHUNK;
    members[2].used_bytes += CHUNK;
    CHECK_TEXT(mapped(uneven, 8192, 512), "unknown");
}

int main(void)
{
    RUN(each_placement_has_its_arithmetic);
    RUN(a_layout_in_doubt_is_not_guessed);
    return check_summary();
}
