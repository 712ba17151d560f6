/* Labelled facts, listed once: text_facts() draws them for a terminal, and html_facts() for a page.
 */
#ifndef RAWIO_REPORT_TABLES_FACT_LIST_H
#define RAWIO_REPORT_TABLES_FACT_LIST_H

#include "report/tables/table.h"
#include "result/facts.h"

struct fact {
    const char *label;
    struct buffer text;   /* as given: the writers make it safe, and leave out an empty one */
    enum tone tone;       /* of the label */
    uint64_t exact_bytes; /* of a size that the text rounds; the page has room for it */
    bool page_only;
    bool is_code; /* the page sets it in a fixed-width font */
};

typedef LIST(struct fact) fact_list;

/* The fact stays where it is only until the next is added. */
struct fact *fact_begin(fact_list *facts, const char *label); /* with no text yet */
struct fact *fact_add(fact_list *facts, const char *label, const char *format, ...)
    PRINTF_LIKE(3, 4);
struct fact *fact_add_size(fact_list *facts, const char *label, uint64_t bytes);
void facts_free(fact_list *facts);

/* Which disk a verdict is on, as one fact. */
void facts_add_disk(fact_list *facts, const struct target_facts *target);

/* All that is known of a target, but for its path. */
void facts_add_target(fact_list *facts, const struct target_facts *target);

#endif
