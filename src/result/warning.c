#include "result/warning.h"

#include <stdarg.h>
#include <stdio.h>

static const struct field warning_fields[] = {
    FIELD(struct warning, code, 0),
    FIELD(struct warning, message, 0),
};
const struct schema warning_schema = SCHEMA(struct warning, warning_fields);

void warning_add(warning_list *warnings, const char *code, const char *format, ...)
{
    if (warning_find(warnings, code))
        return;
    struct warning *warning = LIST_ADD(*warnings);
    TEXT_COPY(warning->code, code);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->message, sizeof warning->message, format, arguments);
    va_end(arguments);
}

void warning_add_all(warning_list *warnings, const warning_list *more)
{
    FOR_EACH (const struct warning, warning, *more)
        warning_add(warnings, warning->code, "%s", warning->message);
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
