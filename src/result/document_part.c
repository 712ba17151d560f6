#include "result/document_part.h"

#include <stdlib.h>
#include <string.h>

struct chosen {
    const char *const *ids;
    size_t count;
};

static bool is_chosen(struct chosen chosen, const char *id)
{
    for (size_t i = 0; i < chosen.count; i++)
        if (text_equal(chosen.ids[i], id))
            return true;
    return false;
}

#define KEEP(type, list, wanted)              \
    do {                                      \
        view.list.items = NULL;               \
        view.list.count = 0;                  \
        FOR_EACH (type, item, whole->list)    \
            if (wanted)                       \
                *LIST_ADD(view.list) = *item; \
    } while (0)

static void keep_items(const struct section *section, struct chosen chosen, struct any_list *kept,
                       struct document *view)
{
    struct any_list all = *kept;
    bool finished = section->finished != 0;
    *kept = (struct any_list){0};
    for (size_t i = 0; i < all.count; i++) {
        const char *item = section_item(section, all, i);
        if (!is_chosen(chosen, item + section->id))
            continue;
        finished = finished && *(const bool *)(item + section->finished);
        memcpy(any_list_add(kept, section->schema->size), item, section->schema->size);
    }
    view->complete |= kept->count > 0 && finished && view->errors.count == 0;
}

void document_parts(const struct document *whole, const char *const *ids, size_t count,
                    struct document *part)
{
    struct chosen chosen = {ids, count};
    struct document view = *whole;
    KEEP(const struct message, errors, !item->id[0] || is_chosen(chosen, item->id));
    KEEP(const struct message, notes, !item->id[0] || is_chosen(chosen, item->id));
    KEEP(const struct message, plan, true);
    KEEP(const struct target_facts, targets, is_chosen(chosen, text_base_name(item->path)));
    KEEP(const struct result, results, is_chosen(chosen, item->id));
    KEEP(const struct answer, answers, is_chosen(chosen, item->id));
    for (size_t i = 0; document_sections[i]; i++)
        keep_items(document_sections[i], chosen, &view.sections[i], &view);
    schema_copy(&document_schema, part, &view);
    FOR_EACH_FIELD (field, &document_schema)
        if (field->type == FIELD_LIST)
            free(any_list_at((char *)&view + field->offset).items);
}
