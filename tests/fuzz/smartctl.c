/* The output of smartctl -j, much of which the disk itself chooses. */
#include "cmd/accept/smart/smartctl.h"
#include "cmd/accept/judge/smart_findings.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct document document = {.schema = DOCUMENT_SCHEMA, .command = "accept"};
    struct acceptance *disk = document_add(&document, &acceptance_section);
    /* A form feed parts the reading before the run from the one after it. */
    const uint8_t *feed = memchr(data, '\f', size), *after = feed ? feed + 1 : data;
    struct smartctl_answer first =
        smartctl_parse((const char *)data, feed ? (size_t)(feed - data) : size);
    struct smartctl_answer last =
        smartctl_parse((const char *)after, size - (size_t)(after - data));
    disk->smart_before = first.reading;
    disk->smart_after = last.reading;
    disk->smart = (struct smart_record){.self_test = SELF_TEST_SHORT,
                                        .self_test_after = last.self_tests.latest,
                                        .first_output = first.output,
                                        .last_output = last.output};
    MUST(disk->smart_after.available || disk->smart_after.absence[0]);
    smart_judge(disk, size % 2);
    MUST(disk->smart_after.health != SMART_FAILED || disk->reasons.count > 0);
    if (disk->smart_after.available)
        must_survive_every_writer(&document);
    document_free(&document);
    return 0;
}
