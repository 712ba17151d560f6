#include "platform/freebsd/geom_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/string_map.h"
#include "base/text.h"

struct element {
    const char *start, *end;
};

/* The kernel spells what is special to XML as &#38; or &#x26;, and newer ones as &amp;. */
static char take_character(const char **at)
{
    static const char *const names[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&apos;", "'"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_starts_with(*at, names[i][0])) {
            *at += strlen(names[i][0]);
            return names[i][1][0];
        }
    if (text_starts_with(*at, "&#")) {
        char *end;
        bool hex = (*at)[2] == 'x';
        unsigned long code = strtoul(*at + 2 + hex, &end, hex ? 16 : 10);
        if (*end == ';') {
            *at = end + 1;
            return (char)code;
        }
    }
    return *(*at)++;
}

static const char *find(const char *from, const char *end, const char *tag)
{
    while (from < end && (*from != '<' || !text_starts_with(from, tag)))
        from++;
    return from;
}

/* The text of the first child with this tag, given as "<name>". False if there is none. */
static bool child_text(struct element parent, const char *tag, char *text, size_t size)
{
    size_t length = 0;
    const char *at = find(parent.start, parent.end, tag);
    bool found = at < parent.end;
    for (at += found ? strlen(tag) : 0; at < parent.end && *at != '<' && length + 1 < size;)
        text[length++] = take_character(&at);
    text[length] = '\0';
    return found;
}

#define CHILD_TEXT(parent, tag, array) child_text(parent, tag, array, sizeof(array))

static uint64_t child_number(struct element parent, const char *tag)
{
    char text[32];
    CHILD_TEXT(parent, tag, text);
    return strtoull(text, NULL, 10);
}

static unsigned long count_after(const char *mode, char letter)
{
    const char *at = strchr(mode, letter);
    return at ? strtoul(at + 1, NULL, 10) : 0;
}

/* The number in the first tag that starts so, as in <geom id="0xfffff80003a1b200">. */
static uint64_t identifier(struct element parent, const char *tag)
{
    char text[32];
    return CHILD_TEXT(parent, tag, text) && text[0] ? strtoull(text + 1, NULL, 16) : 0;
}

static void read_provider(struct element element, const struct geom *geom,
                          struct geom_provider *provider)
{
    struct target_facts *facts = &provider->facts;
    char mode[64], type[16];
    *provider = (struct geom_provider){.id = identifier(element, "<provider id="),
                                       .geom = *geom,
                                       .offset = child_number(element, "<offset>"),
                                       .facts.kind = TARGET_CHARACTER};
    CHILD_TEXT(element, "<name>", provider->name);
    CHILD_TEXT(element, "<mode>", mode);
    provider->readers = count_after(mode, 'r');
    provider->writers = count_after(mode, 'w');
    provider->exclusive = count_after(mode, 'e');
    TEXT_FORMAT(facts->path, "/dev/%s", provider->name);
    facts->size_bytes = child_number(element, "<mediasize>");
    facts->logical_block = (uint32_t)child_number(element, "<sectorsize>");
    facts->rotational = child_number(element, "<rotationrate>") > 1;
    CHILD_TEXT(element, "<ident>", facts->serial);
    CHILD_TEXT(element, "<lunid>", facts->wwid);
    CHILD_TEXT(element, "<file>", provider->backing_file);
    CHILD_TEXT(element, "<descr>", facts->model);
    CHILD_TEXT(element, "<type>", type);
    if (text_equal(geom->class_name, "MD") && !text_equal(type, "vnode"))
        TEXT_COPY(facts->memory, "the disk is a RAM disk");
}

/* Takes the next whole element off the front of `rest`. */
static bool take_element(struct element *rest, const char *opening, const char *closing,
                         struct element *element)
{
    element->start = find(rest->start, rest->end, opening);
    rest->start = element->end = find(element->start, rest->end, closing);
    return element->end < rest->end;
}

static void read_consumer(struct element element, struct geom_consumer *consumer)
{
    char type[16];
    consumer->provider_id = identifier(element, "<provider ref=");
    CHILD_TEXT(element, "<State>", consumer->state);
    CHILD_TEXT(element, "<Type>", type);
    consumer->holds_parity = text_equal(type, "PARITY");
    consumer->order = child_number(element, "<Number>") + child_number(element, "<Start>");
    consumer->synchronized_pct = (double)child_number(element, "<Synchronized>");
}

/* A geom's own settings come before its consumers and providers, which use the same tags. */
static void read_settings(struct element element, struct geom *geom)
{
    char status[48];
    element.end = find(element.start, element.end, "<consumer id=");
    element.end = find(element.start, element.end, "<provider id=");
    CHILD_TEXT(element, "<State>", geom->state);
    CHILD_TEXT(element, "<Balance>", geom->balance);
    CHILD_TEXT(element, "<Status>", status); /* "Total=2, Online=2" */
    geom->chunk_bytes = child_number(element, "<Stripesize>");
    geom->slots = (uint32_t)(child_number(element, "<Components>") + count_after(status, '='));
}

static void read_geom(struct element element, struct geom geom, struct geom_table *table)
{
    struct element child, rest = element;
    geom.id = identifier(element, "<geom id=");
    geom.first_consumer = table->consumers.count;
    CHILD_TEXT(element, "<name>", geom.name);
    read_settings(element, &geom);
    for (; take_element(&rest, "<consumer id=", "</consumer>", &child); geom.consumers++)
        read_consumer(child, LIST_ADD(table->consumers));
    for (size_t i = geom.first_consumer; i < table->consumers.count; i++)
        table->consumers.items[i].geom = geom;
    for (rest = element; take_element(&rest, "<provider id=", "</provider>", &child);)
        read_provider(child, &geom, LIST_ADD(table->providers));
}

static void attach_consumers(struct geom_table *table)
{
    struct string_map places = {0};
    for (size_t i = 0; i < table->providers.count; i++)
        *string_map_at(&places, "%" PRIx64, table->providers.items[i].id) = i + 1;
    FOR_EACH (struct geom_consumer, consumer, table->consumers) {
        size_t place = *string_map_at(&places, "%" PRIx64, consumer->provider_id);
        consumer->provider = place ? &table->providers.items[place - 1] : NULL;
    }
    string_map_free(&places);
}

struct geom_table geom_table_parse(const char *text)
{
    struct geom_table table = {0};
    struct element mesh = {text, text + strlen(text)}, class, element;
    while (take_element(&mesh, "<class id=", "</class>", &class)) {
        struct geom geom = {0};
        CHILD_TEXT(class, "<name>", geom.class_name);
        while (take_element(&class, "<geom id=", "</geom>", &element))
            read_geom(element, geom, &table);
    }
    attach_consumers(&table);
    return table;
}

void geom_table_free(struct geom_table *table)
{
    free(table->providers.items);
    free(table->consumers.items);
}
