#include "model/document_part.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Whether the name stands by itself in the text: sda is not in sdaa. */
static bool mentions(const char *text, const char *name)
{
    for (const char *at = *name ? strstr(text, name) : NULL; at; at = strstr(at + 1, name))
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(name)]))
            return true;
    return false;
}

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

static bool is_about_another(const struct document *whole, struct chosen chosen, const char *text)
{
    bool other = false;
    FOR_EACH (const struct acceptance, disk, whole->acceptance)
        if (mentions(text, text_base_name(disk->target.path)) ||
            (text_starts_with(text, disk->id) && text[strlen(disk->id)] == ':')) {
            if (is_chosen(chosen, disk->id))
                return false;
            other = true;
        }
    return other;
}

#define KEEP(type, list, wanted)              \
    do {                                      \
        view.list.items = NULL;               \
        view.list.count = 0;                  \
        FOR_EACH (type, item, whole->list)    \
            if (wanted)                       \
                *LIST_ADD(view.list) = *item; \
    } while (0)

void document_parts(const struct document *whole, const char *const *ids, size_t count,
                    struct document *part)
{
    struct chosen chosen = {ids, count};
    struct document view = *whole;
    KEEP(const struct message, errors, !is_about_another(whole, chosen, item->message));
    KEEP(const struct message, notes, !is_about_another(whole, chosen, item->message));
    KEEP(const struct target_facts, targets, is_chosen(chosen, text_base_name(item->path)));
    KEEP(const struct result, results, is_chosen(chosen, item->id));
    KEEP(const struct comparison, comparisons, is_chosen(chosen, item->id));
    KEEP(const struct knee, knees, is_chosen(chosen, item->id));
    KEEP(const struct acceptance, acceptance, is_chosen(chosen, item->id));
    KEEP(const struct limit, limits, is_chosen(chosen, item->id));
    KEEP(const struct answer, answers, is_chosen(chosen, item->id));
    KEEP(const struct durability, durability, is_chosen(chosen, item->id));
    bool finished = view.acceptance.count > 0 && view.errors.count == 0;
    FOR_EACH (const struct acceptance, disk, view.acceptance)
        finished &= disk->finished;
    view.complete |= finished;
    schema_copy(&document_schema, part, &view);
    void *lists[] = {view.errors.items,     view.notes.items,       view.targets.items,
                     view.results.items,    view.comparisons.items, view.knees.items,
                     view.acceptance.items, view.limits.items,      view.answers.items,
                     view.durability.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
}
