#include "result/verdict.h"

#include <stdarg.h>
#include <stdio.h>

const char *const verdict_names[] = {"incomplete", "pass", "no-fault-found", "fail", NULL};

static const struct field remark_fields[] = {
    FIELD(struct remark, message, 0),
};

const struct schema remark_schema = SCHEMA(struct remark, remark_fields);

void remark_add(remark_list *remarks, const char *format, ...)
{
    struct remark *added = LIST_ADD(*remarks);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(added->message, sizeof added->message, format, arguments);
    va_end(arguments);
}
