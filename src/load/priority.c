#include "load/priority.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

const char *const io_class_names[] = {"none", "realtime", "best-effort", "idle", NULL};

void priority_shares_format(const struct priority_shares *shares, priority_shares_text text)
{
    *text = '\0';
    for (unsigned i = 0; i < shares->count; i++) {
        const struct priority_share *share = &shares->items[i];
        text_append(text, sizeof(priority_shares_text), "%s%c/%" PRIu32 "/%" PRIu32 "/%u/%" PRIu32,
                    i ? ":" : "", *io_op_name(share->op), share->bytes, share->pct,
                    (unsigned)priority_class(share->priority), priority_level(share->priority));
    }
}

static uint32_t take_field(const char **text)
{
    char *rest;
    uint32_t number = (uint32_t)strtoul(*text + (**text == '/'), &rest, 10);
    *text = rest;
    return number;
}

struct priority_shares priority_shares_of(const char *text)
{
    struct priority_shares shares = {0};
    for (; *text && shares.count < MOST_PRIORITY_SHARES; text += *text == ':') {
        struct priority_share *share = &shares.items[shares.count++];
        share->op = *text++ == 'r' ? IO_READ : IO_WRITE;
        share->bytes = take_field(&text);
        share->pct = take_field(&text);
        uint32_t io_class = take_field(&text);
        share->priority = priority_of(io_class, take_field(&text));
    }
    return shares;
}
