/* All that a command has to say. Every output format is drawn from this, live or from a file. */
#ifndef RAWIO_RESULT_DOCUMENT_H
#define RAWIO_RESULT_DOCUMENT_H

#include "base/schema_field.h"
#include "result/answer.h"
#include "result/result.h"
#include "result/result_key.h"

#define RAWIO_VERSION "1.2.0"
#define DOCUMENT_SCHEMA 1
#define MOST_SECTIONS 8

struct message {
    char message[ERROR_MESSAGE_MAX];
    char id[ID_LIMIT]; /* of the one disk with a verdict that it is about; empty if it is for all */
    bool stored;       /* read from a saved document; a reader's own notes name their file */
};

typedef LIST(struct message) message_list;

struct document {
    uint32_t schema;
    char command[16]; /* its name: "run", "accept" */
    char terms[16];   /* the program in whose words advice is given, if not rawio: "fio" */
    char version[32];
    char command_line[4096]; /* quoted for a shell */
    char started[32];        /* ISO 8601, UTC */
    bool complete;
    struct host_facts host;
    message_list errors;
    message_list notes;  /* on the run as a whole: unequal sizes, a disk in use */
    message_list plan;   /* what --dry-run would do */
    target_list targets; /* from info */
    LIST(struct result) results;
    LIST(struct answer) answers;
    struct any_list sections[MOST_SECTIONS]; /* in the order of document_sections */
};

/* What compare was given. */
struct saved_reports {
    const struct document *files;
    const char *const *paths;
    size_t count;
    bool fail_if_worse;
};

/* Adds to the document, and fails as a command does. */
typedef bool reports_comparer(const struct saved_reports *reports, struct document *document,
                              struct error *error);

/* A list of its own that a command adds to documents. The offsets are into an item. */
struct section {
    const char *key; /* in JSON */
    const struct schema *schema;
    size_t id;
    size_t other_id;    /* of a second target that it names; 0: none */
    size_t target;      /* of its target_facts, where an item is a verdict on a disk; else 0 */
    size_t finished;    /* of a bool: this disk's run is over, though another's may not be */
    bool file_for_each; /* -o can name a file for each item */

    /* compare fills this list, where every report has items of that other one. */
    const struct section *drawn_from;
    reports_comparer *compare;
};

extern const struct schema message_schema;
extern struct schema document_schema;             /* grows with each section */
extern const struct section *document_sections[]; /* NULL-ended */

/* Before any document is made or read. */
void document_register(const struct section *section);

struct any_list document_items(const struct document *document, const struct section *section);

/* Adds a zeroed item and gives its address. */
void *document_add(struct document *document, const struct section *section);

/* Makes `list_type` and `name(document)`, which gives the section's items with their own type. */
#define SECTION_ITEMS(type, list_type, name, own)                 \
    extern const struct section own;                              \
    typedef ARRAY(type) list_type;                                \
    static inline list_type name(const struct document *document) \
    {                                                             \
        struct any_list list = document_items(document, &(own));  \
        return (list_type){(void *)list.items, list.count};       \
    }

static inline void *section_item(const struct section *section, struct any_list list, size_t index)
{
    return list.items + index * section->schema->size;
}

/* A target that a section has an item for. */
struct disk_name {
    const char *id;
    const struct target_facts *target;
    const struct section *section;
};
typedef LIST(struct disk_name) disk_name_list;

/* The disks that have a verdict in the document. Free the items. */
disk_name_list document_disks(const struct document *document);

/* Whether it has more than messages. */
bool document_has_findings(const struct document *document);

void message_add(message_list *messages, const char *format, ...) PRINTF_LIKE(2, 3);
void message_add_on(message_list *messages, const char *id, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Unless the list has it already, since every test finds the same things. */
void message_add_once(message_list *messages, const char *format, ...) PRINTF_LIKE(2, 3);

/* Records the error, unless it is there already, and marks the document incomplete. */
void document_fail(struct document *document, const struct error *error);
void document_fail_on(struct document *document, const char *id, const struct error *error);

/* Moves the result in, and leaves it zeroed. */
void document_take_result(struct document *document, struct result *result);
void document_free(struct document *document);

#endif
