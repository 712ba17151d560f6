#include "import/merge.h"

#include <stdlib.h>
#include <string.h>

#include "base/schema_field.h"

static void keep_if_same(char *into, const char *from)
{
    if (!text_equal(into, from))
        into[0] = '\0';
}

static void hand_host_to_results(struct document *document)
{
    FOR_EACH (struct result, result, document->results)
        if (!result->host.name[0])
            result->host = document->host;
    document->host = (struct host_facts){0};
}

static void merge_headers(struct document *into, struct document *from)
{
    if (!text_equal(into->command, from->command))
        TEXT_COPY(into->command, "report");
    keep_if_same(into->terms, from->terms);
    keep_if_same(into->version, from->version);
    keep_if_same(into->command_line, from->command_line);
    if (strcmp(from->started, into->started) < 0)
        TEXT_COPY(into->started, from->started);
    if (!text_equal(into->host.name, from->host.name)) {
        if (into->host.name[0])
            hand_host_to_results(into);
        hand_host_to_results(from);
    }
    into->complete &= from->complete;
}

static void move_list(const struct field *field, char *into, char *from)
{
    struct any_list list = any_list_at(from);
    size_t size = field->schema->size;
    for (size_t i = 0; i < list.count; i++)
        memcpy(any_list_add(into, size), list.items + i * size, size);
    free(list.items);
    memset(from, 0, field->size);
}

void document_merge(struct document *into, struct document *from)
{
    if (into->schema == 0) {
        document_free(into);
        *into = *from;
        *from = (struct document){0};
        return;
    }
    merge_headers(into, from);
    FOR_EACH_FIELD (field, &document_schema)
        if (field->type == FIELD_LIST)
            move_list(field, (char *)into + field->offset, (char *)from + field->offset);
    document_free(from);
}

static bool clashes(const struct document *documents, size_t count, size_t own,
                    const struct result *result)
{
    for (size_t i = 0; i < count; i++)
        FOR_EACH (const struct result, other, documents[i].results)
            if (i != own && other->test == result->test && text_equal(other->id, result->id))
                return true;
    return false;
}

static bool has_verdict_elsewhere(const struct document *documents, size_t count, size_t own,
                                  const struct disk_name *disk)
{
    const struct section *section = disk->section;
    for (size_t i = 0; i < count; i++) {
        struct any_list others = document_items(&documents[i], section);
        for (size_t at = 0; i != own && at < others.count; at++)
            if (text_equal((char *)section_item(section, others, at) + section->id, disk->id))
                return true;
    }
    return false;
}

static bool is_among(const message_list *ids, const char *id)
{
    FOR_EACH (const struct message, known, *ids)
        if (text_equal(known->message, id))
            return true;
    return false;
}

static void label_id(char id[ID_LIMIT], const message_list *ids, const char *label)
{
    if (is_among(ids, id))
        text_append(id, ID_LIMIT, "@%s", label);
}

static void label_ids(struct document *document, const message_list *ids, const char *label)
{
    FOR_EACH (struct result, result, document->results)
        label_id(result->id, ids, label);
    FOR_EACH (struct message, failure, document->errors)
        label_id(failure->id, ids, label);
    FOR_EACH (struct message, note, document->notes)
        label_id(note->id, ids, label);
    FOR_EACH (struct answer, answer, document->answers)
        label_id(answer->id, ids, label);
    for (size_t i = 0; document_sections[i]; i++) {
        const struct section *section = document_sections[i];
        for (size_t at = 0; at < document->sections[i].count; at++) {
            char *item = section_item(section, document->sections[i], at);
            label_id(item + section->id, ids, label);
            if (section->other_id)
                label_id(item + section->other_id, ids, label);
        }
    }
}

void read_file_label(const char *name, char label[ID_LIMIT])
{
    text_copy(label, ID_LIMIT, name);
    char *dot = strrchr(label, '.');
    if (dot && dot > text_base_name(label) && !strchr(dot, '/'))
        *dot = '\0';
}

/* The base name, unless another file has it too. */
static const char *distinct_name(const char *const *paths, size_t count, size_t own)
{
    for (size_t i = 0; i < count; i++)
        if (i != own && text_equal(text_base_name(paths[i]), text_base_name(paths[own])))
            return paths[own];
    return text_base_name(paths[own]);
}

void documents_tell_apart(struct document *documents, const char *const *paths, size_t count)
{
    message_list *ids = memory_zeroed(count, sizeof *ids);
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (const struct result, result, documents[i].results)
            if (!is_among(&ids[i], result->id) && clashes(documents, count, i, result))
                message_add(&ids[i], "%s", result->id);
        disk_name_list disks = document_disks(&documents[i]);
        FOR_EACH (const struct disk_name, disk, disks)
            if (has_verdict_elsewhere(documents, count, i, disk))
                message_add_once(&ids[i], "%s", disk->id);
        free(disks.items);
    }
    for (size_t i = 0; i < count; i++) {
        char label[ID_LIMIT];
        read_file_label(distinct_name(paths, count, i), label);
        label_ids(&documents[i], &ids[i], label);
        free(ids[i].items);
    }
    free(ids);
}
