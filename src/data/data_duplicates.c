#include "data/data_duplicates.h"

#include "base/arith.h"
#include "data/data_record.h"

#define SHARE_STEPS 1000000

/* A new record, by its writer and its number there. */
struct original {
    uint64_t writer, number;
};

static struct original next_original(struct duplicates *of)
{
    if ((double)random_below(&of->random, SHARE_STEPS) >= of->share * SHARE_STEPS)
        return (struct original){of->writer, of->made++};
    if (of->set_records == 0 || of->share >= 1)
        return (struct original){of->writer, max_u64(of->made, 1) - 1};
    uint64_t picked = random_below(&of->random, of->set_records);
    uint64_t each = max_u64(1, of->set_records / of->writers);
    return (struct original){(of->writer + picked / each) % of->writers, picked % each};
}

void data_fill_duplicating(void *buffer, size_t length, struct duplicates *duplicates,
                           uint32_t zeros)
{
    struct original original = next_original(duplicates);
    uint64_t key =
        original.number < duplicates->set_records ? duplicates->group_key : duplicates->own_key;
    struct data_stamp stamp = {.generation = random_scramble(key + original.writer)};
    /* As if the new records lay end to end, which spreads the zeros as in any other data. */
    data_fill_record(buffer, length, original.number * round_up(duplicates->record, DATA_SECTOR),
                     &stamp, zeros);
}
