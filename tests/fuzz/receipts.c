/* powercut's receipts, whose figures steer the check. */
#include "base/encoding.h"
#include "cmd/powercut/judge/findings.h"
#include "fuzz.h"

static void judge_blank_disk(const struct receipts *receipts)
{
    static const unsigned char blank[4 * DATA_SECTOR];
    static struct findings findings;
    static struct known_writes known;
    const struct write_plan *plan = &receipts->plan;
    struct durability durability = {0};
    memset(&findings, 0, offsetof(struct findings, room));
    known = (struct known_writes){.run = plan->run};
    known_writes_add_receipts(&known, receipts);
    findings_start(&findings, plan, &known, DATA_SECTOR);
    findings_judge(&findings, blank, (struct span){plan->offset + plan->record, sizeof blank});
    findings_finish(&findings, &(fault_array){0}, receipts, &durability);
    MUST(durability.faults.count == 1 && durability.lost <= durability.acknowledged);
    FOR_EACH (const struct receipt, receipt, receipts->list) {
        uint64_t offset = plan_offset_of(plan, receipt->write), first;
        MUST(offset + plan->record <= span_end(plan_range(plan)));
        MUST(plan_first_write(plan, offset, &first) && first == receipt->write % plan_round(plan));
    }
    schema_free(&durability_schema, &durability);
}

static void read_receipts(const void *bytes, size_t size)
{
    struct buffer text = {0};
    struct receipts receipts = {0};
    struct error error = {0};
    MUST(text_from_bytes(bytes, size, &text, &error));
    must_be_explained(receipts_parse(&text, &receipts, &error), &error);
    if (receipts.headed)
        judge_blank_disk(&receipts);
    free(receipts.list.items);
    buffer_free(&text);
}

/* No mutation passes a checksum, so the bytes are also taken as the figures of well-made lines. */
static void read_made_receipts(const uint8_t *data, size_t size)
{
    uint32_t words[64] = {0};
    struct buffer text = {0};
    memcpy(words, data, size < sizeof words ? size : sizeof words);
    struct write_plan plan = {.offset = (uint64_t)words[0] << 31,
                              .records = words[1] >> words[2] % 32,
                              .record = UINT64_C(1) << words[3] % 24,
                              .workers = words[4] % 300};
    plan.run = plan_new_run(plan.offset, 0) & UINT16_MAX;
    buffer_add(&text, receipts_heading(&plan).text);
    for (size_t i = 5; i + 2 < COUNT_OF(words); i += 3) {
        uint32_t write = words[i] >> words[i + 2] % 32;
        struct mark mark = {MARK_WRITE, write, write - words[i + 1] % 5000};
        buffer_add(&text, receipt_for(&plan, mark, words[i + 2]).text);
    }
    read_receipts(text.data, text.length);
    buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_receipts(data, size);
    read_made_receipts(data, size);
    return 0;
}
