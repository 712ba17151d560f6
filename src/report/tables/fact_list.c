#include "report/tables/fact_list.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct fact *fact_begin(fact_list *facts, const char *label)
{
    struct fact *fact = LIST_ADD(*facts);
    fact->label = label;
    return fact;
}

struct fact *fact_add(fact_list *facts, const char *label, const char *format, ...)
{
    char text[2 * ERROR_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct fact *fact = fact_begin(facts, label);
    buffer_add(&fact->text, text);
    return fact;
}

struct fact *fact_add_size(fact_list *facts, const char *label, uint64_t bytes)
{
    struct fact *fact = fact_add(facts, label, "%s", size_label(bytes).text);
    fact->exact_bytes = bytes >= KIB ? bytes : 0;
    return fact;
}

void facts_free(fact_list *facts)
{
    FOR_EACH (struct fact, fact, *facts)
        buffer_free(&fact->text);
    free(facts->items);
    *facts = (fact_list){0};
}

void facts_add_disk(fact_list *facts, const struct target_facts *target)
{
    struct fact *fact = fact_add(facts, "Disk", "%s, %s, %" PRIu32 "-byte sectors", target->path,
                                 size_label(target->size_bytes).text, target->logical_block);
    const char *const known[][2] = {
        {"", target->model}, {"serial ", target->serial}, {"firmware ", target->firmware}};
    for (size_t i = 0; i < COUNT_OF(known) && target->kind != TARGET_FILE; i++)
        if (*known[i][1])
            buffer_format(&fact->text, ", %s%s", known[i][0], known[i][1]);
}

static void add_geometry(fact_list *facts, const struct target_facts *target)
{
    static const char *const kinds[] = {
        [TARGET_UNKNOWN] = "unknown",
        [TARGET_BLOCK] = "block device",
        [TARGET_CHARACTER] = "raw character device",
        [TARGET_NVME] = "NVMe character device",
        [TARGET_FILE] = "regular file",
        [TARGET_DIRECTORY] = "directory, tested through a scratch file",
        [TARGET_NULL] = "null device, which measures rawio's own cost",
    };
    fact_add(facts, "Kind", "%s%s%s", kinds[target->kind],
             target->rotational && !target->file_system[0] ? ", rotational" : "",
             target->read_only ? ", read-only" : "");
    bool sized = target->size_bytes > 0 || !target->unopened;
    if (sized && target->kind != TARGET_DIRECTORY && target->kind != TARGET_NULL)
        fact_add(facts, "Size", "%s (%" PRIu64 " bytes)", size_label(target->size_bytes).text,
                 target->size_bytes);
    if (target->logical_block > 0) {
        struct fact *fact =
            fact_add(facts, "Blocks", "%" PRIu32 " bytes logical", target->logical_block);
        if (target->physical_block)
            buffer_format(&fact->text, ", %" PRIu32 " physical", target->physical_block);
    }
    if (target->max_transfer)
        fact_add_size(facts, "Largest I/O", target->max_transfer);
    if (target->stripe_chunk) {
        struct fact *fact =
            fact_add(facts, "Stripe", "chunks of %s", size_label(target->stripe_chunk).text);
        if (target->stripe_width)
            buffer_format(&fact->text, ", %s wide", size_label(target->stripe_width).text);
    }
}

void facts_add_target(fact_list *facts, const struct target_facts *target)
{
    struct contents_label contents = facts_contents(target);
    const char *const lines[][2] = {
        {"Unusable", target->format},
        {"Array", target->array},
        {"Zoned", target->zoned},
        {"File system", target->file_system},
        {"Disk model", target->model},
        {"Disk serial", target->serial},
        {"Same serial", target->serial_shared_with},
        {"Firmware", target->firmware},
        {"WWID", target->wwid},
        {"Stable path", target->stable_path},
        {"Write cache", target->write_cache},
        {"No flush", target->no_flush},
        {"Direct writes", target->buffers_writes ? "buffered, in a file with checksums" : ""},
        {"In memory", target->memory},
        {"Contents", contents.text},
        {"In use", target->in_use[0] || !target->contents[0] ? target->in_use : "no"},
    };
    add_geometry(facts, target);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        fact_add(facts, lines[i][0], "%s", lines[i][1]);
}
