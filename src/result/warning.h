/* A reason to doubt a figure, with its evidence and what to do. */
#ifndef RAWIO_RESULT_WARNING_H
#define RAWIO_RESULT_WARNING_H

#include "base/memory.h"
#include "base/schema.h"

struct warning {
    char code[32]; /* text, so that a later release's codes still read */
    char message[640];
    /* For its short form. Each may be empty or 0. */
    char cause[24];    /* which of the code's */
    double figure;     /* the key one, in the unit that the code and the cause imply */
    char subject[160]; /* what it is about: a disk, an error */
    char detail[96];   /* what finds the fault: a serial, a slot */
};

/* The same four, to be copied. */
struct warning_brief {
    const char *cause;
    double figure;
    const char *subject, *detail;
};

#define BRIEF(...) ((struct warning_brief){__VA_ARGS__})

typedef LIST(struct warning) warning_list;

extern const struct schema warning_schema;

/* A list keeps the first warning of each code. */
void warning_add(warning_list *warnings, const char *code, const char *format, ...)
    PRINTF_LIKE(3, 4);
void warning_give(warning_list *warnings, const char *code, struct warning_brief brief,
                  const char *format, ...) PRINTF_LIKE(4, 5);
void warning_add_copy(warning_list *warnings, const struct warning *warning);
void warning_add_all(warning_list *warnings, const warning_list *more);
void warning_remove(warning_list *warnings, const char *code);
const struct warning *warning_find(const warning_list *warnings, const char *code);

static inline const char *warning_evidence(const struct warning *warning)
{
    return *warning->message ? warning->message : "no reason was saved.";
}

#endif
