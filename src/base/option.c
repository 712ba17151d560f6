#include "base/option.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

static struct label count_label(uint64_t count)
{
    struct label label;
    TEXT_FORMAT(label.text, "%" PRIu64, count);
    return label;
}

const char *option_placeholder(const struct option *option)
{
    static const char *const placeholders[] = {
        [VALUE_COUNT] = "N",       [VALUE_SIZE] = "SIZE",     [VALUE_BYTE_RATE] = "RATE",
        [VALUE_DURATION] = "TIME", [VALUE_DECIMAL] = "N",     [VALUE_PERCENT] = "PCT",
        [VALUE_IOPS] = "IOPS",     [VALUE_CHOICE] = "NAME",   [VALUE_TEXT] = "NAME",
        [VALUE_FILE] = "FILE",     [VALUE_DIRECTORY] = "DIR",
    };
    return option->placeholder ? option->placeholder : placeholders[option->kind];
}

static void *member_in(struct member member, void *object)
{
    return (char *)object + member.offset;
}

bool member_is_set(struct member member, const void *object)
{
    const char *bytes = (const char *)object + member.offset;
    return bytes[0] != 0 || memcmp(bytes, bytes + 1, member.size - 1) != 0;
}

void member_set_number(struct member member, void *object, uint64_t number)
{
    void *at = member_in(member, object);
    if (member.type == MEMBER_BOOL)
        *(bool *)at = number != 0;
    else if (member.type == MEMBER_U32)
        *(uint32_t *)at = (uint32_t)number;
    else if (member.type == MEMBER_DOUBLE)
        *(double *)at = (double)number;
    else if (member.type == MEMBER_U64)
        *(uint64_t *)at = number;
    else
        abort(); /* the row names a member that is no number, and needs a parser of its own */
}

void member_free(struct member member, void *object)
{
    if (member.type == MEMBER_STRINGS)
        free(((string_list *)member_in(member, object))->items);
}

bool option_number(const struct option *option, const char *text, uint64_t *number,
                   struct error *error)
{
    static const struct {
        bool (*parse)(const char *, uint64_t *, struct error *);
        struct label (*label)(uint64_t);
    } kinds[] = {
        [VALUE_COUNT] = {parse_count, count_label},
        [VALUE_SIZE] = {parse_size, size_label},
        [VALUE_BYTE_RATE] = {parse_byte_rate, size_label},
        [VALUE_DURATION] = {parse_duration, duration_label},
    };
    uint64_t most = option->most                        ? option->most
                    : option->member.type == MEMBER_U32 ? UINT32_MAX
                                                        : UINT64_MAX;
    if (!kinds[option->kind].parse(text, number, error))
        return false;
    if (*number < option->least)
        return FAIL(error, ERROR_USAGE, "%s is too small; the least is %s", text,
                    kinds[option->kind].label(option->least).text);
    return *number <= most || FAIL(error, ERROR_USAGE, "%s is too large; the most is %s", text,
                                   kinds[option->kind].label(most).text);
}

/* A `least` of 1 means any number that is not next to nothing. */
static bool store_decimal(const struct option *option, const char *text, double *number,
                          struct error *error)
{
    if (!(option->kind == VALUE_PERCENT ? parse_percent
          : option->kind == VALUE_IOPS  ? parse_iops
                                        : parse_decimal)(text, number, error))
        return false;
    if (option->least && *number < 0.001)
        return FAIL(error, ERROR_USAGE, "%s is too small; the least is 0.001", text);
    return *number <= (double)option->most ||
           FAIL(error, ERROR_USAGE, "%s is too large; the most is %" PRIu64, text, option->most);
}

static bool find_choice(const char *const *choices, const char *text, uint64_t *number,
                        struct error *error)
{
    int index = text_index(choices, text);
    *number = (uint64_t)index;
    if (index >= 0)
        return true;
    error_set(error, ERROR_USAGE, 0, "'%s' is not one of ", text);
    for (; *choices; choices++)
        error_append(error, "%s%s", *choices, choices[1] ? ", " : "");
    return false;
}

static bool store_text(const struct option *option, const char *text, void *member,
                       struct error *error)
{
    uint64_t most = option->member.type == MEMBER_ARRAY ? option->member.size - 1 : option->most;
    if (!*text)
        return FAIL(error, ERROR_USAGE, "the value is empty");
    if (strlen(text) > most)
        return FAIL(error, ERROR_USAGE, "the value is longer than %" PRIu64 " bytes", most);
    if (option->member.type == MEMBER_ARRAY)
        text_copy(member, option->member.size, text);
    else if (option->member.type == MEMBER_STRINGS)
        *LIST_ADD(*(string_list *)member) = text;
    else
        *(const char **)member = text;
    return true;
}

bool option_store(const struct option *option, const char *text, void *object, struct error *error)
{
    uint64_t number = 1;
    switch (option->kind) {
    case VALUE_NONE:
        break;
    case VALUE_COUNT:
    case VALUE_SIZE:
    case VALUE_BYTE_RATE:
    case VALUE_DURATION:
        if (!option_number(option, text, &number, error))
            return false;
        break;
    case VALUE_CHOICE:
        if (!find_choice(option->choices, text, &number, error))
            return false;
        break;
    case VALUE_DECIMAL:
    case VALUE_PERCENT:
    case VALUE_IOPS:
        return store_decimal(option, text, member_in(option->member, object), error);
    case VALUE_TEXT:
    case VALUE_FILE:
    case VALUE_DIRECTORY:
        return store_text(option, text, member_in(option->member, object), error);
    }
    member_set_number(option->member, object, number);
    return true;
}
