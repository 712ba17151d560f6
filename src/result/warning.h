/* A reason to doubt a figure, with its evidence and what to do. */
#ifndef RAWIO_RESULT_WARNING_H
#define RAWIO_RESULT_WARNING_H

#include "base/memory.h"
#include "base/schema.h"

struct warning {
    char code[32]; /* text, so that a later release's codes still read */
    char message[640];
};

typedef LIST(struct warning) warning_list;

extern const struct schema warning_schema;

/* A list keeps the first warning of each code. */
void warning_add(warning_list *warnings, const char *code, const char *format, ...)
    PRINTF_LIKE(3, 4);
void warning_add_all(warning_list *warnings, const warning_list *more);
void warning_remove(warning_list *warnings, const char *code);
const struct warning *warning_find(const warning_list *warnings, const char *code);

#endif
