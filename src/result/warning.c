#include "result/warning.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static const struct field warning_fields[] = {
    FIELD(struct warning, code, 0),
    FIELD(struct warning, message, 0),
    FIELD(struct warning, cause, FIELD_OPTIONAL),
    FIELD(struct warning, figure, FIELD_OPTIONAL),
    FIELD(struct warning, subject, FIELD_OPTIONAL),
    FIELD(struct warning, detail, FIELD_OPTIONAL),
};
const struct schema warning_schema = SCHEMA(struct warning, warning_fields);

void warning_add_copy(warning_list *warnings, const struct warning *warning)
{
    if (!warning_find(warnings, warning->code))
        *LIST_ADD(*warnings) = *warning;
}

PRINTF_LIKE(4, 0)
static void add(warning_list *warnings, const char *code, struct warning_brief brief,
                const char *format, va_list arguments)
{
    struct warning warning = {.figure = isfinite(brief.figure) ? brief.figure : 0};
    TEXT_COPY(warning.code, code);
    TEXT_COPY(warning.cause, brief.cause ? brief.cause : "");
    /* A part of a list or of a name would mislead. */
    if (brief.subject && !TEXT_COPY(warning.subject, brief.subject))
        warning.subject[0] = '\0';
    if (brief.detail && !TEXT_COPY(warning.detail, brief.detail))
        warning.detail[0] = '\0';
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    warning_add_copy(warnings, &warning);
}

void warning_add(warning_list *warnings, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(warnings, code, BRIEF(.cause = NULL), format, arguments);
    va_end(arguments);
}

void warning_give(warning_list *warnings, const char *code, struct warning_brief brief,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(warnings, code, brief, format, arguments);
    va_end(arguments);
}

void warning_add_all(warning_list *warnings, const warning_list *more)
{
    FOR_EACH (const struct warning, warning, *more)
        warning_add_copy(warnings, warning);
}

void warning_remove(warning_list *warnings, const char *code)
{
    size_t kept = 0;
    FOR_EACH (const struct warning, warning, *warnings)
        if (!text_equal(warning->code, code))
            warnings->items[kept++] = *warning;
    warnings->count = kept;
}

const struct warning *warning_find(const warning_list *warnings, const char *code)
{
    FOR_EACH (const struct warning, warning, *warnings)
        if (text_equal(warning->code, code))
            return warning;
    return NULL;
}
