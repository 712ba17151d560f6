#include "result/document.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

/* Beyond this many, nobody reads them, and looking for a repeat gets slow. */
#define MOST_NOTES 200

static const struct field message_fields[] = {
    FIELD(struct message, message, 0),
    FIELD(struct message, id, FIELD_OPTIONAL),
};
const struct schema message_schema = SCHEMA(struct message, message_fields);

static const struct field common_fields[] = {
    FIELD(struct document, schema, FIELD_REQUIRED),
    FIELD(struct document, command, FIELD_REQUIRED),
    FIELD(struct document, version, FIELD_OPTIONAL),
    FIELD(struct document, terms, FIELD_OPTIONAL),
    FIELD(struct document, command_line, FIELD_OPTIONAL),
    FIELD(struct document, started, FIELD_OPTIONAL),
    FIELD(struct document, complete, FIELD_REQUIRED),
    OBJECT_FIELD(struct document, host, host_facts_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct document, errors, message_schema, 0),
    LIST_FIELD(struct document, notes, message_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct document, plan, message_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct document, targets, target_facts_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct document, results, result_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct document, answers, answer_schema, FIELD_OPTIONAL),
};
struct schema document_schema = SCHEMA(struct document, common_fields);

const struct section *document_sections[MOST_SECTIONS + 1];

static size_t index_of(const struct section *section)
{
    size_t index = 0;
    while (index < MOST_SECTIONS && document_sections[index] != section)
        index++;
    assert(index < MOST_SECTIONS);
    return index;
}

void document_register(const struct section *section)
{
    static struct field fields[COUNT_OF(common_fields) + MOST_SECTIONS];
    size_t index = document_schema.count - COUNT_OF(common_fields);
    assert(index < MOST_SECTIONS);
    document_sections[index] = section;
    document_schema.fields = memcpy(fields, common_fields, sizeof common_fields);
    fields[document_schema.count++] = (struct field){.key = section->key,
                                                     .type = FIELD_LIST,
                                                     .flags = FIELD_OPTIONAL,
                                                     .offset = offsetof(struct document, sections) +
                                                               index * sizeof(struct any_list),
                                                     .size = sizeof(struct any_list),
                                                     .schema = section->schema};
}

struct any_list document_items(const struct document *document, const struct section *section)
{
    return document->sections[index_of(section)];
}

void *document_add(struct document *document, const struct section *section)
{
    return any_list_add(&document->sections[index_of(section)], section->schema->size);
}

disk_name_list document_disks(const struct document *document)
{
    disk_name_list disks = {0};
    for (size_t i = 0; document_sections[i]; i++) {
        const struct section *section = document_sections[i];
        for (size_t at = 0; section->target && at < document->sections[i].count; at++) {
            const char *item = section_item(section, document->sections[i], at);
            *LIST_ADD(disks) = (struct disk_name){item + section->id,
                                                  (const void *)(item + section->target), section};
        }
    }
    return disks;
}

bool document_has_findings(const struct document *document)
{
    size_t count = document->results.count + document->targets.count;
    for (size_t i = 0; document_sections[i]; i++)
        count += document_sections[i]->target ? document->sections[i].count : 0;
    return count > 0;
}

void message_add(message_list *messages, const char *format, ...)
{
    struct message *added = LIST_ADD(*messages);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(added->message, sizeof added->message, format, arguments);
    va_end(arguments);
}

void message_add_on(message_list *messages, const char *id, const char *format, ...)
{
    struct message *added = LIST_ADD(*messages);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(added->message, sizeof added->message, format, arguments);
    va_end(arguments);
    TEXT_COPY(added->id, id);
}

void message_add_once(message_list *messages, const char *format, ...)
{
    struct message added = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(added.message, sizeof added.message, format, arguments);
    va_end(arguments);
    FOR_EACH (const struct message, earlier, *messages)
        if (text_equal(earlier->message, added.message))
            return;
    if (messages->count < MOST_NOTES)
        *LIST_ADD(*messages) = added;
    else if (messages->count == MOST_NOTES)
        message_add(messages, "further notes are left out");
}

void document_fail_on(struct document *document, const char *id, const struct error *error)
{
    document->complete &= error->undecided;
    FOR_EACH (struct message, known, document->errors)
        if (text_equal(known->message, error->message)) {
            if (!text_equal(known->id, id))
                known->id[0] = '\0';
            return;
        }
    if (error->message[0])
        message_add_on(&document->errors, id, "%s", error->message);
}

void document_fail(struct document *document, const struct error *error)
{
    document_fail_on(document, "", error);
}

void document_take_result(struct document *document, struct result *result)
{
    *LIST_ADD(document->results) = *result;
    *result = (struct result){0};
}

void document_free(struct document *document)
{
    schema_free(&document_schema, document);
}
